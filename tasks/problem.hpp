// What a plan has to compute, on all ranks. Planning is a pure function of this.
#pragma once

#include <optional>
#include <vector>

#include "tasks/layout.hpp"
#include "tasks/operation.hpp"
#include "tasks/tiling.hpp"

namespace poolfft::tasks {

/// Physical space or the spectrum, as the caller stores it.
struct Side {
  Index3 shape;
  Index element_bytes = 0;
  Layout boxes;
  std::vector<Index3> strides;  ///< In elements, for each rank.

  /// The elements from a rank's first one to its last in memory.
  [[nodiscard]] Index extent(int rank) const;
  [[nodiscard]] Index3 byte_strides(int rank) const {
    return {strides[rank][0] * element_bytes, strides[rank][1] * element_bytes,
            strides[rank][2] * element_bytes};
  }
};

struct Problem {
  Precision precision = Precision::float64;
  bool real = false;  ///< Physical space holds reals.
  /// What a forward call does along each axis. A redistribution has none.
  std::array<std::optional<Step>, 3> steps;
  int real_axis = x_axis;
  Side input;
  Side output;
  /// Where set, the output is one row of modes, and the steps are shortened to sticks.
  std::shared_ptr<const Packing> packing;

  // How to cut the layouts that the grid passes through.
  bool allows_slabs = true;
  ProcessGrid pencil_grid;
  std::vector<double> weights;  ///< Each rank's share of the work; none for even shares.

  [[nodiscard]] int ranks() const { return static_cast<int>(input.boxes.size()); }
  [[nodiscard]] bool halves_an_axis() const {
    return steps[real_axis] && steps[real_axis]->kind == LineKind::real_to_complex;
  }
  [[nodiscard]] bool stays_real() const { return real && !halves_an_axis(); }
  /// Whether some lines are padded or truncated.
  [[nodiscard]] bool is_shortened() const;
  /// Whether each point of the result depends on all of the source.
  [[nodiscard]] bool mixes_all_points() const;
  /// What a forward and a backward call together multiply by.
  [[nodiscard]] double gain() const;
  [[nodiscard]] const Side& source(bool backward) const { return backward ? output : input; }
  [[nodiscard]] const Side& destination(bool backward) const { return backward ? input : output; }

  /// The axes of the spectrum's memory, from the longest stride to the shortest.
  [[nodiscard]] AxisOrder memory_order() const;
  /// Whether, in one buffer, each line along the real axis (or each element) overlaps only itself.
  [[nodiscard]] bool sides_coincide() const;
  /// Whether the sides differ only in that the real one has dense rows, shorter than the spectrum's.
  [[nodiscard]] bool differs_by_row_padding() const;
  /// Whether the real array can hold all but the last value of each line of the spectrum.
  [[nodiscard]] bool real_rows_are_contiguous() const;
};

/// The elements that an array reaches around its first one: offsets from `lowest` to `highest`.
struct Reach {
  Index lowest = 0;
  Index highest = -1;
};
Reach reach_of(const Index3& shape, const Index3& strides);

/// Strides of a dense array whose axes lie in `order`.
Index3 dense_strides_in(const AxisOrder& order, const Index3& shape, Index unit);

}  // namespace poolfft::tasks
