#include "codelets/device/direct_transform.hpp"

#include <functional>
#include <utility>

#include "codelets/device/blocks.hpp"
#include "codelets/device/mover.hpp"

namespace poolfft::codelets::device {
namespace {

using tasks::Block;
using tasks::LineKind;
using tasks::Operation;
using tasks::Step;

/// The step whose kind names the whole operation: the real one, if there is one.
const Step& leading_step(const Operation& operation) {
  return operation.writes_reals() ? operation.steps.back() : operation.steps.front();
}

bool is_real(const Operation& operation) { return operation.reads_reals() || operation.writes_reals(); }

bool overlap(std::span<std::byte> a, std::span<std::byte> b) {
  return std::less{}(a.data(), b.data() + b.size()) && std::less{}(b.data(), a.data() + a.size());
}

/// The planes of a spectrum at wavenumbers 0 and n/2 of the real axis, as one block.
Block self_conjugate_planes(Block spectrum, const Step& step) {
  spectrum.box.shape[step.axis] = step.length % 2 == 0 ? 2 : 1;
  spectrum.strides[step.axis] *= step.length / 2;
  return spectrum;
}

/// Averages each value with the conjugate of its mirror image along `axes`. That leaves what NumPy takes from
/// these planes, whereas cuFFT's result is undefined unless they are Hermitian.
void make_hermitian(const Mover& move, const Block& planes, const Block& scratch, std::span<const int> axes) {
  if (axes.empty()) return move(planes.box, planes, planes, {.from_reals = true});
  std::vector images{planes};
  // Index 0 is its own image, and the others run backwards.
  for (const int axis : axes) {
    for (const Block& image : std::exchange(images, {})) {
      images.push_back(image.within(slice_of(image.box, axis, 0, 1)));
      if (image.box.shape[axis] > 1) images.push_back(mirrored(image, axis));
    }
  }
  move(planes.box, planes, scratch, {.scale = 0.5});
  for (const Block& image : images)
    move(planes.box, image, scratch, {.conjugates = true, .scale = 0.5, .adds = true});
  move(planes.box, scratch, planes, {});
}

/// Lines along the slowest axis stay as they lie, so that gathering them copies whole rows.
bool interleaves(const CodeletCall& call) {
  const Operation& operation = call.operation;
  return operation.steps.size() == 1 && !is_real(operation) && operation.transforms(call.memory_order[0]);
}

/// Of the dense arrays that the plan reads and writes.
tasks::AxisOrder plan_order(const CodeletCall& call) {
  tasks::AxisOrder order = call.memory_order;
  if (interleaves(call)) return order;
  for (const int axis : call.memory_order) {
    if (call.operation.transforms(axis)) order = with_fastest(order, axis);
  }
  return is_real(call.operation) ? with_fastest(order, leading_step(call.operation).axis) : order;
}

class DirectTransform {
 public:
  explicit DirectTransform(const CodeletCall& call)
      : call_(call),
        operation_(call.operation),
        order_(plan_order(call)),
        source_(call.source.front().within(call.region)),
        destination_(call.destination.front().within(operation_.destination_region(call.region))),
        input_(dense_block(call.region, source_.data, order_, operation_.source_element_bytes())),
        output_(dense_block(operation_.destination_region(call.region), destination_.data, order_,
                            operation_.destination_element_bytes())) {
    if (!choose_in_place()) choose_out_of_place();
  }

  /// Fails where there is no such plan, or no room.
  void prepare(Workspace& workspace) {
    Workspace::Sizes sizes{};
    if (copies_in_) sizes[Workspace::first_scratch] = input_.box.size() * operation_.source_element_bytes();
    if (copies_out_ && !shares_scratch()) {
      sizes[Workspace::second_scratch] = output_.box.size() * operation_.destination_element_bytes();
    }
    if (operation_.writes_reals()) {
      sizes[Workspace::third_scratch] = self_conjugate_planes(input_, leading_step(operation_)).box.size() *
                                        operation_.source_element_bytes();
    }
    plan_and_reserve(workspace, sizes);
    if (copies_in_) input_.data = workspace.buffer(Workspace::first_scratch);
    if (copies_out_)
      output_.data = shares_scratch() ? input_.data : workspace.buffer(Workspace::second_scratch);
  }

  /// A gather from other GPUs, or a scatter to them, leaves this one's memory idle. So they get queues of
  /// their own and a slot, as a chunk from the host does. False where that does not apply, or has no room.
  bool try_to_overlap(Workspace& workspace) {
    if (call_.last_queue == nullptr || call_.source.size() + call_.destination.size() == 2 || !copies_out_ ||
        !shares_scratch())
      return false;
    Workspace::Sizes sizes{};
    std::fill_n(&sizes[Workspace::first_slot], Workspace::slots,
                input_.box.size() * operation_.source_element_bytes());
    try {
      plan_and_reserve(workspace, sizes);
    } catch (const std::system_error&) {
      return false;
    }
    const int slot = std::exchange(workspace.next_slot, (workspace.next_slot + 1) % Workspace::slots);
    const auto& [gathered, computed, scattered] = workspace.events(slot);
    input_.data = output_.data = workspace.buffer(Workspace::first_slot + slot);
    Backend& backend = workspace.context().backend();
    const Mover gather{backend, backend.queue(Lane::upload), operation_.precision};
    const Mover scatter{backend, backend.queue(Lane::download), operation_.precision};

    scattered->hold(gather.queue);
    for (const Block& from : call_.source) gather(input_.box, from, input_, {});
    gathered->record(gather.queue);
    gathered->hold(call_.queue);
    fft_->run(call_.queue, input_.data, output_.data, workspace.buffer(Workspace::fft_work));
    computed->record(call_.queue);
    computed->hold(scatter.queue);
    call_.outcome.has_committed = true;
    for (const Block& to : call_.destination) scatter(output_.box, output_, to, {.scale = call_.scale});
    scattered->record(scatter.queue);
    *call_.last_queue = scatter.queue;
    return true;
  }

  void run(Workspace& workspace) const {
    const Mover move{workspace.context().backend(), call_.queue, operation_.precision};
    const bool reads_reals = operation_.reads_reals();
    const bool writes_reals = operation_.writes_reals();
    call_.outcome.has_committed = true;
    // The scale rides in a copy where there is one.
    const double early_scale = copies_in_ && !copies_out_ ? call_.scale : 1;
    for (const Block& from : call_.source.first(copies_in_ ? call_.source.size() : 0))
      move(input_.box, from, input_,
           {.from_reals = reads_reals, .to_reals = reads_reals, .scale = early_scale});
    if (writes_reals) {
      const Block planes = self_conjugate_planes(input_, leading_step(operation_));
      make_hermitian(move, planes,
                     dense_block(planes.box, workspace.buffer(Workspace::third_scratch), order_,
                                 operation_.source_element_bytes()),
                     std::span{order_}.last(operation_.steps.size()).first(operation_.steps.size() - 1));
    }
    fft_->run(call_.queue, input_.data, output_.data, workspace.buffer(Workspace::fft_work));
    if (!copies_out_ && call_.scale == early_scale) return;
    for (const Block& to : call_.destination)
      move(output_.box, output_, to,
           {.from_reals = writes_reals, .to_reals = writes_reals, .scale = call_.scale});
  }

 private:
  /// The room is checked first, since planning takes long.
  void plan_and_reserve(Workspace& workspace, Workspace::Sizes sizes) {
    workspace.require_room(sizes);
    fft_ = workspace.context().fft(fft_shape());
    sizes[Workspace::fft_work] = fft_->work_bytes();
    workspace.reserve(sizes);
  }

  [[nodiscard]] bool is_usable(const Block& block, const Block& model) const {
    const bool is_aligned =
        reinterpret_cast<std::uintptr_t>(block.data) % (2 * operation_.scalar_bytes()) == 0;
    return is_aligned && block.box == model.box && has_strides_of(block, model);
  }

  bool choose_in_place() {
    if (source_.data != destination_.data) return false;
    Block input = input_;
    Block output = output_;
    if (is_real(operation_)) {
      // Rows of reals are padded to those of the spectrum.
      Block& reals = operation_.reads_reals() ? input : output;
      reals.strides = (operation_.reads_reals() ? output : input).strides;
      reals.strides[order_[2]] = operation_.scalar_bytes();
    }
    if (!is_usable(source_, input) || !is_usable(destination_, output)) return false;
    input_ = input;
    output_ = output;
    return true;
  }

  void choose_out_of_place() {
    copies_out_ = !is_usable(destination_, output_);
    copies_in_ = operation_.writes_reals() || !is_usable(source_, input_) ||
                 (!copies_out_ && overlap(span_of(source_, operation_.source_element_bytes()),
                                          span_of(destination_, operation_.destination_element_bytes())));
  }

  [[nodiscard]] bool shares_scratch() const { return copies_in_ && !is_real(operation_); }

  [[nodiscard]] FftShape fft_shape() const {
    FftShape shape{operation_.precision, leading_step(operation_).kind};
    for (const int axis : order_) {
      const auto step = std::ranges::find(operation_.steps, axis, &Step::axis);
      if (step == operation_.steps.end()) {
        shape.batch *= call_.region.shape[axis];
      } else if (step->length > 1) {
        shape.lengths.push_back(step->length);
      }
    }
    shape.is_interleaved = interleaves(call_) && shape.batch > 1;
    return shape;
  }

  const CodeletCall& call_;
  const Operation& operation_;
  tasks::AxisOrder order_;
  Block source_;  // The first block, which the plan can use only if it is the whole.
  Block destination_;
  Block input_;  // As the plan reads it.
  Block output_;
  bool copies_in_ = false;
  bool copies_out_ = false;
  std::shared_ptr<Fft> fft_;
};

}  // namespace

bool has_direct_form(const Backend& backend, const Operation& operation) {
  const auto is_forward = [](const Step& step) {
    return step.kind == LineKind::forward || step.kind == LineKind::real_to_complex;
  };
  const auto is_plain = [&](const Step& step) {
    return !is_trigonometric(step.kind) && !step.is_shortened() &&
           is_forward(step) == is_forward(operation.steps.front());
  };
  const auto is_long = [](const Step& step) { return step.length > 1; };
  return backend.abilities().plans_any_shape && std::ranges::all_of(operation.steps, is_plain) &&
         std::ranges::any_of(operation.steps, is_long) &&
         (!is_real(operation) || is_long(leading_step(operation)));
}

bool try_direct_transform(Workspace& workspace, const CodeletCall& call) {
  if (!has_direct_form(workspace.context().backend(), call.operation) || has_host_memory(call.source) ||
      has_host_memory(call.destination)) {
    return false;
  }
  DirectTransform transform{call};
  if (transform.try_to_overlap(workspace)) return true;
  try {
    transform.prepare(workspace);
  } catch (const std::system_error&) {
    return false;
  }
  transform.run(workspace);
  return true;
}

}  // namespace poolfft::codelets::device
