// How StarPU's threads come to run the pools' tasks.
//
// StarPU wants a task submitted before it schedules it, but a pool binds a task to a worker only when that
// worker is idle. So an idle thread claims from the pools, in StarPU's idle hook, and submits a task for
// itself: a runner, which has the name of the claim's stage and takes further claims of that stage. Between
// calls StarPU holds nothing of ours.
//
// StarPU's threads for devices, its drivers, have no idle hook. The other threads send them a task that polls
// in its place.
#pragma once

#include <array>
#include <atomic>
#include <string>
#include <vector>

#include "runtime/workers/lease.hpp"

struct starpu_task;

namespace poolfft::runtime {

/// Lives as long as the process, as StarPU needs of a codelet and its model.
StageKind& stage_kind(const std::string& name);

/// One for the process. It is never destroyed, since StarPU may call a hook just after its removal.
class Runners {
 public:
  Runners();

  /// While StarPU runs and no lease is attached. With `binds`, threads take the CPUs of the workers that they
  /// are. Throws Error.
  void start(bool binds);
  void stop();
  /// 0 unless started.
  [[nodiscard]] int threads() const { return threads_; }

  [[nodiscard]] bool binds() const { return binds_; }

  /// A context in which one of StarPU's policies places tasks on the first `workers` threads. Throws Error.
  [[nodiscard]] unsigned create_context(const std::string& policy, int workers) const;
  static void delete_context(unsigned context);

  /// `delegate` is such a context.
  void attach(Lease& lease, std::optional<unsigned> delegate);
  /// Returns once no thread touches the lease.
  void detach(Lease& lease);

 private:
  friend StageKind& stage_kind(const std::string& name);

  /// Written by one thread alone, but for `is_polling`.
  struct alignas(scheduler::cache_line_bytes) Thread {
    /// The lease that it is looking at, which cannot end meanwhile.
    std::atomic<Lease*> lease{nullptr};
    Backoff backoff{false};
    /// Until then it expects tasks of the host's, or of one of StarPU's policies.
    double shared_until = 0;
    std::pair<std::uint64_t, int> bound_as;  // A binding and a worker.
    /// Used in turn, since a runner submits the next before it ends.
    std::array<starpu_task*, 2> runners{};
    bool has_runner = false;              // One that has yet to start.
    std::atomic<bool> is_polling{false};  // A driver has been sent that task.
  };
  /// The list only grows, so that threads can walk it without a lock.
  struct Slot {
    std::atomic<Lease*> lease{nullptr};
    std::atomic<Slot*> next{nullptr};
  };
  /// The argument of a StarPU task.
  struct Assignment;
  enum class Search { no_lease, no_task, submitted };

  /// Those for cores come first, and then the drivers.
  [[nodiscard]] int this_thread() const;
  void idle();
  void send_poll(int driver);
  [[nodiscard]] Search find_work(int thread);
  [[nodiscard]] bool serve(Lease& lease, int thread);
  [[nodiscard]] bool serve_worker(Lease& lease, int worker);
  void submit(const Assignment& assignment);
  void run(const Assignment& assignment);
  [[nodiscard]] bool starpu_has_other_tasks() const;

  std::vector<Thread> states_;
  std::vector<int> drivers_;  // By StarPU's numbers.
  Slot slots_;
  std::atomic<int> threads_{0};
  std::atomic<int> in_hook_{0};
  std::atomic<bool> binds_{false};
  unsigned context_ = 0;
  int idle_hook_ = -1;
  int progression_hook_ = -1;
};

}  // namespace poolfft::runtime
