#include "bench/harness/process_usage.hpp"

#include <ctime>
#include <fstream>
#include <string>
#include <string_view>

namespace poolfft::bench {
namespace {

/// Reads a line such as "VmHWM:  1234 kB".
std::optional<Index> bytes_in(const char* path, std::string_view label) {
  std::ifstream file{path};
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(label)) return std::stoll(line.substr(label.size())) * 1024;
  }
  return std::nullopt;
}

}  // namespace

void reset_peak_resident_bytes() { std::ofstream{"/proc/self/clear_refs"} << "5"; }

std::optional<Index> peak_resident_bytes() { return bytes_in("/proc/self/status", "VmHWM:"); }

std::optional<Index> proportional_bytes() { return bytes_in("/proc/self/smaps_rollup", "Pss:"); }

std::optional<Index> available_bytes() { return bytes_in("/proc/meminfo", "MemAvailable:"); }

double cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace poolfft::bench
