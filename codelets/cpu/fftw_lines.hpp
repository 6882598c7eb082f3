// Lines of any length: gathered into scratch, transformed by FFTW, and scattered.
#pragma once

#include <memory>

#include "codelets/cpu/line_transform.hpp"
#include "codelets/cpu/options.hpp"

namespace poolfft::codelets {

std::unique_ptr<LineTransform> make_fftw_lines(tasks::Precision precision, const tasks::Step& step,
                                               bool on_reals, const CpuOptions& options);

}  // namespace poolfft::codelets
