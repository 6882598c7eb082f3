// The nodes and links of a cluster, in SimGrid.
#pragma once

#include <simgrid/forward.h>

#include <vector>

#include "bench/model/machine.hpp"

namespace poolfft::simulator {

/// Starts SimGrid, and returns a host for each node. Once in a process.
std::vector<simgrid::s4u::Host*> build_platform(model::Network topology, int nodes);

}  // namespace poolfft::simulator
