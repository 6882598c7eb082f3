// A box cut into equal tiles, known by arithmetic alone, so that a graph needs no list of its tasks.
#pragma once

#include <array>

#include <poolfft/box.hpp>

namespace poolfft::tasks {

constexpr Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index multiple) { return divide_up(value, multiple) * multiple; }

/// Axes from the one that varies slowest to the one that varies fastest.
using AxisOrder = std::array<int, 3>;
inline constexpr AxisOrder row_major{0, 1, 2};

/// From the longest stride to the shortest. Axes of one element come first, since their strides mean nothing.
inline AxisOrder order_of(const Index3& shape, const Index3& strides) {
  const auto length = [&](int axis) { return shape[axis] == 1 ? INT64_MAX : std::abs(strides[axis]); };
  AxisOrder order = row_major;
  std::ranges::sort(order,
                    [&](int a, int b) { return length(a) != length(b) ? length(a) > length(b) : a < b; });
  return order;
}

/// Tiles start at the box's corner, are cut off at its end, and are numbered in `order`.
class Tiling {
 public:
  Tiling() = default;
  Tiling(const Box& box, const Index3& tile, const AxisOrder& order = row_major);

  [[nodiscard]] const Box& box() const { return box_; }
  [[nodiscard]] const Index3& tile_shape() const { return tile_; }
  [[nodiscard]] Index size() const { return counts_.product(); }
  [[nodiscard]] Box tile(Index number) const;

  /// The union of `count` consecutive tiles, which `run_from` or `run_until` must have allowed.
  [[nodiscard]] Box run(Index first, Index count) const;
  /// The most tiles from `first` on, up to `limit`, whose union is a box.
  [[nodiscard]] Index run_from(Index first, Index limit) const;
  /// The same for tiles that end just before `end`.
  [[nodiscard]] Index run_until(Index end, Index limit) const;

  /// Calls `visit(number, overlap)` for each tile that meets `region`.
  template <class Visit>
  void for_each_overlap(const Box& region, Visit&& visit) const {
    if (box_.empty()) return;
    const Box common = intersection(box_, region);
    if (common.empty()) return;
    Index3 first;
    Index3 last;
    for (int axis = 0; axis < 3; ++axis) {
      first[axis] = (common.start[axis] - box_.start[axis]) / tile_[axis];
      last[axis] = (common.end(axis) - 1 - box_.start[axis]) / tile_[axis];
    }
    for (Index z = first[0]; z <= last[0]; ++z) {
      for (Index y = first[1]; y <= last[1]; ++y) {
        for (Index x = first[2]; x <= last[2]; ++x) {
          visit(z * steps_[0] + y * steps_[1] + x * steps_[2], intersection(tile_at({z, y, x}), common));
        }
      }
    }
  }

 private:
  [[nodiscard]] Box tile_at(const Index3& position) const;

  Box box_;
  Index3 tile_{1, 1, 1};
  AxisOrder order_ = row_major;
  Index3 counts_;
  Index3 steps_;  // How much a tile's number grows along each axis.
};

}  // namespace poolfft::tasks
