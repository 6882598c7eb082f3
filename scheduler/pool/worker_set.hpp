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

  void retire(int worker) {
    workers_[worker].is_active = false;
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
    alignas(cache_line_bytes) std::atomic<int> failures_in_a_row{0};
  };

  int cores_;
  std::vector<Worker> workers_;
  std::atomic<bool> is_plain_;
};

}  // namespace poolfft::scheduler
