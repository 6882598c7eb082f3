// One operation of a graph, as the host recorded it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <poolfft/graph.hpp>

#include "fft3d/planning/blueprint.hpp"
#include "fft3d/planning/operands.hpp"
#include "runtime/execution/request.hpp"
#include "tasks/batch_graph.hpp"
#include "tasks/builder.hpp"
#include "tasks/composition.hpp"
#include "tasks/function_graph.hpp"

namespace poolfft::detail {

struct OperationRecord {
  enum class Kind { forward, backward, function };

  struct Array {
    runtime::Argument argument;
    Footprint footprint;

    static Array of(const tasks::Side& side, int rank, const void* data, bool is_written) {
      return {runtime::Argument::of(side, rank, data, is_written), {side, rank, data}};
    }
  };

  /// Where a function works, and on what beside its own arrays.
  struct Use {
    bool is_on_output = false;
    /// On the other side.
    std::span<const Operand> inputs{};
    std::span<const Operand> outputs{};
    Index batch_index = 0;
    const Combine* combine = nullptr;
  };

  /// These check this rank's arguments, and throw Error.
  static OperationRecord transform(std::shared_ptr<Blueprint> plan, Direction direction, const Operand& from,
                                   const Operand& to, const CallOptions& options);
  static OperationRecord of_function(const std::shared_ptr<Blueprint>& plan,
                                     const std::shared_ptr<const ErasedFunction>& function, const Use& use,
                                     const CallOptions& options);
  /// A whole batch as one operation. None unless its grids are in one process, and are interleaved, or small
  /// and evenly spaced.
  static std::optional<OperationRecord> even_batch(const std::shared_ptr<Blueprint>& plan,
                                                   Direction direction, std::span<const Operand> from,
                                                   std::span<const Operand> to, const CallOptions& options);

  /// Of all that must be the same on all ranks.
  [[nodiscard]] std::uint64_t hash() const;
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool writes_factors_of(const OperationRecord& other) const;
  /// `agreed_flags` are those of all ranks. Throws Error.
  [[nodiscard]] tasks::Node node(std::uint32_t agreed_flags, bool on_device) const;

  Kind kind = Kind::forward;
  std::shared_ptr<Blueprint> plan;
  std::vector<Array> arrays;
  std::uint32_t flags = 0;
  Norm norm = Norm::backward;
  std::optional<tasks::EvenBatch> batch;

  std::shared_ptr<const runtime::UserFunction> function;
  /// Of `multiply_by`.
  std::optional<Array> factors;
  tasks::FunctionWork work;
  std::vector<int> awaited_reductions;
};

/// What a plan's call and a graph alike ask of the runtime. It points to the records and the options.
runtime::Request request_for(std::span<const OperationRecord> records, const CallOptions& options);

}  // namespace poolfft::detail
