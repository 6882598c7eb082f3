// Real calls, to calibrate the models on and to hold them against.
#pragma once

#include <functional>

#include <poolfft/plan.hpp>

#include "bench/harness/job.hpp"

namespace poolfft::model {

/// Collective. The median time of `work` on the slowest rank, over at least five runs after a first.
double median_seconds(const bench::Job& job, double duration, const std::function<void()>& work);

struct PlanTiming {
  double seconds = 0;
  /// That a worker spends in tasks, on average.
  double busy_seconds = 0;
  double tasks_per_worker = 0;
};

/// Collective. Of forward calls on the library's arrays: in place for complex grids, and out of place for
/// real.
PlanTiming time_plan(const bench::Job& job, const Runtime& runtime, ElementType type, const Index3& shape,
                     const PlanOptions& options, double duration);

}  // namespace poolfft::model
