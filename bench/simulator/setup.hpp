// What all ranks of one case share, and only read.
#pragma once

#include <optional>
#include <vector>

#include "bench/simulator/cluster.hpp"
#include "runtime/injection/faults.hpp"
#include "runtime/observation/counters.hpp"
#include "runtime/observation/json_list.hpp"
#include "scheduler/policies/policy.hpp"
#include "scheduler/protocol/messages.hpp"

namespace poolfft::simulator {

struct Setup {
  const Cluster& cluster;
  const tasks::Graph& graph;
  const scheduler::Policy& policy;
  int wave_buffers = 0;
  std::vector<runtime::Fault> faults{};
  std::optional<runtime::JsonList> trace_file{};
  runtime::Columns columns{graph};
};

inline Index bytes_of(const tasks::Graph& graph, const scheduler::Transfer& transfer) {
  const tasks::Stage& stage = graph.stages[transfer.portion.stage];
  return transfer.portion.box.size() *
         (transfer.is_fetch() ? graph.source_of(stage) : graph.destination_of(stage)).element_bytes;
}

}  // namespace poolfft::simulator
