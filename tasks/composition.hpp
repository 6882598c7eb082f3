// Many graphs as one, ordered by what each reads and writes.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "tasks/graph.hpp"

namespace poolfft::tasks {

/// One operation that the host recorded.
struct Node {
  Graph graph;
  /// Earlier nodes, whose reductions its function reads.
  std::vector<int> awaited_reductions;
};

/// How two arrays lie, on all ranks together.
enum class Overlap { none, same_start, other };

/// The result's arguments are those of all nodes, in order. `overlap` is asked about a later and an earlier
/// one. Nodes take turns at `workspaces` pairs of working arrays, or at as many as one of them needs.
///
/// A task that reads an earlier node's result, in the layout in which it was written, waits only for its own
/// region. In all other conflicts, a stage waits until the earlier ones are done with its node's memory.
Graph compose(std::span<const Node> nodes, const std::function<Overlap(int, int)>& overlap, int workspaces);

}  // namespace poolfft::tasks
