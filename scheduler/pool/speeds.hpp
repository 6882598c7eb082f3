// What a rank has measured of itself, and heard of others. It lasts as long as a plan.
#pragma once

#include <atomic>
#include <vector>

#include "scheduler/pool/ready_set.hpp"

namespace poolfft::scheduler {

/// Paces that differ by less may do so by chance.
inline constexpr double clearly_slower = 1.5;

/// A pace is seconds for a unit of `Stage::cost`. Each worker records its own; any thread may read.
class Speeds {
 public:
  /// The last `devices` of the workers are devices.
  explicit Speeds(int workers, int devices = 0) : workers_(workers), cores_(workers - devices) {}

  [[nodiscard]] int workers() const { return static_cast<int>(workers_.size()); }

  void record_task(int worker, double cost, double seconds);
  /// Time that the calling thread spent on moving `bytes` to or from other nodes.
  void record_transfer(Index bytes, double seconds);
  /// Time that a worker spent on packing or unpacking them.
  void record_copy(int worker, double seconds);
  /// The `rank_pace` that a rank on another node has told of.
  void record_other_rank(double pace);
  /// Between calls: lets old measurements fade.
  void age();
  /// Whether a call has begun before.
  [[nodiscard]] bool has_history() const { return has_history_; }

  /// Of the worker's last few tasks, with single pauses left out. 0 before its first task.
  [[nodiscard]] double recent_pace(int worker) const { return workers_[worker].recent_pace.load(relaxed); }
  /// Of all workers together, pauses included. 0 before the first task.
  [[nodiscard]] double rank_pace() const;
  /// The same with single pauses left out.
  [[nodiscard]] double recent_rank_pace() const;
  [[nodiscard]] double seconds_per_byte() const;
  /// How many times as long as on other nodes work takes here. 0 until both are known.
  [[nodiscard]] double slowness() const { return rank_pace() * other_ranks_speed_.load(relaxed); }

 private:
  static constexpr std::memory_order relaxed = std::memory_order_relaxed;
  struct alignas(cache_line_bytes) Worker {
    std::atomic<double> recent_pace{0};
    std::atomic<double> cost{0};
    std::atomic<double> seconds{0};
    std::atomic<double> copy_seconds{0};
  };

  std::vector<Worker> workers_;
  int cores_;
  bool has_history_ = false;
  double transfer_bytes_ = 0;
  double transfer_seconds_ = 0;
  std::atomic<double> other_ranks_speed_{0};  // The mean of the last few.
  int other_ranks_heard_ = 0;
};

}  // namespace poolfft::scheduler
