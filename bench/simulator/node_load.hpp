// What the cores of a node contend for: the pool's counters, and the memory's rate.
#pragma once

#include <algorithm>
#include <map>

namespace poolfft::simulator {

class NodeLoad {
 public:
  /// A cache line of the pool.
  struct Line {
    enum class Kind { ready_set, joins, wave, copies };
    Kind kind = Kind::ready_set;
    int rank = 0;
    int index = 0;
    auto operator<=>(const Line&) const = default;
  };

  /// Atomic writes to a line take turns, each as long as the line takes to come from another core. Returns
  /// when these have ended.
  double write(const Line& line, int writes, double time) {
    constexpr double seconds_per_write = 100e-9;
    double& free_at = free_at_[line];
    return free_at = std::max(free_at, time) + writes * seconds_per_write;
  }

  int computing_cores = 0;
  int copying_cores = 0;

 private:
  std::map<Line, double> free_at_;
};

}  // namespace poolfft::simulator
