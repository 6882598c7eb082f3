#include "codelets/device/line_passes.hpp"

#include "codelets/device/blocks.hpp"

namespace poolfft::codelets::device {
namespace {

using tasks::Block;
using tasks::LineKind;
using tasks::Step;

/// Calls `visit(index of the step, batch)`.
template <class Visit>
void for_each_batch(const Backend& backend, const tasks::Operation& operation, Index3 shape, Visit visit) {
  for (std::size_t index = 0; index < operation.steps.size(); ++index) {
    const Step& step = operation.steps[index];
    const Index lines = shape.product() / shape[step.axis];
    visit(index, step.length > 1 ? backend.batch_for(step.length, lines) : lines);
    shape[step.axis] = step.destination_length();
  }
}

/// A backward transform is the conjugate of the forward transform of the conjugate.
bool works_on_conjugates(const Step& step) {
  return step.kind == LineKind::backward || step.kind == LineKind::complex_to_real;
}

/// Makes whole spectra of real lines from their first halves, and leaves out the imaginary parts that must be
/// 0.
void gather_hermitian(const Mover& move, const Block& from, const Block& lines, int axis, bool conjugates) {
  const Index length = lines.box.shape[axis];
  move(slice_of(lines.box, axis, 0, 1), from, lines, {.from_reals = true});
  if (length % 2 == 0) move(slice_of(lines.box, axis, length / 2, 1), from, lines, {.from_reals = true});
  const Box paired = slice_of(lines.box, axis, 1, (length - 1) / 2);
  move(paired, from, lines, {.conjugates = conjugates});
  move(paired, from, mirrored(lines, axis), {.conjugates = !conjugates});
}

}  // namespace

Workspace::Sizes LinePasses::scratch_sizes(const Backend& backend, const tasks::Operation& operation,
                                           const Index3& shape) {
  Workspace::Sizes sizes{};
  for_each_batch(backend, operation, shape, [&](std::size_t index, Index batch) {
    Index& bytes = sizes[Workspace::first_scratch + index % 2];
    bytes = std::max(bytes, batch * operation.steps[index].length * 2 * operation.scalar_bytes());
  });
  return sizes;
}

LinePasses::LinePasses(Workspace& workspace, const CodeletCall& call, const Index3& shape)
    : workspace_(workspace),
      call_(call),
      move_{workspace.context().backend(), call.queue, call.operation.precision} {
  for_each_batch(move_.backend, call.operation, shape, [&](std::size_t index, Index batch) {
    const Index length = call.operation.steps[index].length;
    if (length > 1)
      ffts_[index] = workspace.context().fft({move_.precision, LineKind::forward, {length}, batch});
  });
}

Index LinePasses::fft_work_bytes() const {
  Index bytes = 0;
  for (const auto& fft : ffts_) {
    if (fft != nullptr) bytes = std::max(bytes, fft->work_bytes());
  }
  return bytes;
}

void LinePasses::run(const Box& chunk, tasks::View source, tasks::View destination) const {
  const tasks::Operation& operation = call_.operation;
  Box box = chunk;
  Block transformed;
  bool holds_reals = operation.reads_reals();
  bool holds_conjugates = false;
  for (std::size_t index = 0; index < operation.steps.size(); ++index) {
    const Step& step = operation.steps[index];
    box.shape[step.axis] = step.length;
    const Block lines =
        dense_block(box, workspace_.buffer(Workspace::first_scratch + index % 2),
                    with_fastest(call_.memory_order, step.axis), 2 * operation.scalar_bytes());
    const bool conjugates = holds_conjugates != works_on_conjugates(step);
    for (const Block& from : source) {
      if (step.kind == LineKind::complex_to_real) {
        gather_hermitian(move_, from, lines, step.axis, conjugates);
      } else {
        move_(box, from, lines, {.from_reals = holds_reals, .conjugates = conjugates});
      }
    }
    if (ffts_[index] != nullptr) {
      ffts_[index]->run(call_.queue, lines.data, lines.data, workspace_.buffer(Workspace::fft_work));
    }
    box.shape[step.axis] = step.destination_length();
    transformed = lines.within(box);
    source = {&transformed, 1};
    holds_reals = false;
    holds_conjugates = works_on_conjugates(step);
  }

  const Conversion conversion{.from_reals = operation.writes_reals(),
                              .to_reals = operation.writes_reals(),
                              .conjugates = holds_conjugates,
                              .scale = call_.scale};
  for (const Block& from : source) {
    for (const Block& to : destination) move_(box, from, to, conversion);
  }
}

}  // namespace poolfft::codelets::device
