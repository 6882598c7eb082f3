// The cores, caches and memory of this node.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <poolfft/box.hpp>

namespace poolfft::runtime {

struct Caches {
  Index l1_bytes = Index{32} << 10;
  Index l2_bytes = Index{512} << 10;
  Index l3_bytes = Index{8} << 20;
};

/// The hardware threads of one core, by the operating system's numbers.
using Core = std::vector<int>;

struct Topology {
  /// The cores that the launcher gave this process, neighbours next to each other.
  std::vector<Core> cores;
  /// The launcher did not restrict it.
  bool is_unbound = false;
  Caches caches;
  int numa_nodes = 1;
  std::string processor;
};

/// Found once for the process.
const Topology& topology();

/// The same number for CPUs that share their nearest memory.
int numa_node_of(int cpu);

/// Has the untouched pages of a range come from the memory next to `cpu`. Only a wish.
void place_near(int cpu, std::byte* memory, Index bytes);

/// Whether `cpu` is among those closest to the PCI device. True where the system does not tell.
bool is_near(int cpu, const std::string& pci_address);

std::string hwloc_version();

}  // namespace poolfft::runtime
