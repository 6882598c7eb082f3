// The workers of the process: one StarPU that all runtimes share, under a policy that pulls from their pools.
#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "runtime/platform/binding.hpp"
#include "scheduler/pool/dispatcher.hpp"

namespace poolfft::runtime {

/// A call in progress, as the workers see it.
class TaskSource {
 public:
  virtual ~TaskSource() = default;
  [[nodiscard]] virtual std::optional<scheduler::Claim> claim(int worker) = 0;
  /// True if other tasks became ready.
  virtual bool execute(int worker, const scheduler::Claim& claim) noexcept = 0;
};

class StarPuWorkers;

/// A runtime's share of the workers. StarPU runs for as long as one exists.
class WorkerPool {
 public:
  /// `starpu_policy` names one of StarPU's own, which then places the tasks that jobs hand out. Throws Error.
  WorkerPool(Binding binding, std::string starpu_policy);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  [[nodiscard]] const Binding& binding() const { return binding_; }

  /// For its lifetime the workers serve a job, and the calling thread is worker 0.
  class Lease {
   public:
    /// With `alone`, the other workers are left asleep, and StarPU sees none of the tasks. With
    /// `outlasts_call`, the host's code runs while it lives.
    Lease(const WorkerPool& workers, TaskSource& job, bool alone, bool outlasts_call);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    /// Returns once no worker touches the job.
    ~Lease();

    /// Runs a task on the calling thread. False if there was none for it.
    bool run_one();
    /// Tells sleeping workers to look for tasks.
    void wake_workers() const;

   private:
    friend class StarPuWorkers;
    TaskSource& job_;
    const Binding& binding_;
    bool alone_;
    bool skips_starpu_;
    bool outlasts_call_;
    StarPuWorkers& crew_;
    std::optional<unsigned> context_;  // StarPU's, where one of its policies is in charge.
    std::atomic<int> delegated_{0};    // Tasks that such a policy holds.
  };

 private:
  Binding binding_;
  std::string starpu_policy_;
};

}  // namespace poolfft::runtime
