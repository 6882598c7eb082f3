// A recorded graph, and the compiled graph that all ranks make of it.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "fft3d/graph/operation_record.hpp"
#include "runtime/execution/compiled_graph.hpp"

namespace poolfft::detail {

/// Shared by a graph and its reductions.
struct Totals {
  /// For each node of the compiled graph that was submitted last.
  std::shared_ptr<std::vector<scheduler::ReducedValues>> values;
  std::weak_ptr<runtime::CompiledGraph> compiled;
};

/// A compiled graph fits all graphs with the same operations, whose arrays overlap in the same way.
struct CachedGraph {
  std::uint64_t structure = 0;
  std::vector<std::byte> relations;
  std::shared_ptr<runtime::CompiledGraph> compiled;
};
/// The most recent first.
using GraphCache = std::deque<CachedGraph>;

class GraphState {
 public:
  explicit GraphState(std::shared_ptr<RuntimeState> runtime) : runtime_(std::move(runtime)) {}

  /// In one process these throw at once. On ranks, all learn of one's mistake when the graph is prepared.
  void add_transform(const std::shared_ptr<Blueprint>& plan, Direction direction, const Operand& from,
                     const Operand& to, const CallOptions& options);
  void add_batch(const std::shared_ptr<Blueprint>& plan, Direction direction,
                 const std::vector<Operand>& from, const std::vector<Operand>& to,
                 const CallOptions& options);
  void add_round_trips(const std::shared_ptr<Blueprint>& plan, const RoundTrip& trips,
                       const CallOptions& options);
  Reduction add_function(const Domain& domain, const ErasedFunction& function, const Combine* combine);
  void await(const Reduction& reduction);
  void object(const Error& error);
  [[nodiscard]] bool has_objection() const { return objection_.has_value(); }

  [[nodiscard]] const std::shared_ptr<RuntimeState>& runtime() const { return runtime_; }

  // All of these are collective.
  void prepare();
  [[nodiscard]] std::shared_ptr<runtime::Execution> submit(std::function<bool()> may_start,
                                                           std::function<void()> on_end);
  /// Returns when it is done, with the compiled graph that ran.
  std::shared_ptr<runtime::CompiledGraph> run(GraphCache& cache, const CallOptions& options,
                                              runtime::Prologue* prologue = nullptr);
  [[nodiscard]] Statistics statistics();
  void write_dot(std::ostream& out);

 private:
  /// All that a run points to.
  struct Prepared {
    std::shared_ptr<RuntimeState> runtime;
    std::vector<OperationRecord> nodes;
    std::shared_ptr<runtime::CompiledGraph> compiled;
    std::shared_ptr<std::vector<scheduler::ReducedValues>> totals;
    std::uint64_t signature = 0;
  };

  void add(const std::shared_ptr<Blueprint>& plan, const std::function<OperationRecord()>& make);
  void add_stream(void* stream);
  void prepare(GraphCache& cache);
  [[nodiscard]] std::uint64_t agree_on_structure() const;
  [[nodiscard]] runtime::Request request(const CallOptions& options) const;

  std::shared_ptr<RuntimeState> runtime_;
  std::vector<OperationRecord> operations_;
  std::vector<int> awaited_;
  std::vector<void*> streams_;  // Each once. Functions use the last.
  std::optional<Error> objection_;
  std::shared_ptr<Totals> totals_ = std::make_shared<Totals>();
  std::shared_ptr<const Prepared> prepared_;
};

}  // namespace poolfft::detail
