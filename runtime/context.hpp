// One runtime: it sets up the resources, and owns them and the progress loop.
#pragma once

#include "runtime/execution/resources.hpp"
#include "runtime/progress_loop.hpp"

namespace poolfft::runtime {

class Context final : public Resources {
 public:
  /// Collective. `predecessor` is the context that has lost ranks, where these are its survivors.
  Context(std::unique_ptr<Communicator> communicator, ContextSettings settings, const Context* predecessor);

  [[nodiscard]] ProgressLoop& loop() { return *loop_; }
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock_collectives() {
    return loop_->lock_collectives();
  }

 private:
  void start_workers();
  void agree_on_hardware();
  void start_observers(const Context* predecessor);

  std::optional<ProgressLoop> loop_;
};

}  // namespace poolfft::runtime
