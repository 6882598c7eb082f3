// Calls that are too short for work to move between nodes, so that all their messages are known in advance.
#pragma once

#include <optional>

#include "tasks/traffic.hpp"

namespace poolfft::tasks {

inline constexpr int most_short_call_waves = 64;

/// What the stages take across nodes, for the rank that has the most of each.
Index crossing_bytes(const Graph& graph);

/// All its waves can be in flight at once, and no stage has more than `wave_buffers`.
bool is_short(const Graph& graph, int workers, int wave_buffers);

/// An exchange that takes a message from each rank to each other, before anything is stored to the caller's
/// arrays. The votes on the call can travel with it.
struct Opening {
  int stage = 0;  ///< The first wave of each of its homes.
  bool is_fetch = false;
  /// Tasks up to this level touch the caller's arrays only to read them.
  int harmless_level = -1;
};
/// Where each rank is a node.
std::optional<Opening> opening_of(const Graph& graph);

/// The most data in an opening message. It is the same for all graphs, so that a receive is large enough even
/// where ranks make different calls.
Index opening_capacity(int ranks);

}  // namespace poolfft::tasks
