// Finishing a resilient call on the ranks that are left.
#pragma once

#include "fft3d/plan/plan_state.hpp"

namespace poolfft::detail {

/// Collective among the survivors. Runs the call again on a runtime and a plan of theirs, and fills
/// their own destinations too. Throws Error where some of the source is gone.
UntypedRecovery recover(const Blueprint& broken, const BrokenCall& call);

}  // namespace poolfft::detail
