#include "fft3d/recovery/recovery.hpp"

#include "fft3d/graph/multiplication.hpp"
#include "fft3d/recovery/restoring.hpp"
#include "fft3d/recovery/succession.hpp"

namespace poolfft::detail {
namespace {

Specification in_any_boxes(Specification specification) {
  PlanOptions& options = specification.options;
  options.input = options.output = std::nullopt;
  options.input_strides = options.output_strides = {};
  options.process_grid = {};
  options.decomposition = Decomposition::automatic;
  return specification;
}

/// One attempt at a broken call, on one set of survivors.
class Repetition {
 public:
  Repetition(const Blueprint& broken, const BrokenCall& call, const std::shared_ptr<RuntimeState>& survivors)
      : broken_(broken),
        call_(call),
        loss_(broken.context().communicator().loss_so_far()),
        recovery_{loss_.ranks, RuntimeAccess::wrap(survivors)} {
    recovery_.is_batch = call.operation.is_batch;
    without_host(survivors->context, [&] {
      recovery_.plan = std::make_shared<PlanState>(survivors, in_any_boxes(broken.specification));
      for (std::size_t field = 0; field < call.operation.from.size(); ++field) {
        recovery_.sources.push_back(allocate(call.operation.reads_spectrum()));
        recovery_.results.push_back(allocate(call.operation.writes_spectrum()));
      }
    });
  }

  UntypedRecovery run() && {
    for (std::size_t field = 0; field < recovery_.sources.size(); ++field) fill_source(field);
    call_.operation.function != nullptr ? convolve() : transform();
    for (std::size_t field = 0; field < recovery_.results.size(); ++field) hand_back(field);
    return std::move(recovery_);
  }

 private:
  [[nodiscard]] const Blueprint& plan() const { return *recovery_.plan->blueprint(); }

  [[nodiscard]] UntypedRecovery::Field allocate(bool is_output) const {
    return {plan().allocate(!is_output, is_output), is_output};
  }

  [[nodiscard]] Distributed distributed(const tasks::Side& side, const Memory& memory,
                                        bool is_written) const {
    return {side, runtime::Argument::of(side, plan().rank(), memory.data, is_written)};
  }

  void fill_source(std::size_t field) const {
    const auto& [memory, is_output] = recovery_.sources[field];
    const tasks::Side& side = plan().side(is_output);
    if (!call_.reloads) {
      return restore(plan(), call_.backup, field, distributed(side, memory, true), loss_.error, "the input",
                     call_.options.stream);
    }
    plan().context().communicator().together([&, data = memory.data] {
      if (const Box& box = side.boxes[plan().rank()]; !box.empty()) call_.options.reload(box, data);
    });
  }

  void transform() const {
    const auto record = [&](GraphState& graph) {
      for (std::size_t field = 0; field < recovery_.sources.size(); ++field) {
        graph.add_transform(recovery_.plan->blueprint(), call_.operation.direction,
                            {recovery_.sources[field].memory.data}, {recovery_.results[field].memory.data},
                            {call_.options.norm, false});
      }
    };
    if (recovery_.is_batch) return recovery_.plan->execute(record, {});
    recovery_.plan->execute(call_.operation.direction, {recovery_.sources[0].memory.data},
                            {recovery_.results[0].memory.data}, {call_.options.norm, false});
  }

  void convolve() const {
    ErasedFunction function = *call_.operation.function;
    Memory moved_factors;
    if (const Factors* const factors = factors_of(function)) {
      moved_factors = allocate(true).memory;
      tasks::Side side = plan().problem.output;
      side.element_bytes = bytes_of_element(factors->type);
      restore(plan(), call_.backup, call_.reloads ? 0 : 1, distributed(side, moved_factors, true),
              loss_.error, "the factors", call_.options.stream);
      function = multiplication_by({{moved_factors.data}, factors->type});
    }
    const auto record = [&](GraphState& graph) {
      graph.add_round_trips(
          recovery_.plan->blueprint(),
          {true, function, {{recovery_.sources[0].memory.data}}, {{recovery_.results[0].memory.data}}},
          {call_.options.norm});
    };
    recovery_.plan->execute(record, {});
  }

  /// Each survivor gets its own part of the result in the array that it passed.
  void hand_back(std::size_t field) const {
    const auto& [memory, is_output] = recovery_.results[field];
    const tasks::Side& before = broken_.side(is_output);
    Distributed callers{{before.shape, before.element_bytes},
                        runtime::Argument::of(before, broken_.rank(), call_.operation.to[field].data, true)};
    for (int rank = 0; rank < std::ssize(before.boxes); ++rank) {
      if (tasks::contains(loss_.ranks, rank)) continue;
      callers.side.boxes.push_back(before.boxes[rank]);
      callers.side.strides.push_back(before.strides[rank]);
    }
    copy_between(plan(), distributed(plan().side(is_output), memory, false), callers, call_.options.stream);
  }

  const Blueprint& broken_;
  const BrokenCall& call_;
  runtime::Loss loss_;
  UntypedRecovery recovery_;
};

}  // namespace

UntypedRecovery recover(const Blueprint& broken, const BrokenCall& call) {
  std::optional<UntypedRecovery> recovery;
  go_on_with_survivors(*broken.runtime, call.number, [&](const std::shared_ptr<RuntimeState>& survivors) {
    recovery.reset();
    const auto lock = survivors->context.lock_collectives();
    recovery = Repetition{broken, call, survivors}.run();
  });
  return std::move(*recovery);
}

}  // namespace poolfft::detail
