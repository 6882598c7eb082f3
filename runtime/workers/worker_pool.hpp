// A runtime's workers, on the one StarPU that all runtimes of the process share with each other and the host.
#pragma once

#include <string>

#include "runtime/workers/helper_thread.hpp"

namespace poolfft::runtime {

/// StarPU runs from the first pool that needs threads until the last of these ends.
class WorkerPool {
 public:
  /// `starpu_policy` names one of StarPU's own, which then places the tasks.
  WorkerPool(Binding binding, std::string starpu_policy)
      : binding_(std::move(binding)), starpu_policy_(std::move(starpu_policy)) {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  [[nodiscard]] const Binding& binding() const { return binding_; }

  /// Starts or joins StarPU. Where the host uses it, or a call is in flight, it cannot gain threads: those
  /// that it has are then several workers each, and a later call of this tries again. Throws Error.
  void request_threads();
  /// Throws Error.
  void request_helper();
  /// Whether StarPU's threads would serve a call from this thread. Not in a child of fork, in one of StarPU's
  /// tasks, or while the host has paused it.
  [[nodiscard]] bool has_threads() const;
  /// Otherwise they are the host's, and stay where that has put them.
  [[nodiscard]] bool binds_threads() const;

  /// The most workers that would each have a thread, counting the caller.
  [[nodiscard]] static int most_workers();

  /// Has the helper serve the lease if it `needs_helper`, and StarPU's threads if it has several workers or
  /// `delegates` to the pool's policy.
  void attach(Lease& lease, bool needs_helper, bool delegates) const;
  /// Returns once no thread touches the lease.
  void detach(Lease& lease) const;

 private:
  class Shared;

  Binding binding_;
  std::string starpu_policy_;
  std::atomic<Shared*> shared_{nullptr};
  std::shared_ptr<HelperThread> helper_;
};

}  // namespace poolfft::runtime
