// One runtime: it sets up the resources, and owns them and the progress loop.
#pragma once

#include "runtime/execution/resources.hpp"
#include "runtime/progress_loop.hpp"

namespace poolfft::runtime {

class Context final : public Resources {
 public:
  /// The context that has lost ranks, and those of its ranks that go on.
  struct Succession {
    const Context* predecessor = nullptr;
    std::vector<int> survivors;
  };
  /// Collective.
  Context(std::unique_ptr<Communicator> communicator, ContextSettings settings, const Succession& succession);

  [[nodiscard]] ProgressLoop& loop() { return *loop_; }
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock_collectives() {
    return loop_->lock_collectives();
  }

 private:
  void start_workers();
  void agree_on_hardware();
  void start_observers(const Succession& succession);

  std::optional<ProgressLoop> loop_;
};

}  // namespace poolfft::runtime
