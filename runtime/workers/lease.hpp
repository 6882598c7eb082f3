// The workers' service to one call. Every task is claimed and run here, whichever thread does it.
#pragma once

#include <atomic>

#include <optional>
#include <span>

#include "runtime/platform/binding.hpp"
#include "runtime/platform/process.hpp"
#include "runtime/platform/waiting.hpp"
#include "scheduler/pool/retry_queue.hpp"

namespace poolfft::runtime {

/// StarPU's codelets for the stages of one name.
struct StageKind;

/// A call in progress, as the workers see it.
class TaskSource {
 public:
  virtual ~TaskSource() = default;
  [[nodiscard]] virtual std::optional<scheduler::Claim> claim(int worker) = 0;
  /// True if other tasks became ready.
  virtual bool execute(int worker, const scheduler::Claim& claim) noexcept = 0;

  [[nodiscard]] virtual StageKind& kind_of(const scheduler::Claim& claim) const = 0;
  /// Tasks of one kind and cost take about the same time.
  [[nodiscard]] virtual double cost_of(const scheduler::Claim& claim) const = 0;
  /// Whether other ranks could give this one up, were the caller to run this task and fall silent.
  [[nodiscard]] virtual bool may_be_long(const scheduler::Claim& claim) const = 0;
  /// Whether tasks wait for data that the caller must move.
  [[nodiscard]] virtual bool has_messages() const = 0;
};

/// What the threads of this process sleep on.
struct Wakeups {
  /// StarPU's first thread shares its core with the caller, and so wakes only where a lease needs it.
  alignas(scheduler::cache_line_bytes) EventCount first_thread;
  alignas(scheduler::cache_line_bytes) EventCount other_threads;
  /// A thread has run out of tasks.
  alignas(scheduler::cache_line_bytes) EventCount callers;

  void wake_threads() {
    first_thread.notify_all();
    other_threads.notify_all();
  }
};
inline Wakeups wakeups;

/// Worker 0 is the caller or its helper thread, and the others are StarPU's threads.
class Lease {
 public:
  /// Kept between calls, since allocating it would slow a tiny one.
  struct alignas(scheduler::cache_line_bytes) Worker {
    /// Some thread is this worker now.
    std::atomic<bool> is_busy{false};
    /// When its own thread last looked for a task.
    std::atomic<double> seen_at{0};
    /// For a device that StarPU drives itself, the thread that does. Otherwise 0.
    int driver = 0;
  };

  /// As many of the binding's workers take part as there are `workers`. Their arithmetic follows `mode`.
  Lease(TaskSource& source, const Binding& binding, std::span<Worker> workers, const FloatingPointMode& mode,
        double time)
      : source_(source), binding_(binding), workers_(workers), mode_(mode), started_at_(time) {
    // A fork may have come in the middle of the last call.
    release(0);
  }

  /// For the caller: works briefly. False if there was no task for it.
  bool run_one();
  /// The caller has left a long task to the helper thread, which has yet to finish it.
  [[nodiscard]] bool has_handed_over() const { return awaits_helper_; }
  /// Whether the helper thread claims as worker 0, in place of a caller that is away.
  void replace_caller(bool is_replaced) { is_caller_replaced_ = is_replaced; }
  /// Tells sleeping threads to look for tasks.
  void wake_workers() const;

 private:
  friend class HelperThread;
  friend class Runners;
  friend class WorkerPool;

  struct Work {
    int worker = 0;
    scheduler::Claim claim;
    bool is_awaited = false;
  };

  [[nodiscard]] int workers() const { return static_cast<int>(workers_.size()); }
  /// A thread that gets work is that worker until it calls `release`.
  [[nodiscard]] std::optional<Work> acquire(int worker);
  [[nodiscard]] std::optional<Work> acquire_for_absent_thread();
  [[nodiscard]] std::optional<Work> acquire_for_helper();
  void release(int worker) { workers_[worker].is_busy.store(false, std::memory_order_release); }
  void help(const Work& first);
  /// Runs the claim, and until the deadline more of its stage. Returns one of another stage, if it got such.
  [[nodiscard]] std::optional<scheduler::Claim> work(int worker, scheduler::Claim claim, double deadline);
  [[nodiscard]] static double deadline_for(int worker);
  [[nodiscard]] bool needs_first_thread() const { return delegate_ || workers() > threads_; }

  TaskSource& source_;
  const Binding& binding_;
  std::span<Worker> workers_;
  FloatingPointMode mode_;
  double started_at_;

  /// StarPU's, or 0 where the caller is alone. Worker `w` runs on thread `w % threads_`.
  int threads_ = 0;
  /// Where one of StarPU's own policies places the tasks, its context. The caller then runs none.
  std::optional<unsigned> delegate_;

  /// Wakes the helper thread, where there is one.
  EventCount* helper_ = nullptr;
  std::atomic<bool> is_caller_replaced_{false};
  Work handed_over_;
  std::atomic<bool> is_handed_over_{false};
  std::atomic<bool> awaits_helper_{false};

  std::atomic<int> starpu_tasks_{0};
};

}  // namespace poolfft::runtime
