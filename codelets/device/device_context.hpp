// What all users of one physical device share.
#pragma once

#include <array>
#include <chrono>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "codelets/device/backend.hpp"

namespace poolfft::codelets::device {

/// Adds its own lifetime to a sum.
class ScopedTimer {
 public:
  explicit ScopedTimer(double& seconds) : seconds_(seconds) {}
  ScopedTimer(const ScopedTimer&) = delete;
  ScopedTimer& operator=(const ScopedTimer&) = delete;
  ~ScopedTimer() { seconds_ += std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  double& seconds_;
  Clock::time_point start_ = Clock::now();
};

/// All but `description` and the pinning of memory need the `lock`.
class DeviceContext {
 public:
  DeviceContext(DeviceDescription description, std::unique_ptr<Backend> backend);

  [[nodiscard]] const DeviceDescription& description() const { return description_; }
  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] std::unique_lock<std::mutex> lock() { return std::unique_lock{mutex_}; }

  /// The end of the work that was left in callers' streams. Whoever reuses or frees memory comes after it.
  [[nodiscard]] Event& last_enqueued() const { return *last_enqueued_; }
  /// Waits for all work, whether or not it fails.
  void settle() noexcept;

  void prepare_moves(tasks::Precision precision);
  /// Planned once, and kept while it is among the recently used.
  [[nodiscard]] std::shared_ptr<Fft> fft(const FftShape& shape);

  /// Adds all plans to `kept`.
  void keep_plans(std::set<std::shared_ptr<const void>>& kept) const;

  /// While a caller's stream is being captured, nothing may plan, allocate or wait.
  void set_capturing(bool is_capturing) { is_capturing_ = is_capturing; }
  void require_no_capture() const;

  /// Counts, for as long as it lives, as time that says nothing of the device's speed. Fails in a capture.
  [[nodiscard]] ScopedTimer preparing() {
    require_no_capture();
    return ScopedTimer{preparation_seconds_};
  }
  [[nodiscard]] double preparation_seconds() const { return preparation_seconds_; }

 private:
  DeviceDescription description_;
  std::unique_ptr<Backend> backend_;
  std::mutex mutex_;
  std::unique_ptr<Event> last_enqueued_;
  std::array<bool, 2> has_moves_{};
  std::list<std::pair<FftShape, std::shared_ptr<Fft>>> ffts_;  // The most recently used first.
  double preparation_seconds_ = 0;
  bool is_capturing_ = false;
};

}  // namespace poolfft::codelets::device
