#include "cli/files/hyperslab.hpp"

#include <algorithm>

namespace poolfft::cli {

Hyperslab intersection(Hyperslab a, const Hyperslab& b) {
  for (std::size_t axis = 0; axis < a.shape.size(); ++axis) {
    const Index end = std::min(a.start[axis] + a.shape[axis], b.start[axis] + b.shape[axis]);
    a.start[axis] = std::max(a.start[axis], b.start[axis]);
    a.shape[axis] = std::max<Index>(0, end - a.start[axis]);
  }
  return a;
}

Indices row_major_strides(const Indices& shape) {
  Indices strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), Index{1}, std::multiplies{});
  return strides;
}

Indices permuted(const Indices& values, const Indices& order) {
  Indices result;
  for (const Index axis : order) result.push_back(values[axis]);
  return result;
}

void for_each_point(const Hyperslab& slab, const Indices& step,
                    const std::function<void(const Indices&)>& visit) {
  if (slab.size() == 0) return;
  Indices at = slab.start;
  for (Index axis = 0; axis >= 0;) {
    visit(at);
    for (axis = std::ssize(at) - 1; axis >= 0; --axis) {
      at[axis] += step[axis];
      if (at[axis] < slab.start[axis] + slab.shape[axis]) break;
      at[axis] = slab.start[axis];
    }
  }
}

void for_each_line(const Hyperslab& slab, std::size_t axis,
                   const std::function<void(const Indices&)>& visit) {
  Indices step(slab.shape.size(), 1);
  step[axis] = slab.shape[axis];
  for_each_point(slab, step, visit);
}

std::size_t fastest_axis(const Indices& shape, const Indices& strides) {
  std::size_t fastest = 0;
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && (shape[fastest] <= 1 || strides[axis] <= strides[fastest])) fastest = axis;
  }
  return fastest;
}

}  // namespace poolfft::cli
