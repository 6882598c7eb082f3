// Which CPUs a rank's workers run on.
#pragma once

#include <span>
#include <vector>

#include "codelets/device/device.hpp"
#include "runtime/platform/cpu_set.hpp"
#include "runtime/platform/topology.hpp"

namespace poolfft::runtime {

struct Binding {
  /// No other binding of the process has it.
  std::uint64_t number = 0;
  /// The CPU that each CPU worker is meant for.
  std::vector<int> cpus;
  /// What each worker may run on: its own CPU where the workers fill this rank's cores, and else all of
  /// those.
  std::vector<CpuSet> allowed;
  bool is_pinned = false;
  /// There are more workers than CPUs.
  bool is_crowded = false;
  /// Of the workers after the cores.
  std::vector<codelets::DeviceDescription> devices{};

  [[nodiscard]] int cores() const { return static_cast<int>(cpus.size()); }
  [[nodiscard]] int workers() const { return static_cast<int>(allowed.size()); }
  /// Their threads mostly sleep, and may run on any of the cores.
  void add_devices(std::vector<codelets::DeviceDescription> added);
};

/// This rank's place among those that were given the same cores.
struct Sharers {
  int place = 0;
  int count = 1;
};

/// With `workers` 0, one for each core of this rank's share, up to `limit`.
Binding bind_workers(std::span<const Core> cores, Sharers sharers, int workers, int limit);

/// The processes on this node, as the launcher's variables tell them. They count ranks of other communicators
/// too.
Sharers launched_on_node();

}  // namespace poolfft::runtime
