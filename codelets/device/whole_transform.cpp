#include "codelets/device/whole_transform.hpp"

#include <functional>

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

bool has_strides_of(const Block& block, const Block& model) {
  return std::ranges::all_of(tasks::row_major, [&](int axis) {
    return block.box.shape[axis] == 1 || block.strides[axis] == model.strides[axis];
  });
}

bool overlap(std::span<std::byte> a, std::span<std::byte> b) {
  return std::less{}(a.data(), b.data() + b.size()) && std::less{}(b.data(), a.data() + a.size());
}

/// The planes of a spectrum at wavenumbers 0 and n/2 of the real axis, as one block.
Block self_conjugate_planes(Block spectrum, const Step& step) {
  spectrum.box.shape[step.axis] = step.length % 2 == 0 ? 2 : 1;
  spectrum.strides[step.axis] *= step.length / 2;
  return spectrum;
}

/// Averages each value with the conjugate of its mirror image. That leaves what NumPy takes from these
/// planes, whereas cuFFT's result is undefined unless they are Hermitian.
void make_hermitian(const Mover& move, const Block& planes, const Block& scratch,
                    const tasks::AxisOrder& order) {
  move(planes.box, planes, scratch, {.scale = 0.5});
  // Index 0 is its own image, and the others run backwards.
  const auto parts = [](const Block& block, int axis) {
    return std::array{block.within(slice_of(block.box, axis, 0, 1)), mirrored(block, axis)};
  };
  for (const Block& half : parts(planes, order[0])) {
    if (half.box.empty()) continue;
    for (const Block& image : parts(half, order[1])) {
      move(planes.box, image, scratch, {.conjugates = true, .scale = 0.5, .adds = true});
    }
  }
  move(planes.box, scratch, planes, {});
}

class WholeTransform {
 public:
  explicit WholeTransform(const CodeletCall& call)
      : call_(call),
        operation_(call.operation),
        source_(call.source.front().within(call.region)),
        destination_(call.destination.front().within(operation_.destination_region(call.region))),
        order_(is_real(operation_) ? with_fastest(call.memory_order, leading_step(operation_).axis)
                                   : call.memory_order),
        input_(dense_block(source_.box, source_.data, order_, operation_.source_element_bytes())),
        output_(dense_block(destination_.box, destination_.data, order_,
                            operation_.destination_element_bytes())) {
    if (!choose_in_place()) choose_out_of_place();
  }

  /// Fails where there is no such plan, or no room.
  void prepare(Workspace& workspace) {
    Workspace::Sizes sizes{};
    if (copies_in_) sizes[Workspace::first_scratch] = source_.box.size() * operation_.source_element_bytes();
    if (copies_out_ && !shares_scratch()) {
      sizes[Workspace::second_scratch] = destination_.box.size() * operation_.destination_element_bytes();
    }
    if (operation_.writes_reals()) {
      sizes[Workspace::first_slot] = self_conjugate_planes(input_, leading_step(operation_)).box.size() *
                                     operation_.source_element_bytes();
    }
    workspace.require_room(sizes);
    fft_ = workspace.context().fft(fft_shape());
    sizes[Workspace::fft_work] = fft_->work_bytes();
    workspace.reserve(sizes);
    if (copies_in_) input_.data = workspace.buffer(Workspace::first_scratch);
    if (copies_out_)
      output_.data = shares_scratch() ? input_.data : workspace.buffer(Workspace::second_scratch);
  }

  void run(Workspace& workspace) const {
    const Mover move{workspace.context().backend(), call_.queue, operation_.precision};
    const bool reads_reals = operation_.reads_reals();
    const bool writes_reals = operation_.writes_reals();
    call_.outcome.has_committed = true;
    if (copies_in_) move(source_.box, source_, input_, {.from_reals = reads_reals, .to_reals = reads_reals});
    if (writes_reals) {
      const Block planes = self_conjugate_planes(input_, leading_step(operation_));
      make_hermitian(move, planes,
                     dense_block(planes.box, workspace.buffer(Workspace::first_slot), order_,
                                 operation_.source_element_bytes()),
                     order_);
    }
    fft_->run(call_.queue, input_.data, output_.data, workspace.buffer(Workspace::fft_work));
    if (copies_out_ || call_.scale != 1) {
      move(destination_.box, output_, destination_,
           {.from_reals = writes_reals, .to_reals = writes_reals, .scale = call_.scale});
    }
  }

 private:
  [[nodiscard]] bool is_usable(const Block& block, const Block& model) const {
    const bool is_aligned =
        reinterpret_cast<std::uintptr_t>(block.data) % (2 * operation_.scalar_bytes()) == 0;
    return is_aligned && has_strides_of(block, model);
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
    const bool would_overwrite_source =
        operation_.writes_reals() ||
        (!copies_out_ && overlap(span_of(source_, operation_.source_element_bytes()),
                                 span_of(destination_, operation_.destination_element_bytes())));
    copies_in_ = would_overwrite_source || !is_usable(source_, input_);
  }

  [[nodiscard]] bool shares_scratch() const { return copies_in_ && !is_real(operation_); }

  [[nodiscard]] FftShape fft_shape() const {
    FftShape shape{operation_.precision, leading_step(operation_).kind};
    for (const int axis : order_) {
      const Index length = std::ranges::find(operation_.steps, axis, &Step::axis)->length;
      if (length > 1) shape.lengths.push_back(length);
    }
    return shape;
  }

  const CodeletCall& call_;
  const Operation& operation_;
  Block source_;
  Block destination_;
  tasks::AxisOrder order_;
  Block input_;  // As the plan reads it.
  Block output_;
  bool copies_in_ = false;
  bool copies_out_ = false;
  std::shared_ptr<Fft> fft_;
};

}  // namespace

bool is_whole_transform(const Backend& backend, const Operation& operation) {
  if (!backend.abilities().plans_any_shape || operation.steps.size() != 3) return false;
  const auto is_forward = [](const Step& step) {
    return step.kind == LineKind::forward || step.kind == LineKind::real_to_complex;
  };
  const auto is_long = [](const Step& step) { return step.length > 1; };
  return std::ranges::count_if(operation.steps, is_forward) % 3 == 0 &&
         std::ranges::count_if(operation.steps, is_long) > 1 &&
         (!is_real(operation) || is_long(leading_step(operation)));
}

bool try_whole_transform(Workspace& workspace, const CodeletCall& call) {
  if (!is_whole_transform(workspace.context().backend(), call.operation) || call.source.size() != 1 ||
      call.destination.size() != 1 || has_host_memory(call.source) || has_host_memory(call.destination)) {
    return false;
  }
  WholeTransform transform{call};
  try {
    transform.prepare(workspace);
  } catch (const std::system_error&) {
    return false;
  }
  transform.run(workspace);
  return true;
}

}  // namespace poolfft::codelets::device
