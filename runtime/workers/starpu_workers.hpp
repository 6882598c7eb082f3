// One run of StarPU, from starpu_init to starpu_shutdown, and our scheduling policy for it.
//
// StarPU wants tasks submitted before it schedules them, but a pool binds a task to a worker only when that
// worker is idle. So each worker has one StarPU task, its ticket, which StarPU submits again whenever it
// ends. When the worker pops, the policy claims from the pools and hands out the ticket with that claim in
// it.
#pragma once

#include <starpu.h>

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "runtime/platform/waiting.hpp"
#include "runtime/workers/worker_pool.hpp"

namespace poolfft::runtime {

class StarPuWorkers {
 public:
  using Lease = WorkerPool::Lease;

  explicit StarPuWorkers(int workers);
  StarPuWorkers(const StarPuWorkers&) = delete;
  StarPuWorkers& operator=(const StarPuWorkers&) = delete;
  ~StarPuWorkers();

  [[nodiscard]] int workers() const { return static_cast<int>(tickets_.size()); }

  [[nodiscard]] bool has_room_for(const std::string& policy, int workers);
  /// The context in which one of StarPU's policies drives the first `workers` workers. Throws Error.
  unsigned context_for(const std::string& policy, int workers);

  void attach(Lease& shift);
  void detach(Lease& shift);
  bool run_one(Lease& shift);
  void wake() { events_.notify_all(); }

 private:
  struct alignas(scheduler::cache_line_bytes) Runner {
    starpu_task* task = nullptr;
    std::atomic<bool> is_submitted{false};
    /// The shift that the worker is looking at or working for. It cannot end meanwhile.
    std::atomic<Lease*> shift{nullptr};
    scheduler::Claim claim;
    cpu_set_t affinity{};
    bool is_crowded = false;
  };
  struct Delegated {
    Lease* shift = nullptr;
    scheduler::Claim claim;
  };

  static starpu_sched_policy* policy();
  static starpu_codelet* ticket_codelet();
  static starpu_codelet* delegated_codelet();

  starpu_task* pop(int worker);
  bool claim_for(int worker, bool& any_shift);
  void redeem(int worker);
  void execute(int worker, Lease& shift, const scheduler::Claim& claim);
  void delegate_ready_tasks(int worker, Lease& shift);
  void drive_first_worker();

  std::vector<Runner> tickets_;
  std::array<std::atomic<Lease*>, 32> shifts_{};
  EventCount events_;
  std::atomic<bool> is_stopping_{false};
  /// While this is positive, idle workers go back to StarPU, which needs them for another context.
  std::atomic<int> wanted_by_starpu_{0};

  std::mutex first_worker_;  // Guards the rest.
  Lease* callers_shift_ = nullptr;
  bool caller_ran_task_ = false;
  std::map<std::pair<std::string, int>, unsigned> contexts_;
  std::uint64_t generation_;
};

}  // namespace poolfft::runtime
