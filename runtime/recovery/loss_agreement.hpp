// How the survivors of a lost rank stop together.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/execution/execution.hpp"
#include "scheduler/protocol/failure_detector.hpp"

namespace poolfft::runtime {

/// What the survivors agree on.
struct Loss {
  std::vector<int> ranks;
  Error error;
  /// The others have given this rank up.
  bool is_own = false;
  /// Calls up to this number have their whole result on every survivor.
  Index last_whole_call = 0;
  /// Otherwise some survivors are in the host's code, and hear of it in their next call.
  bool all_have_answered = true;
};

/// Raises the alarm where `suspicion` is this rank's own, stops the executions, and returns once nobody can
/// write to their arrays. Ends the job where that cannot be made sure.
Loss agree_on_loss(Resources& resources, std::span<const std::shared_ptr<Execution>> executions,
                   const std::optional<scheduler::Suspicion>& suspicion);

}  // namespace poolfft::runtime
