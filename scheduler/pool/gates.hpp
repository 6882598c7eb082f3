// What holds back a whole stage, apart from its tasks' sources: barriers, conflicts with earlier stages, and
// reductions.
#pragma once

#include <atomic>
#include <vector>

#include "scheduler/pool/pool.hpp"

namespace poolfft::scheduler {

/// One rank's, for any thread. Within a call, a gate that has opened stays open.
class Gates {
 public:
  explicit Gates(const Pool& pool) : pool_(pool), stages_(pool.stages()) {}

  void close() {
    open_level_ = -1;
    for (Stage& stage : stages_) {
      stage.is_clear.store(false, std::memory_order_relaxed);
      stage.is_reduced.store(false, std::memory_order_relaxed);
    }
  }

  /// Lifts the barriers before all levels up to this one.
  void open_up_to(int level) { open_level_.store(level); }
  [[nodiscard]] int open_level() const { return open_level_.load(); }
  void mark_reduced(int stage) { stages_[stage].is_reduced = true; }

  [[nodiscard]] bool is_open(int stage) {
    const tasks::Stage& own = pool_.graph().stages[stage];
    return own.level <= open_level() && is_clear(stage) &&
           std::ranges::all_of(own.awaited_reductions,
                               [&](int other) { return stages_[other].is_reduced.load(); });
  }

  /// Whether the stages that it waits for are done with the node's memory.
  [[nodiscard]] bool is_clear(int stage) {
    if (stages_[stage].is_clear.load()) return true;
    for (const int earlier : pool_.graph().stages[stage].waits_for) {
      if (!std::ranges::all_of(pool_.members(), [&](int member) { return pool_.is_done(earlier, member); }))
        return false;
    }
    return stages_[stage].is_clear = true;
  }

 private:
  struct Stage {
    std::atomic<bool> is_clear{false};
    std::atomic<bool> is_reduced{false};
  };

  const Pool& pool_;
  std::vector<Stage> stages_;
  std::atomic<int> open_level_{-1};
};

}  // namespace poolfft::scheduler
