#include "codelets/cpu/composite/nyquist_lines.hpp"

#include <complex>

namespace poolfft::codelets {
namespace {

template <class Scalar>
class NyquistLines final : public LineTransform {
 public:
  NyquistLines(const tasks::Step& step, std::unique_ptr<LineTransform> lines)
      : kind_(step.kind), nyquist_(step.joined_modes / 2), lines_(std::move(lines)) {}

  [[nodiscard]] Index scratch_bytes() const override { return 2 * row_bytes + lines_->scratch_bytes(); }
  [[nodiscard]] std::string description() const override { return lines_->description(); }

  void run(const Batch& batch, double scale, std::byte* scratch) const override {
    auto* const spare = reinterpret_cast<Complex*>(scratch);
    const bool is_backward = kind_ == backward || kind_ == complex_to_real;
    const BatchSide& spectrum = is_backward ? batch.source : batch.destination;
    const Segment joined = spectrum.element(nyquist_);
    thread_local std::array<std::vector<tasks::Block>, 2> blocks;
    for_each_line_range(batch, most_lines, [&](LineRange range) {
      const Sheet sheet = joined.sheet(range);
      const auto value = [&](Index line) -> Complex& {
        return *reinterpret_cast<Complex*>(sheet.data + line * sheet.line_stride);
      };
      for (Index line = 0; line < range.count && is_backward; ++line) {
        const Complex half = (kind_ == backward ? value(line) : value(line).real()) / Scalar{2};
        spare[line] = half;
        spare[row_bytes / Index{sizeof(Complex)} + line] = half;
      }
      const BatchSide widened = widen(spectrum, range, scratch, blocks[0]);
      const BatchSide physical = part_of(is_backward ? batch.destination : batch.source, range, blocks[1]);
      lines_->run({is_backward ? widened : physical, is_backward ? physical : widened, range.count, 1}, scale,
                  scratch + 2 * row_bytes);
      for (Index line = 0; line < range.count && !is_backward; ++line)
        value(line) = kind_ == forward ? value(line) + spare[line] : 2 * value(line).real();
    });
  }

 private:
  using Complex = std::complex<Scalar>;
  using enum tasks::LineKind;
  static constexpr Index most_lines = 256;
  static constexpr Index row_bytes = padded_pitch(most_lines * sizeof(Complex));

  /// Shows the elements of `segment` from `first` up to `end`, `shift` places later.
  static void show(std::vector<tasks::Block>& blocks, AxisRoles roles, const Segment& segment,
                   LineRange range, Index first, Index end, Index shift) {
    first = std::max(first, segment.first);
    end = std::min(end, segment.first + segment.count);
    if (first >= end) return;
    tasks::Block& block = blocks.emplace_back();
    block.data = segment.sheet(range).from_element(first - segment.first).data;
    block.box.start[roles.element] = first + shift;
    block.box.shape[roles.element] = end - first;
    block.box.shape[roles.line] = range.count;
    block.box.shape[roles.sheet] = 1;
    block.strides[roles.element] = segment.element_stride;
    block.strides[roles.line] = segment.line_stride;
  }

  static BatchSide part_of(const BatchSide& side, LineRange range, std::vector<tasks::Block>& blocks) {
    blocks.clear();
    side.for_each_segment(
        [&](const Segment& segment) { show(blocks, side.roles, segment, range, 0, side.length, 0); });
    return {blocks, side.roles, {}, side.length};
  }

  /// The spectrum as the plain lines see it. What the array lacks, or must not change, lies in scratch.
  BatchSide widen(const BatchSide& side, LineRange range, std::byte* scratch,
                  std::vector<tasks::Block>& blocks) const {
    if (kind_ == real_to_complex) return part_of(side, range, blocks);
    blocks.clear();
    side.for_each_segment([&](const Segment& segment) {
      show(blocks, side.roles, segment, range, 0, nyquist_, 0);
      show(blocks, side.roles, segment, range, nyquist_ + (kind_ == forward ? 0 : 1), side.length, 1);
    });
    const Segment spare{nyquist_, kind_ == backward ? 2 : 1, scratch, row_bytes, sizeof(Complex)};
    show(blocks, side.roles, spare, {0, 0, range.count}, nyquist_, nyquist_ + 2, 0);
    return {blocks, side.roles, {}, side.length + (kind_ == complex_to_real ? 0 : 1)};
  }

  tasks::LineKind kind_;
  Index nyquist_;
  std::unique_ptr<LineTransform> lines_;
};

}  // namespace

tasks::Step with_both_signs(tasks::Step step) {
  const Index modes = std::exchange(step.joined_modes, 0) + 1;
  const Index kept = modes < step.length ? modes : 0;
  if (step.kind == tasks::LineKind::forward) step.short_destination = kept;
  if (step.kind == tasks::LineKind::backward) step.short_source = kept;
  return step;
}

std::unique_ptr<LineTransform> make_nyquist_lines(tasks::Precision precision, const tasks::Step& step,
                                                  std::unique_ptr<LineTransform> lines) {
  if (precision == tasks::Precision::float32)
    return std::make_unique<NyquistLines<float>>(step, std::move(lines));
  return std::make_unique<NyquistLines<double>>(step, std::move(lines));
}

}  // namespace poolfft::codelets
