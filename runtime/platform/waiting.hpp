// Waiting without holding a core for long.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <utility>

namespace poolfft::runtime {

/// Seconds on a clock that never jumps.
inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The seconds for which a loop has polled. Those in which this process was frozen or starved do not count
/// against whom it waits for.
class AttendedTime {
 public:
  double operator()() {
    constexpr double longest_pause = 50e-3;
    const double time = now();
    return seconds_ += std::min(time - std::exchange(asked_at_, time), longest_pause);
  }

 private:
  double asked_at_ = now();
  double seconds_ = 0;
};

/// Wakes the threads of this process that sleep on it.
class EventCount {
 public:
  /// Read this before looking for work, and pass it to `wait`: a notification in between is then not lost.
  [[nodiscard]] std::uint32_t epoch() const { return epoch_.load(); }
  void notify_all();
  /// With no limit where `seconds` is negative.
  void wait(std::uint32_t epoch_seen, double seconds);

 private:
  std::atomic<std::uint32_t> epoch_{0};
  std::atomic<int> sleepers_{0};
};

/// For a loop that polls: spins at first, and then tells ever longer times to sleep.
class Backoff {
 public:
  /// `crowded`: whoever is awaited may need this very core.
  explicit Backoff(bool crowded, double spin_seconds = 100e-6)
      : crowded_(crowded), spin_seconds_(spin_seconds) {}

  void set_crowded(bool crowded) { crowded_ = crowded; }
  void reset() { idle_since_ = 0; }
  /// Pauses briefly and returns 0, or returns the seconds for which the caller should sleep.
  double spin();
  /// The same, and sleeps.
  void wait();

 private:
  bool crowded_;
  double spin_seconds_;
  double idle_since_ = 0;
};

}  // namespace poolfft::runtime
