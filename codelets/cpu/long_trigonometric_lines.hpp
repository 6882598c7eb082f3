// DCTs and DSTs one line at a time, by way of a Fourier transform that spreads the line over the lanes.
#pragma once

#include <functional>
#include <memory>

#include "codelets/cpu/line_transform.hpp"
#include "codelets/cpu/options.hpp"

namespace poolfft::codelets {

using MakeFourierLines = std::function<std::unique_ptr<LineTransform>(const tasks::Step&, const CpuOptions&)>;

/// Null for type IV of an odd length.
std::unique_ptr<LineTransform> make_long_trigonometric_lines(tasks::Precision precision,
                                                             const tasks::Step& step, bool on_reals,
                                                             const CpuOptions& options,
                                                             const MakeFourierLines& make_fourier_lines);

}  // namespace poolfft::codelets
