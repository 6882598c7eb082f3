// What the workers of a node contend for: the pool's counters, the memory's rate, and the GPUs' links.
#pragma once

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include <poolfft/box.hpp>

namespace poolfft::simulator {

class NodeLoad {
 public:
  /// A cache line of the pool.
  struct Line {
    enum class Kind { ready_set, joins, wave, copies };
    Kind kind = Kind::ready_set;
    int rank = 0;
    int index = 0;
    bool operator<(const Line& other) const {
      return std::tie(kind, rank, index) < std::tie(other.kind, other.rank, other.index);
    }
  };

  /// Atomic writes to a line take turns, each as long as the line takes to come from another core. Returns
  /// when these have ended.
  double write(const Line& line, int writes, double time) {
    constexpr double seconds_per_write = 100e-9;
    double& free_at = free_at_[line];
    return free_at = std::max(free_at, time) + writes * seconds_per_write;
  }

  void count_between_gpus(int from_rank, int to_rank, Index bytes) {
    gpu_bytes_[{from_rank, true}] += bytes;
    gpu_bytes_[{to_rank, false}] += bytes;
  }
  /// A GPU's messages leave one after the other. Returns when this one has.
  double send_between_gpus(int from_rank, int to_rank, Index bytes, double rate, double time) {
    count_between_gpus(from_rank, to_rank, bytes);
    double& until = sends_until_[from_rank];
    return until = std::max(until, time) + static_cast<double>(bytes) / rate;
  }
  /// Since it was last asked.
  Index take_busiest_gpu_link_bytes() {
    Index most = 0;
    for (const auto& [link, bytes] : std::exchange(gpu_bytes_, {})) most = std::max(most, bytes);
    return most;
  }

  int computing_cores = 0;
  int copying_cores = 0;

 private:
  std::map<Line, double> free_at_;
  std::map<std::pair<int, bool>, Index> gpu_bytes_;  // By rank, and whether they leave it.
  std::map<int, double> sends_until_;
};

}  // namespace poolfft::simulator
