// Real lines with one in each lane. They become a tile of complex lines: of half the length where that is
// whole, and else with zeros for imaginary parts.
#include <algorithm>

#include "codelets/cpu/simd/line_stream.hpp"
#include "codelets/cpu/simd/lines.hpp"
#include "codelets/cpu/simd/regular_lines.hpp"
#include "codelets/cpu/simd/tiles.hpp"
#include "codelets/cpu/simd/twiddles.hpp"

namespace poolfft::codelets::simd {
namespace {

/// How the lines of one side of a batch lie.
struct RealSide {
  std::optional<Segment> dense;       ///< All of a line, or of a spectrum all but the last value.
  std::optional<Segment> adjoining;   ///< Neighbouring lines form rows.
  const BatchSide* memory = nullptr;  ///< For all that these do not hold.

  static RealSide of(const BatchSide& side, ElementType type, Index least_dense) {
    const std::optional<Segment> dense = side.dense_segment(least_dense, type.bytes());
    const std::optional<Segment> only = dense ? std::nullopt : side.only_segment();
    return {dense, only && only->line_stride == type.bytes() ? only : std::nullopt, &side};
  }

  [[nodiscard]] Sheet element(Index index, LineRange lines) const {
    return index < dense->count ? dense->sheet(lines).from_element(index)
                                : memory->element(index).sheet(lines);
  }
};

using RealKernel = void (*)(const ShortRealLines&, Lookahead&);

/// The one that does all for dense lines, or null.
RealKernel kernel_for(const Kernels& kernels, const tasks::Step& step) {
  if (step.length > longest_whole_line) return nullptr;
  const Kernels::ForLength& whole = kernels.whole[step.length];
  return step.kind == tasks::LineKind::real_to_complex ? whole.real_rows : whole.spectrum_rows;
}

class RealAcrossLines final : public LineTransform, public RegularLines {
 public:
  RealAcrossLines(const Kernels& kernels, const tasks::Step& step, const CpuOptions& options,
                  const tasks::Step& complex_step, std::unique_ptr<LaneLines> complex)
      : kernels_(kernels),
        real_type_{kernels.precision, true},
        complex_type_{kernels.precision},
        length_(step.length),
        is_forward_(step.kind == tasks::LineKind::real_to_complex),
        is_even_(length_ % 2 == 0),
        is_contiguous_(step.axis == options.contiguous_axis),
        prefetches_rows_(options.arrays_exceed_cache),
        complex_(std::move(complex)),
        in_registers_(kernel_for(kernels, step)),
        rows_(complex_step.length + 1),
        group_(round_up(tile_row_bytes(complex_step, options) / complex_type_.bytes(), 2 * kernels.lanes)),
        pitch_(padded_pitch(group_ * complex_type_.bytes())),
        real_pitch_(padded_pitch(group_ * real_type_.bytes())),
        stream_(group_,
                (in_registers_ != nullptr ? 1 : complex_->passes() + 3) * complex_step.length *
                    complex_type_.bytes(),
                options),
        twiddles_(kernels) {
    for (Index k = 0; 4 * k <= length_ && is_even_; ++k) {
      twiddles_.append_factors(
          [factor = mirror_factor(unit_root(k, length_), is_forward_)](Index /*lane*/) { return factor; });
    }
  }

  [[nodiscard]] Index scratch_bytes() const override { return complex_scratch() + complex_->scratch_bytes(); }
  [[nodiscard]] std::string description() const override { return complex_->description() + " real"; }
  [[nodiscard]] bool fetches_upcoming() const override { return is_contiguous_; }

  void run(const Batch& batch, double scale, std::byte* scratch) const override {
    const RealSide reals = RealSide::of(is_forward_ ? batch.source : batch.destination, real_type_, length_);
    const RealSide spectra =
        RealSide::of(is_forward_ ? batch.destination : batch.source, complex_type_, length_ / 2);
    std::byte* const table = scratch + stream_table();
    for_each_line_range(batch, group_, [&](LineRange lines) {
      Lookahead lookahead =
          prefetches_rows_ && reals.adjoining && spectra.adjoining
              ? stream_.after_rows(batch, lines, *reals.adjoining, *spectra.adjoining, table)
              : stream_.after(batch, lines, reals.dense, spectra.dense, table);
      transform(reals, spectra, lines, scale, scratch, lookahead);
    });
  }

  [[nodiscard]] bool run_regular(const RegularBatch& batch, double scale, std::byte* scratch) const override {
    const RealSide reals{is_forward_ ? batch.source : batch.destination};
    const RealSide spectra{is_forward_ ? batch.destination : batch.source};
    if (reals.dense->element_stride != real_type_.bytes() ||
        spectra.dense->element_stride != complex_type_.bytes())
      return false;
    Lookahead none;
    for_each_line_range(batch, in_registers_ != nullptr ? batch.lines : group_,
                        [&](LineRange lines) { transform(reals, spectra, lines, scale, scratch, none); });
    return true;
  }

 private:
  // Scratch holds the tile, rows of reals, and then these.
  [[nodiscard]] Index stream_table() const { return rows_ * pitch_ + length_ * real_pitch_; }
  [[nodiscard]] Index complex_scratch() const {
    return stream_table() + std::max(stream_.table_bytes(), LineStream::row_table_bytes(2 * rows_ + length_));
  }

  [[nodiscard]] RealRows between(const Sheet& from, const Sheet& to, LineRange lines) const {
    return {from.data, from.element_stride, to.data,          to.element_stride,
            length_,   lines.count,         twiddles_.begin()};
  }

  void transform(const RealSide& reals, const RealSide& spectra, LineRange lines, double scale,
                 std::byte* scratch, Lookahead& lookahead) const {
    if (!is_forward_ && is_even_) scale *= 2;
    if (in_registers_ != nullptr && reals.dense && spectra.dense) {
      const Sheet line = reals.dense->sheet(lines);
      const Sheet body = spectra.dense->sheet(lines);
      const Sheet last = spectra.element(length_ / 2, lines);
      return in_registers_(
          {.mirror = {line.data, line.line_stride, body.data, body.line_stride, last.data, last.line_stride,
                      length_ / 2, length_ / 2 + 1, lines.count, twiddles_.begin()},
           .scale = scale},
          lookahead);
    }
    const Sheet tile{scratch, pitch_, complex_type_.bytes()};
    const Sheet staged_reals{scratch + rows_ * pitch_, real_pitch_, real_type_.bytes()};
    if (is_forward_) {
      read_reals(reals, lines, staged_reals, tile, lookahead);
      complex_->run_in_tile(tile, lines.count, scale, scratch + complex_scratch(), lookahead);
      write_spectra(tile, spectra, lines, lookahead);
    } else {
      read_spectra(spectra, lines, tile, lookahead);
      complex_->run_in_tile(tile, lines.count, scale, scratch + complex_scratch(), lookahead);
      write_reals(tile, staged_reals, reals, lines, lookahead);
    }
  }

  void read_reals(const RealSide& from, LineRange lines, const Sheet& staged, const Sheet& tile,
                  Lookahead& lookahead) const {
    if (from.dense) {
      const Sheet reals = from.dense->sheet(lines);
      if (is_even_) {
        clear_idle_lanes(kernels_, tile, length_ / 2, lines.count);
        return kernels_.transpose(
            {reals.data, reals.line_stride, tile.data, pitch_, lines.count, length_ / 2}, lookahead);
      }
      kernels_.transpose_reals(
          {reals.data, reals.line_stride, staged.data, real_pitch_, lines.count, length_}, lookahead);
    } else if (!from.adjoining) {
      gather(real_type_, *from.memory, lines, staged);
    }
    kernels_.pair_rows(between(from.adjoining ? from.adjoining->sheet(lines) : staged, tile, lines),
                       lookahead);
  }

  void write_reals(const Sheet& tile, const Sheet& staged, const RealSide& to, LineRange lines,
                   Lookahead& lookahead) const {
    if (to.dense && is_even_) {
      const Sheet pairs = to.dense->sheet(lines);
      return kernels_.transpose({tile.data, pitch_, pairs.data, pairs.line_stride, length_ / 2, lines.count},
                                lookahead);
    }
    kernels_.unpair_rows(between(tile, to.adjoining ? to.adjoining->sheet(lines) : staged, lines), lookahead);
    if (to.dense) {
      const Sheet reals = to.dense->sheet(lines);
      kernels_.transpose_reals(
          {staged.data, real_pitch_, reals.data, reals.line_stride, length_, lines.count}, lookahead);
    } else if (!to.adjoining) {
      scatter(real_type_, staged, *to.memory, lines, 1);
    }
  }

  /// The last value goes on its own where it lies apart, or would need a square of its own.
  [[nodiscard]] Index transposed_values(const Segment& dense) const {
    const Index half = length_ / 2;
    return dense.count > half && round_up_to_lanes(kernels_, half) > half ? half + 1 : half;
  }

  void read_spectra(const RealSide& from, LineRange lines, const Sheet& tile, Lookahead& lookahead) const {
    if (from.dense) {
      const Sheet spectra = from.dense->sheet(lines);
      const Index values = transposed_values(*from.dense);
      kernels_.transpose({spectra.data, spectra.line_stride, tile.data, pitch_, lines.count, values},
                         lookahead);
      if (values == length_ / 2)
        copy_firsts(complex_type_, from.element(values, lines), tile.from_element(values), lines.count);
    } else if (!from.adjoining) {
      gather(complex_type_, *from.memory, lines, tile);
    }
    (is_even_ ? kernels_.pack_rows : kernels_.reflect_rows)(
        between(from.adjoining ? from.adjoining->sheet(lines) : tile, tile, lines), lookahead);
  }

  void write_spectra(const Sheet& tile, const RealSide& to, LineRange lines, Lookahead& lookahead) const {
    if (is_even_) {
      kernels_.unpack_rows(between(tile, to.adjoining ? to.adjoining->sheet(lines) : tile, lines), lookahead);
      if (to.adjoining) return;
    }
    if (!to.dense) return scatter(complex_type_, tile, *to.memory, lines, 1);
    const Sheet spectra = to.dense->sheet(lines);
    const Index values = transposed_values(*to.dense);
    kernels_.transpose({tile.data, pitch_, spectra.data, spectra.line_stride, values, lines.count},
                       lookahead);
    if (values == length_ / 2)
      copy_firsts(complex_type_, tile.from_element(values), to.element(values, lines), lines.count);
  }

  const Kernels& kernels_;
  ElementType real_type_;
  ElementType complex_type_;
  Index length_;
  bool is_forward_;
  bool is_even_;
  bool is_contiguous_;
  bool prefetches_rows_;
  std::unique_ptr<LaneLines> complex_;
  RealKernel in_registers_;
  Index rows_;   ///< Of the tile.
  Index group_;  ///< Lines in it.
  Index pitch_;
  Index real_pitch_;
  LineStream stream_;
  Twiddles twiddles_;
};

}  // namespace

std::unique_ptr<LineTransform> make_real_across_lines(const Kernels& kernels, const tasks::Step& step,
                                                      const CpuOptions& options) {
  constexpr Index longest_line = Index{1} << 12;
  if (step.is_shortened() || step.length < 2 || step.length > longest_line) return nullptr;
  const bool forward = step.kind == tasks::LineKind::real_to_complex;
  const tasks::Step complex_step{.axis = options.contiguous_axis,
                                 .kind = forward ? tasks::LineKind::forward : tasks::LineKind::backward,
                                 .length = step.length % 2 == 0 ? step.length / 2 : step.length};
  std::unique_ptr<LaneLines> complex = make_whole_lines(kernels, complex_step, options);
  if (!complex) complex = make_across_lines(kernels, complex_step, options);
  if (!complex) return nullptr;
  return std::make_unique<RealAcrossLines>(kernels, step, options, complex_step, std::move(complex));
}

}  // namespace poolfft::codelets::simd
