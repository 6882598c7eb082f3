// poolfft's own plan on a described machine.
#pragma once

#include <optional>

#include <poolfft/tuning.hpp>

#include "bench/model/classic.hpp"

namespace poolfft::model {

/// Planning takes time and memory for each rank.
inline constexpr Index most_modelled_ranks = 1 << 17;

struct PlanModel {
  int ranks = 1;
  PlanEstimate estimate;
};

/// One rank's share, where `ranks_per_node` ranks divide the CPUs, or each has one GPU.
Rates rates_of(const Machine& machine, const Workload& workload, int ranks_per_node);

/// A forward call, in place for complex grids and out of place for real ones. `cpu_ranks_per_node` counts
/// only on CPUs. None beyond `most_modelled_ranks`.
std::optional<PlanModel> model_plan(const Machine& machine, const Workload& workload, int cpu_ranks_per_node,
                                    PlanOptions plan, RuntimeOptions runtime);

}  // namespace poolfft::model
