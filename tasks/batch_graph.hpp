// A whole batch as one graph, in one process.
#pragma once

#include "tasks/grain.hpp"
#include "tasks/graph.hpp"
#include "tasks/placement.hpp"

namespace poolfft::tasks {

/// Grids that are evenly spaced, by these numbers of bytes.
struct EvenBatch {
  Index grids = 1;
  Index source_distance = 0;
  Index destination_distance = 0;
  bool operator==(const EvenBatch&) const = default;
};

/// Whether the grids alternate point by point, and are best taken as the lanes of each other's vectors.
bool fills_lanes(const Problem& problem, bool backward, const EvenBatch& batch, const Tuning& tuning);

/// Unless the batch fills lanes, each task transforms some grids whole, which should fit a core's cache. In
/// place, the problem's sides must coincide.
Graph build_batch(const Problem& problem, const Call& call, const EvenBatch& batch, const Tuning& tuning);

}  // namespace poolfft::tasks
