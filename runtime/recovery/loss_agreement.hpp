// How the survivors of a lost rank stop together.
#pragma once

#include <memory>
#include <span>

#include "runtime/execution/execution.hpp"

namespace poolfft::runtime {

/// Stops the unfinished executions, leaves the communicator with the loss that all agree on, and returns once
/// nobody can write to their arrays. Ends the job where that cannot be made sure.
void agree_on_loss(Resources& resources, std::span<const std::shared_ptr<Execution>> executions,
                   const Alarm& alarm);

}  // namespace poolfft::runtime
