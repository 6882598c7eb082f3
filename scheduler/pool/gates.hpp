// What holds back a whole stage, apart from its tasks' sources: barriers, conflicts with earlier stages, and
// reductions.
#pragma once

#include <atomic>
#include <map>
#include <vector>

#include "scheduler/pool/pool.hpp"

namespace poolfft::scheduler {

/// One rank's, for any thread. Within a call, a gate that has opened stays open.
class Gates {
 public:
  explicit Gates(const Pool& pool) : pool_(pool), stages_(pool.stages()) {
    const std::vector<tasks::Stage>& all = pool.graph().stages;
    std::map<int, int> ends;  // For each level, of the stages up to that level.
    for (int stage = 0; stage < pool.stages(); ++stage) ends[all[stage].level] = stage + 1;
    int end = 0;
    for (auto& entry : ends) entry.second = end = std::max(end, entry.second);
    for (int stage = 0; stage < pool.stages(); ++stage)
      stages_[stage].window_end = std::prev(ends.upper_bound(all[stage].level + window_levels))->second;
  }

  void close() {
    open_level_ = -1;
    first_unfinished_.store(0, std::memory_order_relaxed);
    has_window_.store(pool_.stages() > 2 * window_levels, std::memory_order_relaxed);
    for (Stage& stage : stages_) {
      stage.is_clear.store(false, std::memory_order_relaxed);
      stage.is_reduced.store(false, std::memory_order_relaxed);
    }
  }

  /// Lifts the barriers before all levels up to this one.
  void open_up_to(int level) { open_level_.store(level); }
  [[nodiscard]] int open_level() const { return open_level_.load(); }
  void mark_reduced(int stage) { stages_[stage].is_reduced = true; }

  struct Window {
    int first = 0;
    int end = 0;
  };
  /// The stages worth looking at, so that a claim costs no more in a graph of a thousand operations: from the
  /// first that the node has not finished, to the last of some levels above that one.
  [[nodiscard]] Window window() {
    if (!has_window_.load(std::memory_order_relaxed)) return {0, pool_.stages()};
    const int known = first_unfinished_.load(std::memory_order_relaxed);
    int first = known;
    const auto is_finished_at = [&](int member) {
      return pool_.queue(first, member).unclaimed() == 0 && pool_.is_done(first, member);
    };
    while (first + 1 < pool_.stages() && std::ranges::all_of(pool_.members(), is_finished_at)) ++first;
    if (first > known) first_unfinished_.store(first, std::memory_order_relaxed);
    return {first, stages_[first].window_end};
  }

  /// For a call whose waves are planned, and so are never claimed.
  void drop_window() { has_window_.store(false, std::memory_order_relaxed); }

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
  static constexpr int window_levels = 12;

  struct Stage {
    int window_end = 0;
    std::atomic<bool> is_clear{false};
    std::atomic<bool> is_reduced{false};
  };

  const Pool& pool_;
  std::vector<Stage> stages_;
  std::atomic<int> open_level_{-1};
  std::atomic<int> first_unfinished_{0};
  std::atomic<bool> has_window_{false};
};

}  // namespace poolfft::scheduler
