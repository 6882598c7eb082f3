#include "cli/files/chunks.hpp"

#include <algorithm>

namespace poolfft::cli {

void for_each_chunk(const Hyperslab& slab, const Indices& block, Index elements,
                    const std::function<void(const Hyperslab&)>& visit) {
  if (slab.size() == 0) return;
  Hyperslab aligned = slab;
  Indices step = block;
  Index room = elements / product(block);
  for (Index axis = std::ssize(block) - 1; axis >= 0; --axis) {
    aligned.start[axis] -= slab.start[axis] % block[axis];
    aligned.shape[axis] += slab.start[axis] % block[axis];
    const Index blocks = (aligned.shape[axis] - 1) / block[axis] + 1;
    step[axis] *= std::clamp<Index>(room, 1, blocks);
    room /= blocks;
  }
  for_each_point(aligned, step, [&](const Indices& start) { visit(intersection(slab, {start, step})); });
}

void for_each_run(const Hyperslab& chunk, const Indices& shape,
                  const std::function<void(const Run&)>& visit) {
  Indices step(shape.size(), 1);
  for (Index axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    step[axis] = chunk.shape[axis];
    if (chunk.shape[axis] < shape[axis]) break;
  }
  const Indices strides = row_major_strides(shape);
  Run run{.length = product(step)};
  for_each_point(chunk, step, [&](const Indices& at) {
    run.in_file = std::inner_product(at.begin(), at.end(), strides.begin(), Index{0});
    visit(run);
    run.in_chunk += run.length;
  });
}

}  // namespace poolfft::cli
