// Reading the arguments of FFTW's advanced and guru planners.
#pragma once

#include <fftw3.h>

#include <cstdint>

#include "fftw/problem.hpp"

namespace poolfft::fftw {

/// FFTW takes any sign but its forward one for backward.
inline Kind kind_of_sign(int sign) { return sign == FFTW_FORWARD ? Kind::forward : Kind::backward; }

/// One array of the advanced interface.
struct Embedding {
  /// Null for a dense array.
  const int* lengths;
  Index stride;
  Index distance;
};

/// `kinds` is null except from reals to reals.
inline Problem with_many(Problem problem, int rank, const int* lengths, int count, const Embedding& input,
                         const Embedding& output, const fftw_r2r_kind* kinds = nullptr) {
  if (!problem.accepts_rank(rank)) return problem;
  const auto stride_of = [&](const Embedding& array, bool is_spectrum, int axis) {
    // Unsigned, since absurd sizes may overflow before they are refused.
    auto stride = static_cast<std::uint64_t>(array.stride);
    for (int inner = axis + 1; inner < rank; ++inner) {
      Index pitch = array.lengths != nullptr ? array.lengths[inner] : lengths[inner];
      if (array.lengths == nullptr && inner == rank - 1 && problem.is_real()) {
        if (is_spectrum || problem.is_in_place()) pitch = (pitch / 2 + 1) * (is_spectrum ? 1 : 2);
      }
      stride *= pitch;
    }
    return static_cast<Index>(stride);
  };
  const bool reads_spectrum = problem.kind == Kind::complex_to_real;
  for (int axis = 0; axis < rank; ++axis) {
    problem.add_axis(lengths[axis], stride_of(input, reads_spectrum, axis),
                     stride_of(output, !reads_spectrum, axis), axis == rank - 1,
                     kinds != nullptr ? static_cast<int>(kinds[axis]) : 0);
  }
  problem.add_batch(count, input.distance, output.distance);
  return problem;
}

template <class Dimension>
Problem with_guru(Problem problem, int rank, const Dimension* axes, int batch_rank, const Dimension* batch,
                  const fftw_r2r_kind* kinds = nullptr) {
  if (!problem.accepts_rank(rank) || !problem.accepts_rank(batch_rank)) return problem;
  for (int axis = 0; axis < rank; ++axis) {
    problem.add_axis(axes[axis].n, axes[axis].is, axes[axis].os, axis == rank - 1,
                     kinds != nullptr ? static_cast<int>(kinds[axis]) : 0);
  }
  for (int axis = 0; axis < batch_rank; ++axis)
    problem.add_batch(batch[axis].n, batch[axis].is, batch[axis].os);
  return problem;
}

}  // namespace poolfft::fftw
