// What a codelet for cores is planned for.
#pragma once

#include <string>

#include "tasks/operation.hpp"

namespace poolfft::codelets {

/// The halves of a convolution's middle: from an array to a spectrum in the cache, and back to the same
/// place.
enum class MiddleHalf { none, there, back };

struct CpuOptions {
  /// Use FFTW for every length, also where the SIMD kernels could serve.
  bool fftw_only = false;
  /// One of `simd_targets()`. Empty takes the best.
  std::string simd_target;
  /// The axis that is expected to be contiguous. Kernels are chosen by this and never by a view, so that
  /// the bits of a result do not depend on where its data lay. Other views are right, but slower.
  int contiguous_axis = tasks::x_axis;
  /// The largest source region of a task. Its extents along the other axes tell how many lines lie side by
  /// side.
  Index3 tile;
  /// The source may be overwritten, as when it is the plan's intermediate.
  bool disposable_source = false;
  /// A wish: above this, several steps keep their intermediate in the destination or a disposable source.
  /// One that fits neither, as between shortened steps, lies in scratch whatever its size.
  Index scratch_limit_bytes = Index{8} << 20;
  /// Caches of one core.
  Index l1_bytes = Index{32} << 10;
  Index l2_bytes = Index{512} << 10;
  /// The arrays do not fit the last-level cache, so that prefetching pays along every axis.
  bool arrays_exceed_cache = false;
  /// Changes what is prefetched, and lets the way back overwrite its spectrum. The bits stay the same.
  MiddleHalf middle = MiddleHalf::none;
  /// Of the largest rank's part of the source, and of what its lines cross. 0 where that is not known.
  Index array_bytes = 0;

  [[nodiscard]] bool arrays_fit_l2() const { return array_bytes > 0 && array_bytes <= l2_bytes; }
};

}  // namespace poolfft::codelets
