// The workers' service to one call. Every task is claimed and run here, whichever thread does it.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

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
};

/// What the threads of this process sleep on.
struct Wakeups {
  /// StarPU's first thread shares its core with the caller, and so wakes only where it has to be worker 0.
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

/// Worker 0 is the caller, and the others are StarPU's threads. StarPU's first thread is worker 0 while the
/// caller cannot be.
class Lease {
 public:
  /// The first `workers` of the binding take part. Their arithmetic follows `mode`.
  Lease(TaskSource& source, const Binding& binding, int workers, const FloatingPointMode& mode)
      : source_(source), binding_(binding), workers_(workers), mode_(mode) {}

  /// For the caller: works briefly as worker 0. False if there was no task for it.
  bool run_one();
  /// The caller has left a long task to the first thread, which has yet to finish it.
  [[nodiscard]] bool has_handed_over() const { return first_worker_ >= FirstWorker::handed_over; }
  /// Whether the first thread claims as worker 0, in place of a caller that is away.
  void replace_caller(bool is_replaced) { is_caller_replaced_ = is_replaced; }
  /// Tells sleeping threads to look for tasks.
  void wake_workers() const;

 private:
  friend class Runners;
  enum class FirstWorker { idle, busy, handed_over, busy_for_caller };

  /// For StarPU's threads. One that got a claim calls `release` when it has no further one.
  [[nodiscard]] std::optional<scheduler::Claim> acquire(int worker);
  void release(int worker);
  /// Runs the claim, and until the deadline more of its stage. Returns one of another stage, if it got such.
  [[nodiscard]] std::optional<scheduler::Claim> work(int worker, scheduler::Claim claim, double deadline);
  [[nodiscard]] static double deadline_for(int worker);
  [[nodiscard]] bool needs_first_thread() const;

  TaskSource& source_;
  const Binding& binding_;
  int workers_;
  FloatingPointMode mode_;

  /// StarPU's, or 0 where the caller is alone. Worker `w` runs on thread `w % threads_`.
  int threads_ = 0;
  /// Where one of StarPU's own policies places the tasks, its context. The caller then runs none.
  std::optional<unsigned> delegate_;
  std::atomic<bool> is_caller_replaced_{false};

  alignas(scheduler::cache_line_bytes) std::atomic<FirstWorker> first_worker_{FirstWorker::idle};
  scheduler::Claim handed_over_;
  alignas(scheduler::cache_line_bytes) std::atomic<int> starpu_tasks_{0};
};

}  // namespace poolfft::runtime
