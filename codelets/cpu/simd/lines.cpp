#include "codelets/cpu/simd/lines.hpp"

namespace poolfft::codelets::simd {

std::unique_ptr<ComplexLines> make_complex_lines(const Kernels& kernels, const tasks::Step& step,
                                                 const CpuOptions& options) {
  // Too few lines would leave lanes idle, which costs more than gathering them.
  const Index lines_in_tile = options.tile[(step.axis + 1) % 3] * options.tile[(step.axis + 2) % 3];
  if (step.axis == options.contiguous_axis || (lines_in_tile > 0 && lines_in_tile < kernels.lanes)) {
    if (auto along = make_along_lines(kernels, step, options)) return along;
  }
  return make_across_lines(kernels, step, options);
}

std::unique_ptr<LineTransform> make_lines(const Kernels& kernels, const tasks::Step& step, bool on_reals,
                                          const CpuOptions& options) {
  if (step.length > longest_line_along) return nullptr;

  if (tasks::is_trigonometric(step.kind)) return make_trigonometric_lines(kernels, step, on_reals, options);
  if (step.kind == tasks::LineKind::real_to_complex || step.kind == tasks::LineKind::complex_to_real) {
    return make_real_lines(kernels, step, options);
  }
  return make_complex_lines(kernels, step, options);
}

}  // namespace poolfft::codelets::simd
