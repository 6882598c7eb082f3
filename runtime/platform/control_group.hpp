// What a container or a batch system allows this process, in version 2 or version 1 of control groups.
#pragma once

#include <cstdint>
#include <filesystem>

#include <poolfft/box.hpp>

namespace poolfft::runtime {

struct CpuQuota {
  /// 0 where there is no quota.
  double cpus = 0;
  /// The same for the processes of a machine that share it.
  std::uint64_t group = 0;

  /// The workers that it keeps busy in each of that many processes.
  [[nodiscard]] int workers_for_each_of(int processes) const;
};

/// Both give the lowest limit on the way up from this process's group. `root` holds proc/ and sys/.
CpuQuota cpu_quota(const std::filesystem::path& root = "/");
Index memory_limit(const std::filesystem::path& root = "/");

/// What the node, or the control group, could still give.
Index available_memory();

}  // namespace poolfft::runtime
