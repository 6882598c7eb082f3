// How values travel between nodes in fewer bits, where a plan has a tolerance.
#pragma once

#include "tasks/problem.hpp"

namespace poolfft::tasks {

/// Rows along the contiguous axis are cut into blocks at fixed places, so that no result depends on the size
/// of tasks or waves. A block is its largest magnitude, and then each scalar as a whole number of `width`
/// bytes. One that this would not shrink stays as it is.
struct Rounding {
  static constexpr Index block_elements = 16;

  Index width = 0;  ///< 0 for values that travel exactly.
  Index scalar_bytes = 0;
  Index element_bytes = 0;
  Index origin = 0;  ///< Where a block starts.

  [[nodiscard]] Index block_bytes(Index elements) const;
  /// The end of the block that holds a point, which is not before the origin.
  [[nodiscard]] Index block_end(Index point) const {
    return point + block_elements - (point - origin) % block_elements;
  }
  /// Of a row from `start` up to `end`.
  [[nodiscard]] Index row_bytes(Index start, Index end) const;
};

/// The fewest bytes for a scalar that keep the relative L2 error within `tolerance` for any data, or 0.
int rounded_width(const Problem& problem, int crossings, double tolerance);

}  // namespace poolfft::tasks
