// A wave's way: fetch from other nodes, compute, commit.
#pragma once

#include <functional>

#include "scheduler/protocol/messages.hpp"

namespace poolfft::scheduler {

/// Starts to fetch claimed tasks into a reserved buffer.
void launch_wave(Waves& waves, int slot, const TaskRun& run, const Pool& pool, Transport& transport);
/// Hands out the tasks of waves whose data has come, and commits those that are computed. True if any moved
/// on.
bool advance_waves(Waves& waves, const std::function<bool(const TaskRun&)>& may_start, Transport& transport);

}  // namespace poolfft::scheduler
