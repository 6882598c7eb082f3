#include "fft3d/planning/blueprint.hpp"

#include <cmath>

#include "fft3d/planning/planner.hpp"

namespace poolfft::detail {

Blueprint::Blueprint(std::shared_ptr<RuntimeState> owner, const Specification& given,
                     const PlanChoice& chosen)
    : runtime(std::move(owner)),
      specification(given),
      choice(chosen),
      number(runtime->graphs_made++),
      problem(check_and_decompose(context().communicator().all_gather(given), chosen).problem),
      sides_coincide(problem.sides_coincide()) {}

Norm Blueprint::norm_of(const CallOptions& call) const {
  const Norm norm = call.norm.value_or(options().norm);
  if (norm < Norm::backward || norm > Norm::none)
    throw Error(ErrorKind::argument, "norm is not one of poolfft::Norm");
  return norm;
}

double Blueprint::scale_for(bool backward, Norm norm) const {
  if (norm == Norm::ortho) return 1 / std::sqrt(problem.gain());
  return norm == (backward ? Norm::backward : Norm::forward) ? 1 / problem.gain() : 1;
}

Index3 Blueprint::periods(bool is_output) const {
  Index3 lengths = side(is_output).shape;
  for (int axis = 0; axis < 3 && is_output; ++axis) {
    const std::optional<tasks::Step>& step = problem.steps[axis];
    // Twice as long, it has no negative wavenumber among these indices.
    const bool has_signs =
        step ? step->kind == tasks::LineKind::forward : specification.purpose == Purpose::redistribution;
    if (!has_signs) lengths[axis] *= 2;
  }
  return lengths;
}

tasks::Tuning Blueprint::tuning(bool on_device, bool by_messages) const {
  runtime::Context& machine = context();
  const bool is_alone = machine.ranks() == 1;
  tasks::Tuning tuning = tuning_for(options(), runtime->settings, on_device ? 1 : machine.hardware().workers,
                                    spread_of(machine.ranks(), machine.node().nodes(),
                                              machine.may_need_messages() || on_device || by_messages),
                                    // The tuner has timed arrays on the host only.
                                    on_device ? PlanChoice{} : choice);
  if (on_device) tuning.tolerance = 0;
  tuning.ranks_are_nodes = tuning.ranks_are_nodes && !on_device && !by_messages;
  tuning.on_device = on_device;
  tuning.one_task = on_device;
  if (is_alone && !machine.settings().devices.cpu && machine.devices().size() == 1) {
    // A source, a destination and the library's work area, with room to spare.
    constexpr Index arrays_on_device = 6;
    const Index limit = machine.settings().device_memory;
    const Index memory =
        std::min(limit > 0 ? limit : INT64_MAX, machine.devices()[0]->description().memory_bytes);
    tuning.one_task = on_device || problem.output.shape.product() * problem.output.element_bytes <=
                                       memory / arrays_on_device;
  }
  return tuning;
}

Memory Blueprint::allocate(bool for_input, bool for_output) const {
  // With negative strides, an array reaches before its first element.
  Index bytes_before = 0;
  Index bytes_after = 0;
  for (const tasks::Side* held :
       {for_input ? &problem.input : nullptr, for_output ? &problem.output : nullptr}) {
    if (held == nullptr) continue;
    bytes_before = std::max(bytes_before,
                            -tasks::reach_of(held->boxes[rank()].shape, held->byte_strides(rank())).lowest);
    bytes_after = std::max(bytes_after, held->extent(rank()) * held->element_bytes);
  }

  const auto lock = context().lock_collectives();
  context().check_memory(bytes_before + bytes_after, "the array");
  struct Owner {
    std::shared_ptr<RuntimeState> runtime;
    std::shared_ptr<runtime::Segment> memory;
  };
  const auto owner =
      std::make_shared<Owner>(Owner{runtime, context().allocate_array(bytes_before + bytes_after, true)});
  return {owner, owner->memory->own().data() + bytes_before};
}

}  // namespace poolfft::detail
