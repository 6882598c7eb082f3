// What all ranks of one case share, and only read.
#pragma once

#include <optional>
#include <vector>

#include "bench/simulator/cluster.hpp"
#include "runtime/injection/faults.hpp"
#include "runtime/observation/counters.hpp"
#include "runtime/observation/json_list.hpp"
#include "scheduler/policies/policy.hpp"
#include "tasks/short_call.hpp"

namespace poolfft::simulator {

struct Setup {
  const Cluster& cluster;
  const tasks::Graph& graph;
  const scheduler::Policy& policy;
  int wave_buffers = 0;
  std::vector<runtime::Fault> faults{};
  std::optional<runtime::JsonList> trace_file{};
  runtime::Columns columns{graph};
  /// Some workers of a rank may be slower than others.
  bool has_faults_of_workers = false;
  bool is_short = tasks::is_short(graph, cluster.cores(), wave_buffers);
};

}  // namespace poolfft::simulator
