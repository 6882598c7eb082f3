#include "fftw/rule.hpp"

#include <fftw3.h>

#include <algorithm>
#include <cstdlib>

namespace poolfft::fftw {
namespace {

Index largest_prime_factor(Index number) {
  Index factor = 2;
  for (; factor * factor <= number; ++factor) {
    while (number % factor == 0 && number > factor) number /= factor;
  }
  return number;
}

/// Of the complex transform that the kernels use for it.
Index kernel_length(const Axis& axis) {
  if (axis.kind == AxisKind::dct1) return axis.length - 1;
  return axis.kind == AxisKind::dst1 ? axis.length + 1 : axis.length;
}

bool values_overlap(Layout layout) {
  std::ranges::sort(layout.extents, {},
                    [](const Layout::Extent& extent) { return std::abs(extent.stride_bytes); });
  Index covered = layout.element_bytes;
  for (const auto& [length, stride] : layout.extents) {
    if (std::abs(stride) < covered) return true;
    covered += (length - 1) * std::abs(stride);
  }
  return false;
}

/// Whether each line of the result lies on its own source, and on no other.
bool lines_stay_put(const Problem& problem) {
  for (const Axis& axis : problem.axes) {
    if (axis.length == 1) continue;
    if (axis.is_halved ? axis.physical_stride != 1 || axis.spectral_stride != 1
                       : axis.physical_stride * problem.physical_bytes() !=
                             axis.spectral_stride * problem.spectral_bytes()) {
      return false;
    }
  }
  return true;
}

bool has_wide_vectors() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  // The rule has been measured on no other processor.
  return false;
#endif
}

bool has_avx512() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx512vl");
#else
  return false;
#endif
}

/// Whether short lines are one butterfly, which was measured only with AVX-512.
bool has_whole_lines(const Problem& problem) { return has_avx512() && problem.kind != Kind::real_to_real; }

/// With vectors no wider than FFTW's, contiguous rows gain only where FFTW's outgrow a cache. `points` are
/// those of one transform.
bool is_small_for_avx2(const Problem& problem, Index dimensions, Index points) {
  const bool is_single = problem.precision == Precision::float32;
  if (problem.kind == Kind::real_to_real || (is_single && problem.is_real())) return false;
  if (dimensions == 1) return problem.points() < (is_single ? 0x1p21 : 0x1p20);
  return !is_single && points <= Index{1} << (problem.is_real() ? 16 : 15);
}

}  // namespace

const char* obstacle_in_lengths(const Problem& problem) {
  if (problem.obstacle != nullptr) return problem.obstacle;
  if (problem.points() > 0x1p50) return "too large";
  bool computes = false;
  for (const Axis& axis : problem.axes) {
    if (!axis.is_transformed()) continue;
    computes |= axis.length > 1;
    // The limits of the SIMD kernels, from docs/codelets.md.
    if (axis.length > (axis.kind == AxisKind::periodic ? 1 << 16 : 1 << 12)) return "a very long axis";
    if (kernel_length(axis) < 1) return "no values";
    if (largest_prime_factor(kernel_length(axis)) > 4093) return "a large prime factor";
  }
  return computes ? nullptr : "only a copy";
}

const char* obstacle_in_layout(const Problem& problem) {
  for (const Axis& axis : problem.axes) {
    for (const Index stride : {axis.physical_stride, axis.spectral_stride}) {
      if (std::abs(static_cast<double>(stride)) * static_cast<double>(axis.length) > 0x1p52)
        return "too large";
    }
  }
  if (values_overlap(problem.input_layout()) || values_overlap(problem.output_layout()))
    return "strides that overlap";
  if (problem.is_in_place()) return lines_stay_put(problem) ? nullptr : "values move in place";
  const auto long_axes = std::ranges::count_if(problem.axes, [](const Axis& axis) {
    return axis.is_halved || (axis.is_transformed() && axis.length > 1);
  });
  if (problem.kind == Kind::complex_to_real && (problem.flags & FFTW_PRESERVE_INPUT) != 0 && long_axes > 1)
    return "must keep its spectrum";
  return nullptr;
}

// The bounds below leave a margin over FFTW_MEASURE in bench/applications/plans.c.

const char* doubt_about_size(const Problem& problem) {
  if (!has_wide_vectors()) return "no AVX2";
  const double least_points = has_whole_lines(problem)             ? 0x1p12
                              : problem.is_real()                  ? 0x1p15
                              : problem.kind == Kind::real_to_real ? 0x1p13
                                                                   : 0x1p14;
  if (problem.points() < least_points) return "small";
  for (const Axis& axis : problem.axes) {
    if (!axis.is_transformed()) continue;
    if (axis.length >= 4096) return "long lines";
    // A convolution takes a line in each lane.
    if (largest_prime_factor(kernel_length(axis)) > 127 &&
        problem.points() < 32 * static_cast<double>(axis.length))
      return "few lines with a large prime factor";
  }
  return nullptr;
}

const char* doubt_about_layout(const Problem& problem) {
  const auto row = std::ranges::find_if(problem.axes, [](const Axis& axis) {
    return axis.length > 1 && axis.physical_stride == 1 && axis.spectral_stride == 1;
  });
  if (row == problem.axes.end()) return "scattered values";
  const bool is_whole = has_whole_lines(problem);
  if (problem.is_real() && !row->is_halved && (!is_whole || row->is_transformed() || row->length < 8))
    return "strided real lines";

  Index dimensions = 0;
  Index points = 1;
  for (const Axis& axis : problem.axes) {
    if (!axis.is_transformed() || axis.length == 1) continue;
    ++dimensions;
    points *= axis.length;
  }
  // FFTW has one kernel for each of these.
  if (dimensions == 1 && (is_whole ? points < 32 : points < 96 || points == 128)) return "short lines";
  if (!row->is_transformed())
    return problem.points() < (row->length < 4 ? 0x1p17 : 0x1p15) ? "small" : nullptr;
  if (is_whole) return row->length < 8 ? "short rows" : dimensions > 2 && points < 4096 ? "small" : nullptr;
  if (row->length < (problem.is_real() ? 32 : 16) ||
      (problem.is_real() && row->length % 2 == 1 && row->length < 64))
    return "short rows";
  if (dimensions > 2 && points < 8192) return "small";
  return !has_avx512() && is_small_for_avx2(problem, dimensions, points) ? "small without AVX-512" : nullptr;
}

const char* doubt_about_passes(const std::vector<Pass>& passes, int workers) {
  for (const Pass& pass : passes) {
    if (!pass.loops.empty() && pass.shape.product() < worthwhile_points(workers)) return "many small parts";
  }
  return nullptr;
}

}  // namespace poolfft::fftw
