#include "scheduler/pool/speeds.hpp"

namespace poolfft::scheduler {

void Speeds::record_task(int worker, double cost, double seconds) {
  Worker& own = workers_[worker];
  own.cost.store(own.cost.load(relaxed) + cost, relaxed);
  own.seconds.store(own.seconds.load(relaxed) + seconds, relaxed);
  const double before = own.recent_pace.load(relaxed);
  const double pace = seconds / cost;
  // One preemption must not mark a worker as slow.
  own.recent_pace.store(before == 0 ? pace : 0.7 * before + 0.3 * std::min(pace, 2 * before), relaxed);
}

void Speeds::record_transfer(Index bytes, double seconds) {
  transfer_bytes_ += static_cast<double>(bytes);
  transfer_seconds_ += seconds;
}

void Speeds::record_copy(int worker, double seconds) {
  std::atomic<double>& own = workers_[worker].copy_seconds;
  own.store(own.load(relaxed) + seconds, relaxed);
}

void Speeds::record_other_rank(double pace) {
  if (pace <= 0) return;
  constexpr int remembered = 8;
  other_ranks_heard_ = std::min(other_ranks_heard_ + 1, remembered);
  const double before = other_ranks_speed_.load(relaxed);
  other_ranks_speed_.store(before + (1 / pace - before) / other_ranks_heard_, relaxed);
}

void Speeds::age() {
  constexpr double kept = 0.8;
  has_history_ = true;
  double best = 0;
  for (int worker = 0; worker < workers(); ++worker) {
    const double pace = recent_pace(worker);
    if (pace > 0 && (best == 0 || pace < best)) best = pace;
  }
  for (Worker& worker : workers_) {
    // A worker that declines every task would otherwise never show that it has recovered.
    const double pace = worker.recent_pace.load(relaxed);
    const bool is_device = &worker >= workers_.data() + cores_;
    // A device is slow by nature and seldom by accident, and each try may delay a call.
    if (pace > 0) worker.recent_pace.store(best + (is_device ? 0.99 : kept) * (pace - best), relaxed);
    worker.copy_seconds.store(kept * worker.copy_seconds.load(relaxed), relaxed);
    // The floor keeps the ratio of an idle worker from underflowing.
    if (worker.cost.load(relaxed) < 1) continue;
    worker.cost.store(kept * worker.cost.load(relaxed), relaxed);
    worker.seconds.store(kept * worker.seconds.load(relaxed), relaxed);
  }
  transfer_bytes_ *= kept;
  transfer_seconds_ *= kept;
}

double Speeds::rank_pace() const {
  double speed = 0;
  double devices_speed = 0;
  int measured = 0;
  for (const Worker& worker : workers_) {
    const double seconds = worker.seconds.load(relaxed);
    if (seconds <= 0) continue;
    const bool is_device = &worker >= workers_.data() + cores_;
    (is_device ? devices_speed : speed) += worker.cost.load(relaxed) / seconds;
    if (!is_device) ++measured;
  }
  // Cores that have run nothing count as the others.
  const double total = devices_speed + (measured > 0 ? speed * cores_ / measured : 0);
  return total > 0 ? 1 / total : 0;
}

double Speeds::recent_rank_pace() const {
  double speed = 0;
  int measured = 0;
  for (int worker = 0; worker < workers(); ++worker) {
    if (recent_pace(worker) <= 0) continue;
    speed += 1 / recent_pace(worker);
    ++measured;
  }
  return measured > 0 ? measured / (speed * workers()) : 0;
}

double Speeds::seconds_per_byte() const {
  // A guess of 2 GB/s, which counts as much as one small wave.
  constexpr double guessed_bytes = 1e6;
  double copy_seconds = 0;
  for (const Worker& worker : workers_) copy_seconds += worker.copy_seconds.load(relaxed);
  return (transfer_seconds_ + copy_seconds / cores_ + guessed_bytes / 2e9) /
         (transfer_bytes_ + guessed_bytes);
}

}  // namespace poolfft::scheduler
