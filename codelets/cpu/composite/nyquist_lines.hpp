// Lines whose shortened spectrum has one value for the wavenumbers m / 2 and -m / 2.
#pragma once

#include <memory>

#include "codelets/cpu/line_transform.hpp"

namespace poolfft::codelets {

/// What a step with `joined_modes` needs of its lines: both signs of that wavenumber.
tasks::Step with_both_signs(tasks::Step step);
/// `lines` is planned for `with_both_signs(step)`.
std::unique_ptr<LineTransform> make_nyquist_lines(tasks::Precision precision, const tasks::Step& step,
                                                  std::unique_ptr<LineTransform> lines);

}  // namespace poolfft::codelets
