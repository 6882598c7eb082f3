// What a graph sends between nodes.
#pragma once

#include <functional>
#include <vector>

#include "tasks/graph.hpp"
#include "tasks/rounding.hpp"

namespace poolfft::tasks {

/// The node of each rank. The ranks of a node reach each other's memory without messages.
using NodeMap = std::vector<int>;

/// Each rank a node of its own.
NodeMap separate_nodes(int ranks);

/// Their numbers.
std::vector<int> pieces_on_node(const Value& value, const NodeMap& nodes, int node);

/// Whether some of `region` of `value` lies on another node than `node`.
bool lies_elsewhere(const Value& value, const Box& region, const NodeMap& nodes, int node);

/// Whether the tasks at home on `rank` fetch from or commit to another node, and so travel in waves.
bool crosses_nodes(const Graph& graph, const Stage& stage, const NodeMap& nodes, int rank);

/// Whether tasks read and write only what their home owns.
bool needs_no_other_rank(const Graph& graph, const Stage& stage);

/// Whether a wave can commit from the very buffer that it fetched into.
bool transforms_in_buffer(const Graph& graph, const Stage& stage);

/// The most that one of its waves fetches, or commits.
Index wave_side_bytes(const Stage& stage);

/// The buffer for the stage's largest wave, wherever it runs.
Index wave_buffer_bytes(const Graph& graph, const Stage& stage);

/// The stages that change ranks decide how large the buffers are. The others' waves are cut to fit those, so
/// that their tasks can move too.
void fit_wave_buffers(Graph& graph);

/// The size of each of a rank's wave buffers.
Index wave_slot_bytes(const Graph& graph);

/// The waves of a home, where none is cut short.
std::vector<TaskRun> waves_of(const Graph& graph, int stage, int home);

/// What a wave fetches, or what it commits, when it runs on a rank.
struct WaveSide {
  TaskRun run;
  int runner = 0;
  bool is_fetch = false;

  [[nodiscard]] int value(const Graph& graph) const {
    return is_fetch ? graph.stages[run.stage].source() : graph.stages[run.stage].destination();
  }
  [[nodiscard]] Rounding rounding(const Graph& graph) const;
};

/// Some of a piece of a value, as a message holds it: rows in the stage's memory order, one after the other.
struct Portion {
  int piece = 0;
  Box box;
  Index offset = 0;
};

/// Whether its array holds it just as the message does.
bool is_one_range(const Graph& graph, const WaveSide& side, const Portion& portion);

/// One message between a wave and another node.
struct Bundle {
  int peer = 0;
  Index bytes = 0;
  std::vector<Portion> portions;
};

/// The messages with all other nodes, or with the one that holds the pieces of these `numbers`. Each goes to
/// the owner of its portions, but the small ones of a node are pooled: one of their owners serves them all,
/// in one message.
std::vector<Bundle> bundles_of(const Graph& graph, const NodeMap& nodes, const WaveSide& side);
std::vector<Bundle> bundles_of(const Graph& graph, const NodeMap& nodes, const WaveSide& side,
                               std::span<const int> numbers);

/// Calls `visit(side, bundle)` for each message that `rank` serves where all waves run at their homes.
void for_each_served_bundle(const Graph& graph, const NodeMap& nodes, int rank,
                            const std::function<void(const WaveSide&, const Bundle&)>& visit);

struct Traffic {
  Index messages = 0;
  Index bytes = 0;
};

/// The array data that `rank` sends where each task runs at its home.
Traffic traffic_from(const Graph& graph, const NodeMap& nodes, int rank);

}  // namespace poolfft::tasks
