// Complex lines with one in each lane: the passes combine whole rows of a tile. The rows that a shortened
// source lacks are all one row of zeros, and those that a destination lacks go to one sink.
#include <algorithm>
#include <cstdint>

#include "codelets/cpu/simd/lines.hpp"
#include "codelets/cpu/simd/pass_sequence.hpp"
#include "codelets/cpu/simd/tiles.hpp"

namespace poolfft::codelets::simd {
namespace {

/// Where the rows of a source or destination belong in its table.
struct Slots {
  std::vector<Index> held;
  std::vector<Index> in_use_order;  ///< The same, sorted.
  std::vector<Index> missing;
  std::vector<Index> staged_offsets;  ///< The table of a staged tile.

  template <class SlotOf>
  Slots(Index length, Gap gap, Index row_pitch, SlotOf slot_of) : staged_offsets(length) {
    for (Index row = 0; row < length - gap.count; ++row) {
      held.push_back(slot_of(gap.position(row)));
      staged_offsets[held.back()] = row * row_pitch;
    }
    in_use_order = held;
    std::ranges::sort(in_use_order);
    for (Index row = gap.first; row < gap.end(); ++row) {
      missing.push_back(slot_of(row));
      staged_offsets[missing.back()] = (length - 1) * row_pitch;
    }
  }

  /// The tile in the array that starts at `start`. Its missing rows are all `stand_in`.
  [[nodiscard]] Rows direct(const RowTable& table, Index start, Index last_column,
                            const std::byte* stand_in) const {
    const Rows rows{table.base + start, table.offsets, last_column, table.sheet_stride};
    const Index offset = stand_in - rows.base;
    for (const Index slot : missing) table.offsets[slot] = offset;
    return rows;
  }
};

class AcrossLines final : public LaneLines {
 public:
  AcrossLines(const Kernels& kernels, const Radices& radices, const tasks::Step& step,
              const CpuOptions& options)
      : kernels_(kernels),
        type_{kernels.precision},
        sequence_(kernels, radices, step.kind == tasks::LineKind::backward),
        length_(step.length),
        middle_(options.middle),
        // Even a small array has far rows in the caches of other cores.
        prefetches_((is_outermost(step.axis, options) && sequence_.passes() > 1) ||
                    (options.arrays_exceed_cache && step.axis != options.contiguous_axis)),
        tile_lines_(tile_row_bytes(step, options) / type_.bytes()),
        // The last tile of a sheet also takes the lines that would not make a good tile of their own.
        row_pitch_(padded_pitch((tile_lines_ + spare_lines()) * type_.bytes())),
        source_slots_(length_, source_gap(step), row_pitch_,
                      [this](Index row) { return sequence_.source_slot(row); }),
        destination_slots_(length_, destination_gap(step), row_pitch_,
                           [this](Index row) { return sequence_.destination_slot(row); }) {
    const WorkArea work = padded_work_area(radices, row_pitch_);
    work_bytes_ = work.bytes;
    sequence_.set_work_rows(work.offsets);
    for (int row = 0; row < std::ranges::max(radices); ++row) relay_offsets_.push_back(row * row_pitch_);
  }

  [[nodiscard]] Index scratch_bytes() const override {
    return tables_bytes() + 2 * work_bytes_ + 2 * row_pitch_ + sequence_.scratch_bytes();
  }
  [[nodiscard]] std::string description() const override {
    return "simd " + kernels_.target + " across " + to_string(sequence_.radices());
  }
  [[nodiscard]] Index lines_at_once() const override { return kernels_.lanes; }
  [[nodiscard]] Index passes() const override { return sequence_.passes(); }

  void run(const Batch& batch, double scale, std::byte* scratch) const override {
    Lookahead none;
    const Index odd_lines = batch.lines % kernels_.lanes;
    if (prefetches_ || odd_lines != 1 || batch.lines == 1 || batch.sheets < kernels_.lanes / 2 + 1)
      return run_tiles(batch, scale, scratch, none);
    // A real line's last value would take a whole vector in each sheet. Those of all sheets go together.
    Batch body = batch;
    body.lines -= odd_lines;
    run_tiles(body, scale, scratch, none);
    Batch rest = batch;
    rest.lines = odd_lines;
    for (BatchSide* side : {&rest.source, &rest.destination}) side->corner[side->roles.line] += body.lines;
    run_tiles(with_long_sheets(rest), scale, scratch, none);
  }

  void run_dense(const Sheet& from, const Sheet& to, Index lines, double scale, std::byte* scratch,
                 Lookahead& lookahead) const override {
    const Box box{.shape = {1, lines, length_}};
    const tasks::Block source{box, from.data, {0, from.line_stride, from.element_stride}};
    const tasks::Block destination{box, to.data, {0, to.line_stride, to.element_stride}};
    run_tiles({.source = {.view = {&source, 1}, .length = std::ssize(source_slots_.held)},
               .destination = {.view = {&destination, 1}, .length = std::ssize(destination_slots_.held)},
               .lines = lines,
               .sheets = 1},
              scale, scratch, lookahead);
  }

  void run_in_tile(const Sheet& tile, Index lines, double scale, std::byte* scratch,
                   Lookahead& lookahead) const override {
    run_dense(tile, tile, round_up_to_lanes(kernels_, lines), scale, scratch, lookahead);
  }

 private:
  [[nodiscard]] Index spare_lines() const { return std::max(kernels_.lanes - 1, tile_lines_ / 8); }
  /// Two of offsets, one of what is prefetched, and one for the work in a middle's spectrum.
  [[nodiscard]] Index tables_bytes() const {
    return round_up(
        2 * length_ * Index{sizeof(Index) + sizeof(Lookahead::Stretch)} + sequence_.work_table_bytes(),
        cache_line_bytes);
  }

  void run_tiles(const Batch& batch, double scale, std::byte* scratch, Lookahead& lookahead) const {
    auto* offsets = reinterpret_cast<Index*>(scratch);
    auto* stretches = reinterpret_cast<Lookahead::Stretch*>(offsets + 2 * length_);
    RowTable source{batch.source, source_slots_.held, offsets};
    RowTable destination{batch.destination, destination_slots_.held, offsets + length_};
    std::byte* work = scratch + tables_bytes();
    if (!source_slots_.missing.empty()) std::fill_n(zero_row(work), row_pitch_, std::byte{0});
    for (Index sheet = 0, repeats = 1; sheet < batch.sheets; sheet += repeats) {
      source.locate(sheet, type_.bytes());
      destination.locate(sheet, type_.bytes());
      repeats = std::min(batch.sheets - sheet, sheets_in_a_tile(source, destination, batch.lines));
      for (Index first = 0; first < batch.lines;) {
        const LineRange lines{
            sheet, first, repeats > 1 ? batch.lines : tile_width(destination, first, batch.lines - first)};
        if (prefetches_) lookahead = look_ahead(source, destination, lines, batch.lines, stretches);
        transform(source, destination, lines, repeats, scale, work, lookahead);
        first += lines.count;
      }
    }
  }

  /// Narrow sheets go through the passes side by side.
  [[nodiscard]] Index sheets_in_a_tile(const RowTable& source, const RowTable& destination,
                                       Index lines) const {
    const auto is_regular = [this](const RowTable& side) {
      return side.base != nullptr && side.sheet_stride != 0 && side.memory.length == length_;
    };
    if (2 * lines > tile_lines_ || prefetches_ || !is_regular(source) || !is_regular(destination) ||
        lines % kernels_.lanes != 0) {
      return 1;
    }
    return tile_lines_ / lines;
  }

  /// Runs ahead of the first pass, and so on into the next tile. A destination apart is fetched meanwhile.
  /// Rows that collide do not last that long even in the last cache, so each side of theirs is fetched just
  /// before its pass.
  [[nodiscard]] Lookahead look_ahead(const RowTable& source, const RowTable& destination, LineRange lines,
                                     Index sheet_lines, Lookahead::Stretch* table) const {
    const Index relays = Index{rows_collide(source, sequence_.radices().front())} +
                         Index{rows_collide(destination, sequence_.radices().back())};
    if (middle_ != MiddleHalf::none && relays == 0)
      return look_ahead_in_middle(middle_ == MiddleHalf::there ? source : destination, lines, table);
    if (source.base == nullptr) return {};
    const Index start = lines.first * type_.bytes();
    const Index bytes = lines.count * type_.bytes();
    const Index left = sheet_lines - lines.first - lines.count;
    const Index next_start = left == 0 ? std::max(source.sheet_stride, start + bytes) : start + bytes;
    const Index next_bytes = width_of_next(left == 0 ? sheet_lines : left) * type_.bytes();
    const bool apart = destination.base != nullptr && destination.base != source.base;
    constexpr Index short_lead = 48;
    const Index lead = relays > 0 ? short_lead : apart ? length_ : 2 * length_ / passes();

    Lookahead lookahead{table};
    for (const Index slot : source_slots_.in_use_order) {
      if (slot >= lead) lookahead.add(source.base, source.offsets[slot] + start, bytes);
    }
    if (apart || (relays > 0 && destination.base != nullptr)) {
      for (const Index slot : destination_slots_.in_use_order)
        lookahead.add(destination.base, destination.offsets[slot] + start, bytes);
    }
    for (const Index slot : source_slots_.in_use_order) {
      if (slot < lead) lookahead.add(source.base, source.offsets[slot] + next_start, next_bytes);
    }
    lookahead.start((passes() + relays) * length_ * bytes);
    return lookahead;
  }

  /// The spectrum needs no fetching, so each half of a middle fetches half of the array's next tile.
  [[nodiscard]] Lookahead look_ahead_in_middle(const RowTable& array, LineRange lines,
                                               Lookahead::Stretch* table) const {
    if (array.base == nullptr) return {};
    const Index bytes = lines.count * type_.bytes();
    const Index next_start = lines.first * type_.bytes() + bytes;
    const std::size_t half = array.slots.size() / 2;
    Lookahead lookahead{table};
    for (const Index slot :
         middle_ == MiddleHalf::there ? array.slots.subspan(half) : array.slots.first(half))
      lookahead.add(array.base, array.offsets[slot] + next_start, bytes);
    lookahead.start(passes() * length_ * bytes);
    return lookahead;
  }

  [[nodiscard]] std::byte* zero_row(std::byte* work) const { return work + 2 * work_bytes_; }
  [[nodiscard]] std::byte* sink(std::byte* work) const { return zero_row(work) + row_pitch_; }

  [[nodiscard]] Index width_of_next(Index remaining) const {
    return remaining <= tile_lines_ + spare_lines() ? remaining : tile_lines_;
  }

  [[nodiscard]] Index tile_width(const RowTable& side, Index first, Index remaining) const {
    const Index excess = reinterpret_cast<std::uintptr_t>(side.base) % cache_line_bytes;
    const Index cache_line = cache_line_bytes / type_.bytes();
    if (first == 0 && excess != 0 && excess % type_.bytes() == 0 && remaining >= 4 * cache_line &&
        side.slots.size() > 1 && side.offsets[side.slots[1]] % cache_line_bytes == 0) {
      // A narrow first tile lets the others start on a cache line.
      const Index width = cache_line - excess / type_.bytes();
      if (width >= kernels_.lanes) return width;
      if (width + cache_line <= tile_lines_) return width + cache_line;
    }
    return width_of_next(remaining);
  }

  /// Whether the rows of a butterfly evict each other from the first cache, however many ways it has. AMD's
  /// cores tell the lines of a set apart by the address bits below the 28th.
  [[nodiscard]] bool rows_collide(const RowTable& side, int radix) const {
    constexpr Index period = Index{1} << 28;
    for (int row = 1; row < radix && side.base != nullptr; ++row) {
      const Index distance = side.offsets[row] - side.offsets[0];
      if (distance != 0 && distance % period == 0) return true;
    }
    return false;
  }

  /// A middle's spectrum is scratch with a good pitch. Working in it halves what the cache must hold.
  void work_in_spectrum(Tile& tile, Index* table) const {
    if (middle_ == MiddleHalf::there && destination_slots_.missing.empty()) {
      tile.work = tile.destination;
      sequence_.write_work_table(
          table, [&](Index row) { return tile.destination.offsets[sequence_.destination_slot(row)]; });
    } else if (middle_ == MiddleHalf::back && source_slots_.missing.empty()) {
      tile.work = tile.source;
      sequence_.write_work_table(table, [&](Index slot) { return tile.source.offsets[slot]; });
    } else {
      return;
    }
    tile.work.offsets = table;
    tile.has_work_table = true;
  }

  void transform(const RowTable& source, const RowTable& destination, LineRange lines, Index repeats,
                 double scale, std::byte* work, Lookahead& lookahead) const {
    const Index last_column = std::max<Index>(0, lines.count - kernels_.lanes) * type_.bytes();
    const Index vectors = divide_up(lines.count, kernels_.lanes);
    Tile tile{.work = {.base = work,
                       .last_column = (vectors - 1) * kernels_.vector_bytes(),
                       .repeat_stride = vectors * kernels_.vector_bytes()},
              .vectors = vectors,
              .repeats = repeats,
              .scale = scale,
              .scratch = sink(work) + row_pitch_};
    const Sheet staged{work + work_bytes_, row_pitch_, type_.bytes()};
    const Rows relay{staged.data, relay_offsets_.data(), last_column};
    const bool direct_source = source.base != nullptr && lines.count >= kernels_.lanes;
    const bool direct_destination = destination.base != nullptr && lines.count >= kernels_.lanes;
    // A single pass in place would read the overlap of its last two vectors after writing it. It leaves the
    // work area free.
    const bool single_ragged_pass = passes() == 1 && lines.count % kernels_.lanes != 0;
    const Sheet results{passes() == 1 ? work : staged.data, row_pitch_, type_.bytes()};

    if (direct_source) {
      tile.source = source_slots_.direct(source, lines.first * type_.bytes(), last_column, zero_row(work));
      if (repeats == 1 && rows_collide(source, sequence_.radices().front())) tile.source_relay = relay;
    } else {
      stage(kernels_, type_, source.memory, lines, staged, lookahead);
      if (!source_slots_.missing.empty()) {
        std::fill_n(staged.from_element(length_ - 1).data, row_pitch_, std::byte{0});
      }
      tile.source = {staged.data, source_slots_.staged_offsets.data(), last_column};
    }
    if (direct_destination) {
      tile.destination =
          destination_slots_.direct(destination, lines.first * type_.bytes(), last_column, sink(work));
      if (single_ragged_pass || (repeats == 1 && rows_collide(destination, sequence_.radices().back()))) {
        tile.destination_relay = {results.data, relay.offsets, last_column};
      }
    } else {
      tile.destination = {results.data, destination_slots_.staged_offsets.data(), last_column};
    }
    if (direct_source && direct_destination && lines.count % kernels_.lanes == 0)
      work_in_spectrum(tile, reinterpret_cast<Index*>(work - sequence_.work_table_bytes()));
    sequence_.run(tile, lookahead);
    if (!direct_destination) unstage(kernels_, type_, results, destination.memory, lines, lookahead);
  }

  const Kernels& kernels_;
  ElementType type_;
  PassSequence sequence_;
  Index length_;
  MiddleHalf middle_;
  bool prefetches_;
  Index tile_lines_;
  Index row_pitch_;
  Slots source_slots_;
  Slots destination_slots_;
  Index work_bytes_ = 0;
  std::vector<Index> relay_offsets_;
};

}  // namespace

std::unique_ptr<LaneLines> make_across_lines(const Kernels& kernels, const tasks::Step& step,
                                             const CpuOptions& options) {
  if (step.length > longest_line_across) return nullptr;
  // The rows of a plane crowd the sets of the first cache too, unless the whole plane is small.
  constexpr int easy_far_rows = 12;
  constexpr int easy_near_rows = 25;
  const int near_rows = step.length <= largest_unrolled_radix ? largest_radix : easy_near_rows;
  return make_across_lines(
      kernels,
      radices_across(kernels, step.length, is_outermost(step.axis, options) ? easy_far_rows : near_rows),
      step, options);
}

std::unique_ptr<LaneLines> make_across_lines(const Kernels& kernels, const Radices& radices,
                                             const tasks::Step& step, const CpuOptions& options) {
  if (radices.empty()) return nullptr;
  return std::make_unique<AcrossLines>(kernels, radices, step, options);
}

}  // namespace poolfft::codelets::simd
