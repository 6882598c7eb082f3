// A plan, whatever its element type.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "fft3d/graph/graph_state.hpp"
#include "fft3d/planning/planner.hpp"
#include "runtime/recovery/backup.hpp"

namespace poolfft::detail {

/// A resilient call that has lost ranks.
struct BrokenCall {
  const runtime::Loss& loss;
  const runtime::Backup& backup;
  bool backward;
  runtime::Argument destination;
  const CallOptions& options;
};

using Recover = UntypedRecovery (*)(const Blueprint& broken, const BrokenCall& call);

class PlanState {
 public:
  /// Collective.
  PlanState(std::shared_ptr<RuntimeState> runtime, const Specification& specification,
            const PlanChoice& choice = {});

  [[nodiscard]] const std::shared_ptr<Blueprint>& blueprint() const { return blueprint_; }
  [[nodiscard]] runtime::Context& context() const { return blueprint_->context(); }
  [[nodiscard]] int rank() const { return context().rank(); }
  [[nodiscard]] const tasks::Problem& problem() const { return blueprint_->problem; }
  [[nodiscard]] Index workspace_bytes() const;
  /// The one that ran last.
  [[nodiscard]] const runtime::CompiledGraph& compiled() const { return *last_graph_; }
  /// As the caller gave them, where it did: the problem has all empty boxes at the origin.
  [[nodiscard]] Boxes boxes() const;

  /// Without `recover`, a loss is an error even for a resilient plan.
  void execute(Direction direction, const Operand& from, const Operand& to, const CallOptions& options,
               Recover recover = nullptr);
  /// See `DirectPlan`.
  [[nodiscard]] bool execute_directly(Direction direction, void* from, void* to, Norm norm,
                                      bool overwrite) const;
  /// Runs what `record` puts into a new graph, as one call.
  void execute(const std::function<void(GraphState&)>& record, const CallOptions& options);

  [[nodiscard]] std::optional<UntypedRecovery> take_recovery() {
    return std::exchange(recovery_, std::nullopt);
  }

 private:
  /// The plan's graphs for arrays in one kind of memory.
  struct PlanVariant {
    GraphTable table;
    std::shared_ptr<runtime::CompiledGraph> compiled;
  };

  [[nodiscard]] PlanVariant make_variant(bool on_device, std::shared_ptr<codelets::Device> device = {}) const;
  [[nodiscard]] runtime::Request request_for(bool backward, const Operand& from, const Operand& to,
                                             const CallOptions& options) const;
  void run(runtime::Request request, bool backward);
  /// False, with nothing done, unless the grid is so small that the pool would cost more than it gains.
  [[nodiscard]] bool run_without_pool(bool backward, const Operand& from, const Operand& to,
                                      const CallOptions& options);

  std::shared_ptr<Blueprint> blueprint_;
  std::optional<runtime::Backup> backup_;
  std::optional<PlanVariant> on_host_;
  std::optional<PlanVariant> on_device_;  // Made by the first call that needs it.
  /// Where the last call's arrays lay, which the next one tries first. The same on all ranks.
  bool was_on_device_ = false;
  /// The first call takes the pool, which starts the workers and learns their pace.
  bool has_run_ = false;
  GraphCache batches_;
  std::shared_ptr<runtime::CompiledGraph> last_graph_;
  std::optional<UntypedRecovery> recovery_;
  std::atomic<bool> is_running_{false};
};

}  // namespace poolfft::detail
