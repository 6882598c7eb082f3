// Ranks, workers and a network in one thread, which take their steps in a seeded random order.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "scheduler/protocol/call.hpp"

namespace poolfft::scheduler {

struct Setup {
  tasks::Graph graph;
  /// For each argument of the graph, a number for its array.
  std::vector<int> arrays;
  tasks::NodeMap nodes;
  int workers = 1;
  /// The last of the workers.
  int devices = 0;
  int wave_buffers = 4;
  std::string policy = "z-first";
  double failure_rate = 0;
  /// Messages are planned where the call is short enough.
  bool may_be_planned = false;
  /// The chance that a rank opens a call that can be opened.
  double opening_rate = 0;
  std::uint64_t seed = 0;
};

struct Record {
  Index moved_between_nodes = 0;
  Index longest_claim = 0;
  Index planned_calls = 0;
  Index opened_calls = 0;
  Index dropped_openings = 0;
  Index pooled_copies = 0;
  Index control_messages = 0;  ///< Between nodes.
  Index data_messages = 0;
  /// For each worker, over all ranks.
  std::vector<Index> copied_points;
};

/// Runs one call. Memory holds, for each point, which value of the graph it is; so a task that starts before
/// its inputs are there, or overwrites what another still needs, is found out. Each task must commit once,
/// every rank must end, nothing may be left in flight, and the caller's arrays may not change before all have
/// joined.
testing::AssertionResult runs_to_its_end(const Setup& setup, Record& record);

}  // namespace poolfft::scheduler
