#pragma once

#include <poolfft/runtime.hpp>

#include "bench/harness/job.hpp"
#include "bench/model/machine.hpp"

namespace poolfft::model {

/// Collective. Where every rank has a CUDA device, measures the first and its bus, and adds them to
/// `machine`.
void add_measured_gpus(const bench::Job& job, const RuntimeInfo& info, Machine& machine);

}  // namespace poolfft::model
