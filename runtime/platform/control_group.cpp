#include "runtime/platform/control_group.hpp"

#include <sys/stat.h>

#include <climits>
#include <cmath>
#include <fstream>
#include <vector>

namespace poolfft::runtime {
namespace {

namespace fs = std::filesystem;

/// The folders of this process's group for a controller, and of all groups above it.
std::vector<fs::path> groups_of(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream list{root / "proc/self/cgroup"};
  for (std::string number, controllers, path;
       std::getline(list, number, ':') && std::getline(list, controllers, ':') && std::getline(list, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos)
      continue;
    folders.push_back(root / "sys/fs/cgroup" / (controllers.empty() ? "" : controller));
    for (const fs::path& name : fs::path{path}.relative_path()) folders.push_back(folders.back() / name);
  }
  return folders;
}

}  // namespace

int CpuQuota::workers_for_each_of(int processes) const {
  return cpus > 0 ? static_cast<int>(std::ceil(cpus / processes)) : INT_MAX;
}

CpuQuota cpu_quota(const fs::path& root) {
  CpuQuota lowest;
  for (const fs::path& group : groups_of(root, "cpu")) {
    double time = 0;
    double period = 1;
    if (!(std::ifstream{group / "cpu.max"} >> time >> period)) {
      std::ifstream{group / "cpu.cfs_quota_us"} >> time;
      std::ifstream{group / "cpu.cfs_period_us"} >> period;
    }
    struct stat status {};
    if (time > 0 && (lowest.cpus == 0 || time / period < lowest.cpus) && stat(group.c_str(), &status) == 0)
      lowest = {time / period, status.st_ino};
  }
  return lowest;
}

Index memory_limit(const fs::path& root) {
  Index lowest = INT64_MAX;
  for (const fs::path& group : groups_of(root, "memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      if (Index limit = 0; std::ifstream{group / name} >> limit) lowest = std::min(lowest, limit);
    }
  }
  return lowest;
}

Index available_memory() {
  Index kibibytes = 0;
  std::ifstream report{"/proc/meminfo"};
  for (std::string line; std::getline(report, line);) {
    if (line.starts_with("MemAvailable:") || line.starts_with("SwapFree:"))
      kibibytes += std::stoll(line.substr(line.find(':') + 1));
  }
  return std::min(kibibytes > 0 ? kibibytes << 10 : INT64_MAX, memory_limit());
}

}  // namespace poolfft::runtime
