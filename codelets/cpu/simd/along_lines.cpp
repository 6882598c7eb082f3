// A line of length radix * rows is a matrix. One pass transforms its columns and turns it, which leaves
// `radix` transforms of length `rows` side by side. Their outputs fall in natural order.
#include <algorithm>

#include "codelets/cpu/copy.hpp"
#include "codelets/cpu/simd/gapped_rows.hpp"
#include "codelets/cpu/simd/line_stream.hpp"
#include "codelets/cpu/simd/lines.hpp"
#include "codelets/cpu/simd/pass_sequence.hpp"

namespace poolfft::codelets::simd {
namespace {

/// A single butterfly goes backward if it takes its rows in reverse, or gives them so.
std::vector<Index> butterfly_slots(int radix, bool backward) {
  std::vector<Index> slots(radix);
  for (int row = 0; row < radix; ++row) slots[row] = backward ? (radix - row) % radix : row;
  return slots;
}

class AlongLines final : public ComplexLines {
 public:
  AlongLines(const Kernels& kernels, const Radices& radices, const tasks::Step& step,
             const CpuOptions& options)
      : kernels_(kernels),
        radices_(radices),
        radix_(radices.front()),
        rest_(kernels, {radices.begin() + 1, radices.end()}, step.kind == tasks::LineKind::backward),
        in_registers_(stays_in_registers(kernels, radices)),
        twiddles_(turning_twiddles(kernels, radix_, rest_.length(), step.kind == tasks::LineKind::backward)),
        vectors_(divide_up(radix_, kernels.lanes)),
        pitch_(padded_pitch(rest_.length() * vectors_ * kernels.vector_bytes())),
        group_(std::max<Index>(1, options.l1_bytes / 4 / (length() * kernels.element_bytes))),
        stream_(group_, (rest_.passes() + 1) * length() * kernels.element_bytes, options),
        source_rows_(kernels, rest_.length(), butterfly_slots(radix_, step.kind == tasks::LineKind::backward),
                     source_gap(step), group_),
        destination_rows_(kernels, radix_,
                          in_registers_ ? butterfly_slots(radices[1], step.kind == tasks::LineKind::backward)
                                        : rest_.destination_slots(),
                          destination_gap(step), group_) {
    const Index rows = rest_.length();
    work_offsets_.resize(rows);
    for (Index row = 0; row < rows; ++row) {
      work_offsets_[rest_.source_slot(row)] = row * vectors_ * kernels.vector_bytes();
    }
    rest_.set_work_rows(work_offsets_);
  }

  [[nodiscard]] Index scratch_bytes() const override { return rest_scratch() + rest_.scratch_bytes(); }
  [[nodiscard]] std::string description() const override {
    return "simd " + kernels_.target + " along " + to_string(radices_);
  }
  [[nodiscard]] Index lines_at_once() const override { return 1; }
  [[nodiscard]] Index passes() const override { return rest_.passes() + 1; }

  [[nodiscard]] bool fetches_upcoming() const override { return true; }

  void run(const Batch& batch, double scale, std::byte* scratch) const override {
    const ElementType type{kernels_.precision};
    const auto source = batch.source.dense_segment(batch.source.length, type.bytes());
    const auto destination = batch.destination.dense_segment(batch.destination.length, type.bytes());
    const Sheet staged{scratch + group_ * pitch_, type.bytes(), pitch_};
    for_each_line_range(batch, group_, [&](LineRange lines) {
      Lookahead lookahead = stream_.after(batch, lines, source, destination, scratch + stream_table());
      if (!source) gather(type, batch.source, lines, staged);
      run_dense(source ? source->sheet(lines) : staged, destination ? destination->sheet(lines) : staged,
                lines.count, scale, scratch, lookahead);
      if (!destination) scatter(type, staged, batch.destination, lines, 1);
    });
  }

  void run_dense(const Sheet& from, const Sheet& to, Index lines, double scale, std::byte* scratch,
                 Lookahead& lookahead) const override {
    const Index group = source_rows_.takes_several(from) && destination_rows_.takes_several(to) ? group_ : 1;
    for (Index first = 0; first < lines; first += group) {
      transform(from.from_line(first), to.from_line(first), std::min(group, lines - first), scale, scratch,
                lookahead);
    }
  }

 private:
  [[nodiscard]] Index length() const { return radix_ * rest_.length(); }

  // Scratch holds the work area, the gathered lines, and then these.
  [[nodiscard]] Index source_scratch() const { return 2 * group_ * pitch_; }
  [[nodiscard]] Index destination_scratch() const { return source_scratch() + source_rows_.scratch_bytes(); }
  [[nodiscard]] Index stream_table() const {
    return destination_scratch() + destination_rows_.scratch_bytes();
  }
  [[nodiscard]] Index rest_scratch() const { return stream_table() + stream_.table_bytes(); }

  void transform(const Sheet& from, const Sheet& to, Index lines, double scale, std::byte* scratch,
                 Lookahead& lookahead) const {
    const Rows source = source_rows_.to_read(from, lines, scratch + source_scratch());
    const Rows destination = destination_rows_.to_write(to, scratch + destination_scratch());
    if (in_registers_) {
      kernels_.unrolled[rest_.length()].short_lines({source, destination, lines, twiddles_.begin(), scale},
                                                    lookahead);
    } else {
      kernels_.unrolled[radix_].turning({source, scratch, pitch_, lines, twiddles_.begin()}, lookahead);
      const Rows work{scratch, work_offsets_.data(), (vectors_ - 1) * kernels_.vector_bytes(), pitch_};
      rest_.run({.source = work,
                 .work = work,
                 .destination = destination,
                 .vectors = vectors_,
                 .repeats = lines,
                 .scale = scale,
                 .scratch = scratch + rest_scratch()},
                lookahead);
    }
    destination_rows_.finish_writing(to, lines, scratch + destination_scratch());
  }

  const Kernels& kernels_;
  Radices radices_;
  int radix_;
  PassSequence rest_;
  bool in_registers_;
  Twiddles twiddles_;
  Index vectors_;  ///< In a turned row.
  Index pitch_;
  Index group_;  ///< Lines that go through each pass together.
  LineStream stream_;
  GappedRows source_rows_;
  GappedRows destination_rows_;
  std::vector<Index> work_offsets_;
};

}  // namespace

std::unique_ptr<ComplexLines> make_along_lines(const Kernels& kernels, const tasks::Step& step,
                                               const CpuOptions& options) {
  const AlongChoice choice = radices_along(kernels, step.length);
  if (choice.radices.empty()) return nullptr;
  return std::make_unique<AlongLines>(*choice.kernels, choice.radices, step, options);
}

}  // namespace poolfft::codelets::simd
