// A short way to the kernels, since finding a batch's segments takes as long as the arithmetic of a tiny
// grid.
#pragma once

#include <cstddef>

#include "codelets/cpu/batch.hpp"

namespace poolfft::codelets::simd {

/// A batch with one segment on each side.
struct RegularBatch {
  Segment source;
  Segment destination;
  Index lines = 0;
  Index sheets = 0;
};

/// What a LineTransform may offer beside.
class RegularLines {
 public:
  virtual ~RegularLines() = default;

  /// As `run`, with the same bits, for data in the cache. False, with nothing done, for strides that it
  /// cannot take.
  [[nodiscard]] virtual bool run_regular(const RegularBatch& batch, double scale,
                                         std::byte* scratch) const = 0;
};

}  // namespace poolfft::codelets::simd
