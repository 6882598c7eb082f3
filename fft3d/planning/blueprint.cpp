#include "fft3d/planning/blueprint.hpp"

#include <cmath>

#include "fft3d/planning/packed_spectrum.hpp"
#include "fft3d/planning/planner.hpp"
#include "tasks/packing.hpp"

namespace poolfft::detail {
namespace {

/// The bytes before an array's first element, which negative strides reach, and those from there on.
std::pair<Index, Index> room_for(const Blueprint& plan, bool for_input, bool for_output) {
  const int rank = plan.rank();
  Index before = 0;
  Index after = 0;
  for (const bool is_output : {false, true}) {
    if (!(is_output ? for_output : for_input)) continue;
    const tasks::Side& held = plan.side(is_output);
    before = std::max(before, -tasks::reach_of(held.boxes[rank].shape, held.byte_strides(rank)).lowest);
    after = std::max(after, held.extent(rank) * held.element_bytes);
  }
  return {before, after};
}

}  // namespace

Blueprint::Blueprint(std::shared_ptr<RuntimeState> owner, const Specification& given,
                     const PlanChoice& chosen)
    : runtime(std::move(owner)),
      specification(given),
      choice(chosen),
      number(runtime->graphs_made++),
      problem(check_and_decompose(context().communicator().all_gather(given), chosen, true).problem) {
  if (given.is_packed()) pack_spectrum(problem, given.options, context().communicator());
  // The host's list may go now.
  if (given.options.mode_list) specification.options.mode_list = ModeList{problem.packing->wavenumbers};
  sides_coincide = problem.sides_coincide();
}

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
  by_messages = by_messages || is_resilient();
  if (on_device) return tuning_on_devices(options(), runtime->settings, machine.ranks());
  tasks::Tuning tuning = tuning_for(
      options(), runtime->settings, machine.hardware().workers,
      spread_of(machine.ranks(), machine.node().nodes(), machine.may_need_messages() || by_messages), choice);
  tuning.ranks_are_nodes = tuning.ranks_are_nodes && !by_messages;
  if (machine.ranks() == 1 && !machine.settings().devices.cpu && machine.devices().size() == 1) {
    // A source, a destination and the library's work area, with room to spare.
    constexpr Index arrays_on_device = 6;
    const Index limit = machine.settings().device_memory;
    const Index memory =
        std::min(limit > 0 ? limit : INT64_MAX, machine.devices()[0]->description().memory_bytes);
    tuning.one_task =
        problem.output.shape.product() * problem.output.element_bytes <= memory / arrays_on_device;
  }
  return tuning;
}

Memory Blueprint::allocate(bool for_input, bool for_output, std::optional<Index> count) const {
  const auto [bytes_before, bytes_after] = room_for(*this, for_input, for_output);
  const auto lock = context().lock_collectives();
  Index bytes = bytes_before + bytes_after;
  if (count) {
    context().communicator().together([&] {
      if (*count < 0 || __builtin_mul_overflow(bytes, *count, &bytes))
        throw Error(ErrorKind::argument, "a batch cannot have " + std::to_string(*count) + " fields");
    });
  }
  context().check_memory(bytes, "the array");
  struct Owner {
    std::shared_ptr<RuntimeState> runtime;
    std::shared_ptr<runtime::Segment> memory;
  };
  const auto owner =
      std::make_shared<Owner>(Owner{runtime, context().allocate_array(bytes, true, is_resilient())});
  return {owner, owner->memory->own().data() + bytes_before};
}

const Blueprint::Wavenumbers& Blueprint::wavenumbers(bool is_output) {
  Wavenumbers& tables = wavenumbers_[is_output ? 1 : 0];
  std::call_once(has_wavenumbers_[is_output ? 1 : 0], [&] {
    const Index3 lengths = periods(is_output);
    for (int axis = 0; axis < 3; ++axis) {
      if (is_output && problem.packing) {
        for (const Index3& mode : problem.packing->wavenumbers)
          tables[axis].push_back(static_cast<double>(mode[axis]));
        continue;
      }
      for (Index index = 0; index < side(is_output).shape[axis]; ++index)
        tables[axis].push_back(static_cast<double>(wavenumber(index, lengths[axis])));
    }
  });
  return tables;
}

}  // namespace poolfft::detail
