#pragma once

#include <poolfft/runtime.hpp>

#include "bench/harness/job.hpp"
#include "bench/model/machine.hpp"

namespace poolfft::model {

/// Collective. The cores that the job has, with all ranks at work at once. It takes a few seconds.
Machine measure_this_machine(const bench::Job& job, const RuntimeOptions& options);

}  // namespace poolfft::model
