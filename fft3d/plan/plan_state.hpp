// A plan, whatever its element type.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "fft3d/graph/graph_state.hpp"
#include "fft3d/planning/planner.hpp"
#include "runtime/recovery/backup.hpp"

namespace poolfft::detail {

/// A call that survivors can make again: transforms of some fields, or the convolution of one.
struct RepeatableOperation {
  Direction direction = Direction::forward;
  std::span<const Operand> from;
  std::span<const Operand> to;
  bool is_batch = false;
  const ErasedFunction* function = nullptr;

  [[nodiscard]] bool reads_spectrum() const { return direction == Direction::backward; }
  [[nodiscard]] bool writes_spectrum() const { return function == nullptr && !reads_spectrum(); }
};

/// A resilient call that has lost ranks.
struct BrokenCall {
  /// Among the resilient calls of its runtime.
  Index number;
  const RepeatableOperation& operation;
  const CallOptions& options;
  bool reloads;
  /// The sources unless it reloads, and then any factors.
  const runtime::Backup& backup;
};

inline Index bytes_of_element(ElementType type) {
  return type == ElementType::float32 ? 4 : type == ElementType::complex128 ? 16 : 8;
}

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
  /// Runs what `record` puts into a new graph, as one call. With `recover`, that must be `operation`.
  void execute(const std::function<void(GraphState&)>& record, const CallOptions& options,
               RepeatableOperation operation = {}, Recover recover = nullptr);

  [[nodiscard]] std::optional<UntypedRecovery> take_recovery() {
    return std::exchange(recovery_, std::nullopt);
  }

 private:
  /// The plan's graphs for arrays in one kind of memory.
  struct PlanVariant {
    GraphTable table;
    std::shared_ptr<runtime::CompiledGraph> compiled;
  };

  [[nodiscard]] Index backup_bytes() const;
  [[nodiscard]] PlanVariant make_variant(bool on_device, std::shared_ptr<codelets::Device> device = {}) const;
  [[nodiscard]] runtime::Request request_for(bool backward, const Operand& from, const Operand& to,
                                             const CallOptions& options) const;
  void run(runtime::Request request, bool backward);
  /// A call that this rank objects to counts too, so that all ranks number their calls alike.
  bool count_if_resilient(Recover recover);
  /// Null where the call needs no copies. Throws Error.
  runtime::Prologue* prepare_backup(const RepeatableOperation& operation, const CallOptions& options);
  void run_or_recover(const RepeatableOperation& operation, const CallOptions& options, Recover recover,
                      const std::function<void()>& call);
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
