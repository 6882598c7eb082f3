// Which task a worker runs next.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "scheduler/policies/policy.hpp"
#include "scheduler/pool/gates.hpp"
#include "scheduler/pool/pool.hpp"
#include "scheduler/pool/retry_queue.hpp"
#include "scheduler/pool/speeds.hpp"
#include "scheduler/pool/waves.hpp"
#include "scheduler/pool/worker_set.hpp"

namespace poolfft::scheduler {

/// Hands the pool's tasks to the workers of one rank. Each worker calls it with its own number, from any
/// thread.
class Dispatcher {
 public:
  /// It has room for `most_waves` at a time.
  Dispatcher(const Pool& pool, int most_waves, Speeds& speeds, const WorkerSet& worker_set,
             const Policy& policy);

  [[nodiscard]] const Pool& pool() const { return pool_; }
  [[nodiscard]] Waves& waves() const { return waves_; }
  [[nodiscard]] CopyQueue& copies() const { return copies_; }
  [[nodiscard]] Speeds& speeds() const { return speeds_; }
  [[nodiscard]] const Policy& policy() const { return policy_; }
  [[nodiscard]] Gates& gates() const { return gates_; }
  /// Of a whole tile.
  [[nodiscard]] double task_cost(int stage) const { return task_cost_[stage]; }
  /// The other ranks of the node, the nearest first.
  [[nodiscard]] std::span<const int> neighbours() const { return neighbours_; }

  /// Whether a device has a form of a stage. At first none has.
  void set_form(int worker, int stage, bool has_form);

  struct Circumstances {
    /// Some array on the node is private.
    bool neighbours_need_copies = false;
    /// Only worker 0 takes part.
    bool caller_is_alone = false;
    /// Workers claim on behalf of another scheduler, which places the tasks.
    bool is_delegated = false;
    /// The most tasks that a device can take at once, where their pieces must be copied for it.
    Index staged_tasks = 1;
  };
  /// Before a call, while no worker looks.
  void reset(const Circumstances& circumstances);
  /// Once all ranks of the node have joined. The gates stay as they are.
  void open();

  /// While the host has the calling thread, nothing is kept for worker 0: it gets only what no other can run.
  void set_caller_away(bool is_away) { caller_is_away_ = is_away; }

  /// The calling thread leaves copies to the other cores where there are several, unless this is set.
  void set_caller_copies(bool copies) { caller_copies_.store(copies, std::memory_order_relaxed); }
  /// While messages are on their way, a calling thread among many workers only sees to those.
  void set_transferring(bool is_transferring) {
    is_transferring_.store(is_transferring, std::memory_order_relaxed);
  }

  /// Other ranks are at least twice as fast.
  [[nodiscard]] bool is_slow() const { return is_slow_.load(std::memory_order_relaxed); }
  /// That reads all workers' counters.
  void compare_speeds() { is_slow_.store(speeds_.slowness() >= 2, std::memory_order_relaxed); }

  /// The calling thread takes only copies, and tasks whose data has been fetched.
  void set_caller_only_serves(bool only_serves) {
    caller_only_serves_.store(only_serves, std::memory_order_relaxed);
  }

  /// A copy or one task for a core, and for a device as many neighbouring ones as suit its speed.
  [[nodiscard]] std::optional<Claim> claim(int worker);
  /// After the task has stored its result. True if other tasks may have become ready.
  bool finish(int worker, const Claim& claim, double seconds);
  /// For tasks that failed before their first store. Another worker gets them, if there is one.
  void retry(int worker, const Claim& claim);

  /// Whether the node has ready tasks that need no wave.
  [[nodiscard]] bool has_work_on_node() const;

 private:
  struct alignas(cache_line_bytes) Worker {
    Random random;
    std::vector<Candidate> candidates;
    /// Those that it takes only if there are no others.
    std::vector<Candidate> postponed;
    /// For each stage, how many of the nearest neighbours have no task left.
    std::vector<std::size_t> neighbours_done;
    Index claims = 0;
    /// 1 is what the other ranks need for one task of this rank's, and at least two copies.
    double copied_since_task = 0;
    double best_pace = 0;
    double others_speed = 0;
  };
  struct Share {
    Index place = 0;
    Index count = 1;
  };

  /// All workers are cores, and there.
  [[nodiscard]] bool is_plain() const { return worker_set_.is_plain() && !caller_is_away_; }
  [[nodiscard]] bool is_able(int worker, int stage) const;
  [[nodiscard]] bool may_run(int worker, int stage) const;
  [[nodiscard]] bool may_take(int worker, const RetryQueue::Entry& entry) const;
  [[nodiscard]] Share share_of(int worker, int stage) const;

  [[nodiscard]] bool may_copy(int worker) const;
  [[nodiscard]] std::optional<Claim> claim_from_waves(int worker);
  [[nodiscard]] std::optional<Candidate> candidate_at_neighbours(int worker, int stage);
  void list_candidates(int worker);
  [[nodiscard]] std::optional<Candidate> candidate_in(const Pool::Queue& queue) const;
  [[nodiscard]] std::optional<Index> take(int worker, int stage, const ReadySet& ready, Index size,
                                          bool in_order) const;
  [[nodiscard]] bool finish_copy(int worker, const Copy& copy, double seconds);
  [[nodiscard]] std::optional<Claim> claim_from(int worker, const Candidate& candidate, bool anywhere);
  /// Adds to a device's claimed task as many of its neighbours in `ready` as suit the device. Bit 0 of
  /// `ready` is task `offset`.
  void extend(int worker, TaskRun& run, const ReadySet& ready, Index offset, Index size);

  void look_at_others(int worker, int stage);
  [[nodiscard]] double cost_left_with(int stage, int home) const;
  [[nodiscard]] bool should_stay_free(int worker, int stage) const;
  [[nodiscard]] bool should_decline(int worker, int stage);
  [[nodiscard]] bool should_postpone(int worker, int stage) const;

  const Pool& pool_;
  mutable Waves waves_;
  mutable CopyQueue copies_;
  Speeds& speeds_;
  const WorkerSet& worker_set_;
  const Policy& policy_;
  double copied_share_;  // About the points that a rank packs and unpacks for each of its own.
  mutable Gates gates_;
  RetryQueue retries_;
  std::vector<Worker> workers_;
  std::vector<int> by_priority_;
  std::vector<int> neighbours_;
  std::vector<double> task_cost_;  // Of a whole tile of each stage.
  std::vector<bool> is_local_;     // Of each stage, where there are devices: no task touches another rank.
  std::vector<std::atomic<bool>> has_form_;  // For each worker and stage.
  Circumstances circumstances_;
  std::atomic<bool> caller_is_away_{false};
  // Written in each poll, and so apart from what all workers read.
  alignas(cache_line_bytes) std::atomic<bool> caller_copies_{false};
  std::atomic<bool> is_transferring_{false};
  std::atomic<bool> caller_only_serves_{false};
  std::atomic<bool> is_slow_{false};
};

}  // namespace poolfft::scheduler
