#include "codelets/device/line_passes.hpp"

#include "codelets/device/blocks.hpp"
#include "codelets/device/extension.hpp"

namespace poolfft::codelets::device {
namespace {

using tasks::Block;
using tasks::LineKind;
using tasks::Step;

Index fft_length(const Step& step) {
  return is_trigonometric(step.kind) ? Extension{step}.period() : step.length;
}

/// The back end transforms it in place, in rows as long as their spectra.
bool stays_real(const Backend& backend, const Step& step) {
  return backend.abilities().plans_any_shape && step.length > 1 && tasks::changes_type(step.kind);
}

/// The complex values that a line takes in scratch.
Index scratch_length(const Backend& backend, const Step& step) {
  return stays_real(backend, step) ? step.length / 2 + 1 : fft_length(step);
}

Block as_reals(Block lines, const Step& step) {
  lines.box.shape[step.axis] = step.length;
  lines.strides[step.axis] /= 2;
  return lines;
}

/// Calls `visit(index of the step, batch)`.
template <class Visit>
void for_each_batch(const Backend& backend, const tasks::Operation& operation, Index3 shape, Visit visit) {
  for (std::size_t index = 0; index < operation.steps.size(); ++index) {
    const Step& step = operation.steps[index];
    const Index lines = shape.product() / shape[step.axis];
    visit(index, fft_length(step) > 1 ? backend.batch_for(fft_length(step), lines) : lines);
    shape[step.axis] = step.destination_length();
  }
}

/// A backward transform is the conjugate of the forward transform of the conjugate.
bool works_on_conjugates(const Backend& backend, const Step& step) {
  return step.kind == LineKind::backward ||
         (step.kind == LineKind::complex_to_real && !stays_real(backend, step));
}

/// Copies the first halves of real lines' spectra, but not the imaginary parts that must be 0. Returns the
/// box of the values that have a mirror image.
Box gather_half_spectra(const Mover& move, const Step& step, const Block& from, const Block& lines,
                        bool conjugates) {
  move(slice_of(lines.box, step.axis, 0, 1), from, lines, {.from_reals = true});
  if (step.length % 2 == 0)
    move(slice_of(lines.box, step.axis, step.length / 2, 1), from, lines, {.from_reals = true});
  const Box paired = slice_of(lines.box, step.axis, 1, (step.length - 1) / 2);
  move(paired, from, lines, {.conjugates = conjugates});
  return paired;
}

/// The lowest `count` wavenumbers of complex lines, in the order of a shortened spectrum.
std::array<Block, 2> lowest_wavenumbers(const Block& lines, int axis, Index count) {
  const Index positive = (count + 1) / 2;
  return {resampled(lines, axis, 0, positive, 0, 1),
          resampled(lines, axis, positive, count / 2, lines.box.shape[axis] - count / 2, 1)};
}

void gather(const Mover& move, const Step& step, const Block& from, const Block& lines,
            const Conversion& conversion) {
  if (is_trigonometric(step.kind)) {
    Extension{step}.gather(move, from, lines, conversion);
  } else if (step.kind == LineKind::complex_to_real) {
    const Box paired = gather_half_spectra(move, step, from, lines, conversion.conjugates);
    if (!stays_real(move.backend, step))
      move(paired, from, mirrored(lines, step.axis), {.conjugates = !conversion.conjugates});
  } else if (stays_real(move.backend, step)) {
    move(from.box, from, as_reals(lines, step), {.from_reals = true, .to_reals = true});
  } else if (step.kind == LineKind::backward && step.short_source > 0) {
    for (const Block& part : lowest_wavenumbers(lines, step.axis, step.short_source))
      move(part.box, from, part, conversion);
  } else {
    move(lines.box, from, lines, conversion);
  }
}

/// Shows at index m / 2 what whole lines hold for the wavenumber -m / 2, where a step joins m modes.
Block negative_nyquist(const Block& lines, const Step& step) {
  return resampled(lines, step.axis, step.joined_modes / 2, 1, step.length - step.joined_modes / 2, 1);
}

/// Gives each sign of the highest wavenumber half of what `gather` has copied.
void split_nyquist(const Mover& move, const Step& step, const Block& from, const Block& lines,
                   Conversion conversion) {
  const Box nyquist = slice_of(lines.box, step.axis, step.joined_modes / 2, 1);
  conversion.scale = 0.5;
  conversion.from_reals = step.kind == LineKind::complex_to_real;
  move(nyquist, from, lines, conversion);
  if (!stays_real(move.backend, step)) move(nyquist, from, negative_nyquist(lines, step), conversion);
}

void join_nyquist(const Mover& move, const Step& step, const Block& lines) {
  const Box nyquist = slice_of(lines.box, step.axis, step.joined_modes / 2, 1);
  if (step.kind == LineKind::real_to_complex) move(nyquist, lines, lines, {.from_reals = true, .scale = 2});
  if (step.kind == LineKind::forward) move(nyquist, lines, negative_nyquist(lines, step), {.adds = true});
}

/// Where transformed lines hold a step's result. The second block may be empty.
std::array<Block, 2> result_in(const Block& lines, const Step& step) {
  if (is_trigonometric(step.kind)) return {Extension{step}.result_in(lines)};
  if (step.kind == LineKind::forward && step.short_destination > 0)
    return lowest_wavenumbers(lines, step.axis, step.short_destination);
  return {resampled(lines, step.axis, 0, step.destination_length(), 0, 1)};
}

}  // namespace

Index LinePasses::expansion(const tasks::Operation& operation) {
  Index most = 1;
  for (const Step& step : operation.steps) most = std::max(most, fft_length(step) / step.source_length());
  return most;
}

Workspace::Sizes LinePasses::scratch_sizes(const Backend& backend, const tasks::Operation& operation,
                                           const Index3& shape) {
  Workspace::Sizes sizes{};
  for_each_batch(backend, operation, shape, [&](std::size_t index, Index batch) {
    Index& bytes = sizes[Workspace::first_scratch + index % 2];
    bytes = std::max(bytes,
                     batch * scratch_length(backend, operation.steps[index]) * 2 * operation.scalar_bytes());
  });
  return sizes;
}

LinePasses::LinePasses(Workspace& workspace, const CodeletCall& call, const Index3& shape)
    : workspace_(workspace),
      call_(call),
      move_{workspace.context().backend(), call.queue, call.operation.precision} {
  for_each_batch(move_.backend, call.operation, shape, [&](std::size_t index, Index batch) {
    const Step& step = call.operation.steps[index];
    const LineKind kind = stays_real(move_.backend, step) ? step.kind : LineKind::forward;
    if (fft_length(step) > 1)
      ffts_[index] = workspace.context().fft({move_.precision, kind, {fft_length(step)}, batch});
    batches_[index] = batch;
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
  std::array<Block, 2> transformed;
  bool holds_reals = operation.reads_reals();
  bool holds_conjugates = false;
  for (std::size_t index = 0; index < operation.steps.size(); ++index) {
    const Step& step = operation.steps[index];
    box.shape[step.axis] = scratch_length(move_.backend, step);
    const Block lines =
        dense_block(box, workspace_.buffer(Workspace::first_scratch + index % 2),
                    with_fastest(call_.memory_order, step.axis), 2 * operation.scalar_bytes());
    // The plan's spare lines are cleared too, since cuFFT may combine the lines of a batch.
    const Index value_bytes = 2 * operation.scalar_bytes();
    const Index filled = is_trigonometric(step.kind) || step.short_source > 0 ? 0 : box.size();
    if (const Index rest = batches_[index] * box.shape[step.axis] - filled; rest > 0)
      move_.backend.clear(call_.queue, lines.data + filled * value_bytes, rest * value_bytes);
    for (const Block& from : source) {
      const Conversion conversion{.from_reals = holds_reals,
                                  .conjugates = holds_conjugates != works_on_conjugates(move_.backend, step)};
      gather(move_, step, from, lines, conversion);
      if (step.joined_modes > 0 &&
          (step.kind == LineKind::backward || step.kind == LineKind::complex_to_real))
        split_nyquist(move_, step, from, lines, conversion);
    }
    if (ffts_[index] != nullptr) {
      ffts_[index]->run(call_.queue, lines.data, lines.data, workspace_.buffer(Workspace::fft_work));
    }
    if (step.joined_modes > 0) join_nyquist(move_, step, lines);
    box.shape[step.axis] = step.destination_length();
    const bool gives_reals = step.kind == LineKind::complex_to_real && stays_real(move_.backend, step);
    transformed = result_in(gives_reals ? as_reals(lines, step) : lines, step);
    source = transformed;
    holds_reals = operation.on_reals;
    holds_conjugates = works_on_conjugates(move_.backend, step);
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
