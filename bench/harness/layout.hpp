// The arrays of a transform in one process, as FFTW's guru interface describes them.
#pragma once

#include <memory>
#include <vector>

#include "bench/harness/contender.hpp"

namespace poolfft::bench {

/// Strides count the elements of their own side.
struct Dimension {
  Index length = 1;
  Index input_stride = 0;
  Index output_stride = 0;
  AxisKind kind = AxisKind::none;
};

/// Allocates them. Real rows are padded in place.
struct Layout {
  explicit Layout(const Problem& problem);

  Field input;
  Field output;
  /// From the slowest to the fastest. Axes of one point that change nothing are left out.
  std::vector<Dimension> transformed;
  /// The fields, and the axes that are not transformed.
  std::vector<Dimension> repeated;
  Index bytes = 0;
  std::shared_ptr<void> input_pages;
  std::shared_ptr<void> output_pages;
};

}  // namespace poolfft::bench
