// Claimed tasks that are set aside for some workers only.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "scheduler/pool/copy_queue.hpp"
#include "scheduler/pool/pool.hpp"

namespace poolfft::scheduler {

struct Claim {
  static constexpr int no_wave = -1;
  TaskRun run;
  int slot = no_wave;
  int attempt = 0;  ///< How often it has failed.
  /// Where set, this is the work, and `run` is the wave that it serves.
  const Copy* copy = nullptr;

  /// If it fails again, that ends the call.
  [[nodiscard]] bool is_last_attempt() const {
    constexpr int most_attempts = 64;
    return attempt + 1 >= most_attempts;
  }
};

/// Nearly always empty, and then free to look at.
class RetryQueue {
 public:
  struct Entry {
    Claim claim;
    int worker = 0;
    /// It failed on that worker. Otherwise it is meant for that worker.
    bool has_failed = false;
  };

  void add(const Entry& entry) {
    const std::lock_guard lock{mutex_};
    entries_.push_back(entry);
    is_empty_ = false;
  }

  template <class Predicate>
  [[nodiscard]] std::optional<Claim> take(Predicate suits) {
    if (is_empty_.load()) return std::nullopt;
    const std::lock_guard lock{mutex_};
    const auto entry = std::ranges::find_if(entries_, suits);
    if (entry == entries_.end()) return std::nullopt;
    const Claim claim = entry->claim;
    entries_.erase(entry);
    is_empty_ = entries_.empty();
    return claim;
  }

 private:
  std::atomic<bool> is_empty_{true};
  std::mutex mutex_;
  std::vector<Entry> entries_;
};

}  // namespace poolfft::scheduler
