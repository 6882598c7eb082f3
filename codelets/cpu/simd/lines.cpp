#include "codelets/cpu/simd/lines.hpp"

#include "codelets/cpu/simd/tiles.hpp"

namespace poolfft::codelets::simd {
namespace {

/// Too few lines would leave lanes idle, which costs more than gathering them.
bool has_few_lines(const Kernels& kernels, const tasks::Step& step, const CpuOptions& options) {
  const Index lines_in_tile = options.tile[(step.axis + 1) % 3] * options.tile[(step.axis + 2) % 3];
  return lines_in_tile > 0 && lines_in_tile < kernels.lanes;
}

/// Whether many dense lines of this many complex values are faster one by one than transposed into the lanes.
bool suits_along(const Kernels& kernels, Index length, bool is_real, const CpuOptions& options) {
  const AlongChoice along = radices_along(kernels, length);
  if (along.radices.empty() || convolves(along.radices[1])) return false;
  // A long butterfly prefetches in bursts that memory cannot take.
  constexpr Index short_butterfly = 16;
  const bool is_far = options.arrays_exceed_cache || (is_real && options.array_bytes > 2 * options.l2_bytes);
  if (!kernels.takes_whole(length) || (is_far && length > short_butterfly)) return true;
  const bool stays_in_lanes =
      is_real ? 2 * length <= longest_whole_line && kernels.whole[2 * length].real_rows != nullptr
              : kernels.whole[length].rows != nullptr;
  return !stays_in_lanes && along.kernels == &kernels &&
         (length % short_butterfly == 0 || (!is_real && stays_in_registers(kernels, along.radices)));
}

/// One butterfly has all rows of a tile under way at once, which only the caches serve well.
bool rows_are_near(const Kernels& kernels, const tasks::Step& step, const CpuOptions& options) {
  if (options.array_bytes > 0 && options.array_bytes <= 2 * options.l2_bytes) return true;
  if (options.arrays_exceed_cache && step.length > largest_unrolled_radix) return false;
  const Index sheet_bytes = step.length * options.tile[options.contiguous_axis] * kernels.element_bytes;
  return !is_outermost(step.axis, options) && sheet_bytes <= 2 * options.l1_bytes;
}

}  // namespace

std::unique_ptr<ComplexLines> make_complex_lines(const Kernels& kernels, const tasks::Step& step,
                                                 const CpuOptions& options) {
  const bool is_contiguous = step.axis == options.contiguous_axis;
  const bool is_few = has_few_lines(kernels, step, options);
  if (is_few ||
      (is_contiguous && (step.is_shortened() || suits_along(kernels, step.length, false, options)))) {
    if (auto along = make_along_lines(kernels, step, options)) return along;
  }
  if (is_contiguous || rows_are_near(kernels, step, options)) {
    // Shorter vectors need no masks for a line that is half of a long one.
    const bool is_narrow = is_contiguous && kernels.narrower != nullptr && 2 * step.length <= kernels.lanes;
    if (auto whole = make_whole_lines(is_narrow ? *kernels.narrower : kernels, step, options)) return whole;
  }
  const Radices radices = radices_across(kernels, step.length, largest_radix);
  // FFTW spreads a single convolution over the lanes.
  if (is_few && !radices.empty() && radices.front() > largest_radix) return nullptr;
  if (auto across = make_across_lines(kernels, step, options)) return across;
  return is_contiguous ? make_along_lines(kernels, step, options) : nullptr;
}

std::unique_ptr<LineTransform> make_lines(const Kernels& kernels, const tasks::Step& step, bool on_reals,
                                          const CpuOptions& options) {
  const bool is_real = tasks::changes_type(step.kind);
  const bool is_halved_row = is_real && step.axis == options.contiguous_axis && step.length % 2 == 0;
  if (step.length > (is_halved_row ? longest_real_line : longest_line_along)) return nullptr;

  if (tasks::is_trigonometric(step.kind)) return make_trigonometric_lines(kernels, step, on_reals, options);
  if (is_real) {
    const bool goes_along = is_halved_row && suits_along(kernels, step.length / 2, true, options);
    if (!goes_along && !has_few_lines(kernels, step, options)) {
      if (auto across = make_real_across_lines(kernels, step, options)) return across;
    }
    return make_real_lines(kernels, step, options);
  }
  return make_complex_lines(kernels, step, options);
}

}  // namespace poolfft::codelets::simd
