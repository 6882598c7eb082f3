// Complex lines that are one butterfly long. Evenly spaced ones go straight to a kernel, and others through a
// tile.
#include <algorithm>
#include <array>

#include "codelets/cpu/simd/line_stream.hpp"
#include "codelets/cpu/simd/lines.hpp"
#include "codelets/cpu/simd/regular_lines.hpp"
#include "codelets/cpu/simd/tiles.hpp"

namespace poolfft::codelets::simd {
namespace {

class WholeLines final : public LaneLines, public RegularLines {
 public:
  WholeLines(const Kernels& kernels, const tasks::Step& step, const CpuOptions& options)
      : kernels_(kernels),
        whole_(kernels.whole[step.length]),
        type_{kernels.precision},
        length_(step.length),
        is_backward_(step.kind == tasks::LineKind::backward),
        is_contiguous_(step.axis == options.contiguous_axis),
        prefetches_(is_contiguous_ ? !options.arrays_fit_l2() : options.arrays_exceed_cache),
        group_(round_up(divide_up(options.l1_bytes / 4, length_ * type_.bytes()), kernels.lanes)),
        relay_lines_(std::max(group_, 8 * cache_line_bytes / type_.bytes())),
        pitch_(padded_pitch((relay_lines_ + kernels.lanes) * type_.bytes())),
        stream_(group_, (whole_.rows != nullptr ? 1 : 3) * length_ * type_.bytes(), options) {}

  [[nodiscard]] Index scratch_bytes() const override { return length_ * pitch_ + stream_.table_bytes(); }
  [[nodiscard]] std::string description() const override {
    return "simd " + kernels_.target + " whole " + std::to_string(length_);
  }
  [[nodiscard]] Index lines_at_once() const override { return kernels_.lanes; }
  [[nodiscard]] Index passes() const override { return 1; }
  [[nodiscard]] bool fetches_upcoming() const override { return is_contiguous_; }

  void run(const Batch& batch, double scale, std::byte* scratch) const override {
    const std::optional<Segment> source = batch.source.only_segment();
    const std::optional<Segment> destination = batch.destination.only_segment();
    if (!source || !destination) return run_tiles(batch, scale, scratch);
    const RegularBatch regular{*source, *destination, batch.lines, batch.sheets};
    if (!prefetches_ || !takes_as_rows(regular)) {
      if (!run_regular(regular, scale, scratch)) run_tiles(batch, scale, scratch);
      return;
    }
    for_each_line_range(batch, group_, [&](LineRange lines) {
      Lookahead lookahead = stream_.after(batch, lines, source, destination, scratch + length_ * pitch_);
      run_dense(source->sheet(lines), destination->sheet(lines), lines.count, scale, scratch, lookahead);
    });
  }

  [[nodiscard]] bool run_regular(const RegularBatch& batch, double scale, std::byte* scratch) const override {
    if (takes_as_rows(batch)) {
      Lookahead none;
      for (Index sheet = 0; sheet < batch.sheets; ++sheet)
        run_dense(batch.source.sheet({sheet}), batch.destination.sheet({sheet}), batch.lines, scale, scratch,
                  none);
      return true;
    }
    if (batch.source.line_stride != type_.bytes() || batch.destination.line_stride != type_.bytes())
      return false;
    const Index rest = kernels_.has_masks ? 0 : batch.lines & (kernels_.lanes - 1);
    const Index lines = batch.lines - rest;
    if (lines >= kernels_.lanes && rows_crowd(batch.destination.element_stride)) {
      relay_columns(batch, lines, scale, scratch);
    } else if (lines > 0) {
      run_columns(batch, lines, scale);
    }
    if (rest > 0) run_last_lines(batch, rest, scale, scratch);
    return true;
  }

  void run_dense(const Sheet& from, const Sheet& to, Index lines, double scale, std::byte* scratch,
                 Lookahead& lookahead) const override {
    if (whole_.rows != nullptr)
      return whole_.rows(pass(from, to, &Sheet::line_stride, lines, scale), lookahead);
    const Sheet tile{scratch, pitch_, type_.bytes()};
    for (Index first = 0; first < lines; first += group_) {
      const Index count = std::min(group_, lines - first);
      clear_idle_lanes(kernels_, tile, length_, count);
      kernels_.transpose({from.from_line(first).data, from.line_stride, tile.data, pitch_, count, length_},
                         lookahead);
      run_in_tile(tile, count, scale, nullptr, lookahead);
      kernels_.transpose({tile.data, pitch_, to.from_line(first).data, to.line_stride, length_, count},
                         lookahead);
    }
  }

  void run_in_tile(const Sheet& tile, Index lines, double scale, std::byte* /*scratch*/,
                   Lookahead& lookahead) const override {
    whole_.columns(pass(tile, tile, &Sheet::element_stride, round_up_to_lanes(kernels_, lines), scale),
                   lookahead);
  }

 private:
  [[nodiscard]] WholePass pass(const Sheet& from, const Sheet& to, Index Sheet::*stride, Index lines,
                               double scale) const {
    return {from.data, from.*stride, to.data, to.*stride, lines, scale, is_backward_};
  }

  [[nodiscard]] bool takes_as_rows(const RegularBatch& batch) const {
    return batch.source.element_stride == type_.bytes() &&
           batch.destination.element_stride == type_.bytes() && length_ > 1;
  }

  /// Whether a butterfly's rows share a set of the first cache with so many others that its stores are slow.
  [[nodiscard]] bool rows_crowd(Index stride) const {
    constexpr Index way_bytes = 4096;
    constexpr Index ways = 12;
    return length_ * ((stride | way_bytes) & -(stride | way_bytes)) > ways * way_bytes;
  }

  /// Narrow sheets go several at a time.
  void run_columns(const RegularBatch& batch, Index lines, double scale) const {
    const auto& [source, destination, all_lines, sheets] = batch;
    const Index together = sheets * lines <= 2 * group_ ? sheets : std::max<Index>(1, 2 * group_ / lines);
    // The last row of a sheet that is narrower than a vector would hold up the first of the next.
    const Index step = lines < kernels_.lanes ? 2 : 1;
    for (Index first = 0; first < sheets; first += together) {
      const Index count = std::min(together, sheets - first);
      Lookahead::Stretch table[2];
      Lookahead lookahead = prefetches_ ? sheets_after(batch, first + count, count, table) : Lookahead{};
      for (Index sheet = first; sheet < first + std::min(step, count); ++sheet) {
        WholePass job =
            pass(source.sheet({sheet}), destination.sheet({sheet}), &Sheet::element_stride, lines, scale);
        job.repeats = (first + count - sheet + step - 1) >> (step - 1);
        job.from_repeat = step * source.sheet_stride;
        job.to_repeat = step * destination.sheet_stride;
        whole_.columns(job, lookahead);
      }
    }
  }

  /// Fetches `count` sheets from `first`, unless their rows lie far apart.
  [[nodiscard]] Lookahead sheets_after(const RegularBatch& batch, Index first, Index count,
                                       Lookahead::Stretch* table) const {
    const Index row_bytes = batch.source.element_stride;
    if (row_bytes <= 0 || row_bytes > 2 * batch.lines * type_.bytes()) return {};
    const Index bytes = count * length_ * row_bytes;
    Lookahead lookahead{table};
    lookahead.add(batch.source.data, first * batch.source.sheet_stride, bytes);
    if (batch.destination.data != batch.source.data)
      lookahead.add(batch.destination.data, first * batch.destination.sheet_stride, bytes);
    lookahead.start(bytes);
    return lookahead;
  }

  /// The butterflies store to a tile, which is then copied row by row.
  void relay_columns(const RegularBatch& batch, Index lines, double scale, std::byte* scratch) const {
    std::array<Index, longest_whole_line> in_tile;
    std::array<Index, longest_whole_line> in_array;
    for (Index row = 0; row < length_; ++row) {
      in_tile[row] = row * pitch_;
      in_array[row] = row * batch.destination.element_stride;
    }
    const Sheet tile{scratch, pitch_, type_.bytes()};
    for (Index sheet = 0; sheet < batch.sheets; ++sheet) {
      Lookahead::Stretch table[2];
      Lookahead lookahead = prefetches_ ? sheets_after(batch, sheet + 1, 1, table) : Lookahead{};
      for (Index first = 0, count = 0; first < lines; first += count) {
        // The last tile also takes the lines that would not fill a vector.
        count = lines - first < relay_lines_ + kernels_.lanes ? lines - first : relay_lines_;
        const LineRange range{sheet, first, count};
        whole_.columns(pass(batch.source.sheet(range), tile, &Sheet::element_stride, count, scale),
                       lookahead);
        const Index last_column = (count - kernels_.lanes) * type_.bytes();
        Lookahead none;
        kernels_.copy_rows({tile.data, in_tile.data(), last_column},
                           {batch.destination.sheet(range).data, in_array.data(), last_column}, length_,
                           none);
      }
    }
  }

  /// Without masks, the lines that do not fill a vector are gathered: those of all sheets together.
  void run_last_lines(const RegularBatch& batch, Index count, double scale, std::byte* scratch) const {
    const auto block_of = [&](const Segment& side) {
      return tasks::Block{{.shape = {batch.sheets, count, length_}},
                          side.sheet({.first = batch.lines - count}).data,
                          {side.sheet_stride, side.line_stride, side.element_stride}};
    };
    const tasks::Block source = block_of(batch.source);
    const tasks::Block destination = block_of(batch.destination);
    run_tiles(with_long_sheets({.source = {.view = {&source, 1}, .length = length_},
                                .destination = {.view = {&destination, 1}, .length = length_},
                                .lines = count,
                                .sheets = batch.sheets}),
              scale, scratch);
  }

  void run_tiles(const Batch& batch, double scale, std::byte* scratch) const {
    const auto source = batch.source.dense_segment(length_, type_.bytes());
    const auto destination = batch.destination.dense_segment(length_, type_.bytes());
    const Sheet tile{scratch, pitch_, type_.bytes()};
    for_each_line_range(batch, group_, [&](LineRange lines) {
      Lookahead lookahead = stream_.after(batch, lines, source, destination, scratch + length_ * pitch_);
      clear_idle_lanes(kernels_, tile, length_, lines.count);
      stage(kernels_, type_, batch.source, lines, tile, lookahead);
      run_in_tile(tile, lines.count, scale, nullptr, lookahead);
      unstage(kernels_, type_, tile, batch.destination, lines, lookahead);
    });
  }

  const Kernels& kernels_;
  const Kernels::ForLength& whole_;
  ElementType type_;
  Index length_;
  bool is_backward_;
  bool is_contiguous_;
  bool prefetches_;
  Index group_;  ///< Lines in a tile.
  Index relay_lines_;
  Index pitch_;
  LineStream stream_;
};

}  // namespace

std::unique_ptr<LaneLines> make_whole_lines(const Kernels& kernels, const tasks::Step& step,
                                            const CpuOptions& options) {
  if (!kernels.takes_whole(step.length) || step.is_shortened()) return nullptr;
  return std::make_unique<WholeLines>(kernels, step, options);
}

}  // namespace poolfft::codelets::simd
