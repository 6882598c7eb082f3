// Boxes of arrays that have any number of axes.
#pragma once

#include <functional>
#include <numeric>
#include <vector>

#include <poolfft/box.hpp>

namespace poolfft::cli {

/// One number for each axis.
using Indices = std::vector<Index>;

inline Index product(const Indices& lengths) {
  return std::accumulate(lengths.begin(), lengths.end(), Index{1}, std::multiplies{});
}

struct Hyperslab {
  Indices start;
  Indices shape;

  static Hyperslab whole(const Indices& shape) { return {Indices(shape.size()), shape}; }
  [[nodiscard]] Index size() const { return product(shape); }
  /// Of the point `at`, from `start`.
  [[nodiscard]] Index offset(const Indices& at, const Indices& strides) const {
    Index sum = 0;
    for (std::size_t axis = 0; axis < at.size(); ++axis) sum += (at[axis] - start[axis]) * strides[axis];
    return sum;
  }
};

/// A hyperslab's values, in memory that something else owns. Strides are in elements.
template <class T>
struct SlabView {
  T* data = nullptr;
  Hyperslab slab;
  Indices strides;

  [[nodiscard]] T* at(const Indices& point) const { return data + slab.offset(point, strides); }
};

Hyperslab intersection(Hyperslab a, const Hyperslab& b);
Indices row_major_strides(const Indices& shape);
/// `values[order[0]]`, `values[order[1]]`, ...
Indices permuted(const Indices& values, const Indices& order);

/// Visits every `step`th point from the slab's start, the last axis fastest.
void for_each_point(const Hyperslab& slab, const Indices& step,
                    const std::function<void(const Indices&)>& visit);

/// Visits the first point of each line along `axis`.
void for_each_line(const Hyperslab& slab, std::size_t axis, const std::function<void(const Indices&)>& visit);

/// The axis with the shortest stride, among those that have several points.
std::size_t fastest_axis(const Indices& shape, const Indices& strides);

}  // namespace poolfft::cli
