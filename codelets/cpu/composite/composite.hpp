// Codelets that rearrange their data in the cache, and leave the arithmetic to plain ones.
#pragma once

#include <utility>

#include "codelets/cpu/codelet.hpp"
#include "codelets/cpu/line_transform.hpp"

namespace poolfft::codelets {

/// For an operation with `packing`, `twiddled` and `grids`, in this order.
std::unique_ptr<CpuCodelet> make_packed_codelet(const tasks::Operation& operation, const CpuOptions& options);
std::unique_ptr<CpuCodelet> make_twiddled_codelet(const tasks::Operation& operation,
                                                  const CpuOptions& options);
std::unique_ptr<CpuCodelet> make_grids_codelet(const tasks::Operation& operation, const CpuOptions& options);

/// What a step with `joined_modes` needs of its lines: both signs of that wavenumber.
tasks::Step with_both_signs(tasks::Step step);
/// `lines` is planned for `with_both_signs(step)`.
std::unique_ptr<LineTransform> make_nyquist_lines(tasks::Precision precision, const tasks::Step& step,
                                                  std::unique_ptr<LineTransform> lines);

}  // namespace poolfft::codelets
