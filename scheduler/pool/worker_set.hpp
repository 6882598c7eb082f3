// The workers of a rank, and which of them are still given tasks. It lasts as long as a runtime.
#pragma once

#include <atomic>
#include <vector>

#include "scheduler/pool/ready_set.hpp"

namespace poolfft::scheduler {

/// Cores come first, and then devices. Worker 0 is the calling thread: even when retired, it runs what nobody
/// else can.
class WorkerSet {
 public:
  static constexpr int most_failures_in_a_row = 16;

  explicit WorkerSet(int cores, int devices = 0)
      : cores_(cores), workers_(cores + devices), is_plain_(devices == 0) {}

  [[nodiscard]] int cores() const { return cores_; }
  [[nodiscard]] int workers() const { return static_cast<int>(workers_.size()); }
  [[nodiscard]] bool is_device(int worker) const { return worker >= cores_; }
  [[nodiscard]] bool is_active(int worker) const { return workers_[worker].is_active.load(); }
  /// All are cores, and active.
  [[nodiscard]] bool is_plain() const { return is_plain_.load(); }

  [[nodiscard]] int active_cores() const { return cores_ - retired_cores_.load(); }

  /// Before any call: the NUMA node of each core, which has its neighbours next to it, and that of each rank.
  void set_numa_nodes(const std::vector<int>& of_cores, std::vector<int> of_ranks) {
    numa_nodes_of_ranks_ = std::move(of_ranks);
    for (int first = 0, end = 0; first < cores_; first = end) {
      while (end < cores_ && of_cores[end] == of_cores[first]) ++end;
      for (int core = first; core < end; ++core) workers_[core].near = {first, end};
    }
  }
  struct Range {
    int first = 0;
    int end = 0;
  };
  /// The cores that share a NUMA node with this one. Empty where that is not known.
  [[nodiscard]] Range cores_near(int worker) const { return workers_[worker].near; }
  [[nodiscard]] bool are_near(int rank, int other) const {
    return numa_nodes_of_ranks_.empty() || numa_nodes_of_ranks_[rank] == numa_nodes_of_ranks_[other];
  }

  void retire(int worker) {
    if (workers_[worker].is_active.exchange(false) && !is_device(worker)) ++retired_cores_;
    is_plain_ = false;
  }
  /// Retires a worker that keeps failing.
  void record(int worker, bool failed) {
    // Callers on several threads are all worker 0.
    std::atomic<int>& failures = workers_[worker].failures_in_a_row;
    if (!failed && failures > 0) failures = 0;
    if (failed && ++failures == most_failures_in_a_row) retire(worker);
  }

 private:
  struct Worker {
    alignas(cache_line_bytes) std::atomic<bool> is_active{true};
    Range near;
    alignas(cache_line_bytes) std::atomic<int> failures_in_a_row{0};
  };

  int cores_;
  std::vector<Worker> workers_;
  std::atomic<bool> is_plain_;
  std::atomic<int> retired_cores_{0};
  std::vector<int> numa_nodes_of_ranks_;
};

}  // namespace poolfft::scheduler
