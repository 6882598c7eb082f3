// Finishing a resilient call on the ranks that are left.
#pragma once

#include "fft3d/planning/blueprint.hpp"
#include "runtime/recovery/backup.hpp"
#include "runtime/recovery/loss_agreement.hpp"

namespace poolfft::detail {

struct BrokenCall {
  const runtime::Loss& loss;
  const runtime::Backup& backup;
  bool backward;
  runtime::Argument destination;
  const CallOptions& options;
};

/// Collective among the survivors. Runs the call again on a runtime and a plan of theirs, and fills
/// their own destinations too. Throws Error where some of the source is gone.
UntypedRecovery recover(const Blueprint& broken, const BrokenCall& call);

}  // namespace poolfft::detail
