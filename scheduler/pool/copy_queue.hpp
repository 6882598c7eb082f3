// Copies between a node's arrays and the messages that a rank serves. They are tasks for any of its cores.
#pragma once

#include <vector>

#include "scheduler/pool/ready_set.hpp"
#include "tasks/traffic.hpp"

namespace poolfft::scheduler {

/// Packs whole rows for a wave's fetch, or unpacks them from its commit.
struct Copy {
  tasks::WaveSide side;
  const tasks::Portion* portion = nullptr;
  Box box;
  Counter* unfinished = nullptr;  ///< Of its message.

  /// As the array holds them.
  [[nodiscard]] Index bytes(const tasks::Graph& graph) const {
    return box.size() * graph.values[side.value(graph)].element_bytes;
  }
};

/// One thread adds, and any takes. A copy stays where it is until it has finished.
class CopyQueue {
 public:
  explicit CopyQueue(std::size_t capacity) : entries_(capacity) {}

  /// False where it is full.
  [[nodiscard]] bool add(const Copy& copy) {
    const Index end = added_.load();
    if (end - taken_.load() == std::ssize(entries_)) return false;
    entries_[end % entries_.size()].store(&copy, std::memory_order_relaxed);
    added_.store(end + 1, std::memory_order_release);
    return true;
  }

  /// Null where it is empty.
  [[nodiscard]] const Copy* take() {
    for (Index next = taken_.load(); next < added_.load();) {
      const Copy* const copy = entries_[next % entries_.size()].load(std::memory_order_relaxed);
      if (taken_.compare_exchange_weak(next, next + 1)) return copy;
    }
    return nullptr;
  }

  [[nodiscard]] Index taken() const { return taken_.load(); }
  [[nodiscard]] bool is_empty() const { return taken_.load() == added_.load(); }

 private:
  std::vector<std::atomic<const Copy*>> entries_;
  alignas(cache_line_bytes) Counter added_{0};
  Counter taken_{0};
};

}  // namespace poolfft::scheduler
