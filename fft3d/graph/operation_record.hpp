// One operation of a graph, as the host recorded it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <poolfft/graph.hpp>

#include "fft3d/planning/blueprint.hpp"
#include "fft3d/planning/operands.hpp"
#include "runtime/execution/request.hpp"
#include "tasks/composition.hpp"

namespace poolfft::detail {

struct OperationRecord {
  enum class Kind { forward, backward, convolution, function };

  struct Array {
    runtime::Argument argument;
    Footprint footprint;
  };

  /// These check this rank's arguments, and throw Error.
  static OperationRecord transform(std::shared_ptr<Blueprint> plan, Direction direction, const Operand& from,
                                   const Operand& to, const CallOptions& options);
  static OperationRecord convolution(const std::shared_ptr<Blueprint>& plan, const Operand& from,
                                     const Operand& to, ErasedFunction function, const CallOptions& options);
  static OperationRecord of_function(const std::shared_ptr<Blueprint>& plan, bool is_output,
                                     ErasedFunction function, const std::vector<ErasedAccess>& arrays,
                                     const Combine* combine);

  /// Of all that must be the same on all ranks.
  [[nodiscard]] std::uint64_t hash() const;
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool writes_factors_of(const OperationRecord& other) const;
  /// A convolution whose spectrum cannot stay in the cache.
  [[nodiscard]] bool needs_spectrum() const;
  /// The three operations that such a convolution is, through the plan's spectrum. Collective.
  [[nodiscard]] std::vector<OperationRecord> through_spectrum() const;
  /// `agreed_flags` are those of all ranks. Throws Error.
  [[nodiscard]] tasks::Node node(std::uint32_t agreed_flags, bool on_device) const;

  Kind kind = Kind::forward;
  std::shared_ptr<Blueprint> plan;
  std::vector<Array> arrays;
  std::uint32_t flags = 0;
  Norm norm = Norm::backward;

  std::shared_ptr<const runtime::UserFunction> function;
  /// Of `multiply_by`.
  std::optional<Array> factors;
  bool is_movable = false;
  bool is_on_output = false;
  std::vector<ErasedAccess> accesses;
  int reduced_values = 0;
  Combine combine = Combine::sum;
  std::vector<int> awaited_reductions;
};

/// What a plan's call and a graph alike ask of the runtime. It points to the records and the options.
runtime::Request request_for(std::span<const OperationRecord> records, const CallOptions& options);

}  // namespace poolfft::detail
