// The ways in which the SIMD kernels transform a batch of lines. Each returns null for a length that it
// cannot do.
#pragma once

#include <memory>

#include "codelets/cpu/options.hpp"
#include "codelets/cpu/simd/complex_lines.hpp"
#include "codelets/cpu/simd/kernels.hpp"
#include "codelets/cpu/simd/radices.hpp"

namespace poolfft::codelets::simd {

/// The tables of a line take several times its size, and the passes assume that it stays in a cache.
inline constexpr Index longest_line_along = Index{1} << 16;
/// No two stages take the place of a real line, and FFTW is slower even where it leaves the caches.
inline constexpr Index longest_real_line = Index{1} << 20;
/// Longer tiles leave the caches, even at their narrowest.
inline constexpr Index longest_line_across = Index{1} << 14;

/// Complex lines, one in each lane. Best where neighbouring lines adjoin.
std::unique_ptr<LaneLines> make_across_lines(const Kernels& kernels, const tasks::Step& step,
                                             const CpuOptions& options);

/// The same with given passes.
std::unique_ptr<LaneLines> make_across_lines(const Kernels& kernels, const Radices& radices,
                                             const tasks::Step& step, const CpuOptions& options);

/// Complex lines, each spread over the lanes. Best where the elements of a line adjoin.
std::unique_ptr<ComplexLines> make_along_lines(const Kernels& kernels, const tasks::Step& step,
                                               const CpuOptions& options);

/// Complex lines that are one butterfly long, one in each lane.
std::unique_ptr<LaneLines> make_whole_lines(const Kernels& kernels, const tasks::Step& step,
                                            const CpuOptions& options);

/// The best of these.
std::unique_ptr<ComplexLines> make_complex_lines(const Kernels& kernels, const tasks::Step& step,
                                                 const CpuOptions& options);

/// Real lines, by way of dense complex ones.
std::unique_ptr<LineTransform> make_real_lines(const Kernels& kernels, const tasks::Step& step,
                                               const CpuOptions& options);

/// Real lines, one in each lane.
std::unique_ptr<LineTransform> make_real_across_lines(const Kernels& kernels, const tasks::Step& step,
                                                      const CpuOptions& options);

/// DCTs and DSTs, by way of complex lines with one in each lane.
std::unique_ptr<LineTransform> make_trigonometric_lines(const Kernels& kernels, const tasks::Step& step,
                                                        bool on_reals, const CpuOptions& options);

/// The best of these for the step.
std::unique_ptr<LineTransform> make_lines(const Kernels& kernels, const tasks::Step& step, bool on_reals,
                                          const CpuOptions& options);

}  // namespace poolfft::codelets::simd
