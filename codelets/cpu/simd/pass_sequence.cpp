#include "codelets/cpu/simd/pass_sequence.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace poolfft::codelets::simd {
namespace {

Twiddles twiddles_of(const Kernels& kernels, int radix, Index span) {
  Twiddles twiddles{kernels};
  const RootTable roots{span * radix};
  for (Index k = 0; k < span && span > 1; ++k) {
    for (int j = 1; j < radix; ++j) twiddles.append_shared(roots(j * k));
  }
  return twiddles;
}

Twiddles odd_radix_roots_of(const Kernels& kernels, int radix) {
  Twiddles roots{kernels};
  if (kernels.unrolls(radix)) return roots;
  std::vector<Root> powers(radix);
  for (int power = 0; power < radix; ++power) powers[power] = unit_root(power, radix);
  for (int first = 1; first <= radix / 2; first += odd_radix_block) {
    for (int j = 1; j <= radix / 2; ++j) {
      for (int k = first; k < first + odd_radix_block; ++k) {
        const Root& root = powers[j * k % radix];
        roots.append_pair(root.real, root.imaginary);
      }
    }
  }
  return roots;
}

/// Where a pass has the row at `position` in its table, which lists butterfly after butterfly.
Index slot_of(Index position, int radix, Index span) {
  const Index within = position % (span * radix);
  return position - within + within % span * radix + within / span;
}

}  // namespace

WorkArea padded_work_area(const Radices& radices, Index row_pitch) {
  WorkArea area{{0}, row_pitch};
  for (const int radix : radices) {
    const Index span = std::ssize(area.offsets);
    for (Index position = span; position < span * radix; ++position) {
      area.offsets.push_back(area.offsets[position - span] + area.bytes);
    }
    area.bytes = padded_pitch(radix * area.bytes);
  }
  return area;
}

PassSequence::PassSequence(const Kernels& kernels, Radices radices, bool backward)
    : kernels_(kernels), radices_(std::move(radices)), passes_(std::ssize(radices_)) {
  if (convolves(radices_.front())) {
    rader_ = std::make_unique<RaderPass>(kernels, radices_.front());
    passes_ += rader_->passes() - 1;
  }
  const Index length = std::accumulate(radices_.begin(), radices_.end(), Index{1}, std::multiplies{});
  const Index last_radix = radices_.back();
  const Index last_span = length / last_radix;
  const bool is_coprime = std::gcd(last_radix, last_span) == 1;
  Index span = 1;
  for (const int radix : radices_) {
    const Kernels::ForRadix& choice = kernels.unrolls(radix) ? kernels.unrolled[radix] : kernels.odd_radix;
    const bool has_twiddles = !is_coprime || span < last_span;
    stages_.push_back({radix, span, &choice, twiddles_of(kernels, radix, has_twiddles ? span : 1),
                       rader_ && span == 1 ? Twiddles{kernels} : odd_radix_roots_of(kernels, radix)});
    span *= radix;
  }
  source_slots_.resize(length);
  for (Index row = 0; row < length; ++row) {
    Index digits = row;
    Index reversed = 0;
    for (std::size_t index = stages_.size(); index-- > 0;) {
      reversed += digits % stages_[index].radix * stages_[index].span;
      digits /= stages_[index].radix;
    }
    const Index input = is_coprime ? (row - row % last_radix + row % last_radix * last_span) % length : row;
    source_slots_[backward ? (length - input) % length : input] = reversed;
    destination_slots_.push_back(row % last_span * last_radix +
                                 (is_coprime ? row % last_radix : row / last_span));
  }
  for (Stage& stage : stages_) {
    stage.positions.resize(length);
    for (Index position = 0; position < length; ++position)
      stage.positions[slot_of(position, stage.radix, stage.span)] = position;
  }
}

PassSequence::~PassSequence() = default;

Index PassSequence::scratch_bytes() const { return rader_ ? rader_->scratch_bytes() : 0; }

void PassSequence::set_work_rows(const std::vector<Index>& offsets) {
  for (Stage& stage : stages_) {
    stage.work_offsets.clear();
    for (const Index position : stage.positions) stage.work_offsets.push_back(offsets[position]);
  }
}

void PassSequence::run(const Tile& tile, Lookahead& lookahead) const {
  // Depth first: a block of rows goes through all passes but the last while it is in the cache.
  const Index block = stages_.size() > 2 && tile.repeats == 1 ? stages_.back().span : length();
  for (Index first_row = 0; first_row < length(); first_row += block) {
    for (std::size_t index = 0; index + 1 < stages_.size(); ++index) {
      run_stage(stages_[index], tile, first_row, block, lookahead);
    }
  }
  run_stage(stages_.back(), tile, 0, length(), lookahead);
}

void PassSequence::run_stage(const Stage& stage, const Tile& tile, Index first_row, Index rows,
                             Lookahead& lookahead) const {
  const bool first = &stage == &stages_.front();
  const bool last = &stage == &stages_.back();
  Rows work = tile.work;
  work.offsets =
      tile.has_work_table ? work.offsets + (&stage - stages_.data()) * length() : stage.work_offsets.data();
  Pass pass{.from = first ? tile.source : work,
            .to = last ? tile.destination : work,
            .radix = stage.radix,
            .rows = rows,
            .vectors = tile.vectors,
            .repeats = tile.repeats,
            .twiddles = stage.twiddles.begin(),
            .twiddles_end = stage.twiddles.end(),
            .scale = first ? tile.scale : 1,
            .odd_radix_roots = stage.odd_radix_roots.begin()};
  pass.from.offsets += first_row;
  pass.to.offsets += first_row;

  const bool relay_source = first && tile.source_relay.base != nullptr;
  const bool relay_destination = last && tile.destination_relay.base != nullptr;
  if (!relay_source && !relay_destination) {
    run_butterflies(stage, pass, tile.scratch, lookahead);
    return;
  }
  pass.rows = stage.radix;
  for (Index row = 0; row < rows; row += stage.radix) {
    Pass relayed = pass;
    if (relay_source) relayed.from = tile.source_relay;
    if (relay_destination) relayed.to = tile.destination_relay;
    if (relay_source) kernels_.copy_rows(pass.from, relayed.from, stage.radix, lookahead);
    run_butterflies(stage, relayed, tile.scratch, lookahead);
    if (relay_destination) kernels_.copy_rows(relayed.to, pass.to, stage.radix, lookahead);
    pass.from.offsets += stage.radix;
    pass.to.offsets += stage.radix;
    if (pass.twiddles != pass.twiddles_end) pass.twiddles += (stage.radix - 1) * kernels_.twiddle_bytes();
  }
}

void PassSequence::run_butterflies(const Stage& stage, const Pass& pass, std::byte* scratch,
                                   Lookahead& lookahead) const {
  if (rader_ && stage.span == 1) return rader_->run(pass, scratch, lookahead);
  const Kernels::ForRadix::Passes& kernel = stage.twiddles.begin() != stage.twiddles.end()
                                                ? stage.kernels->twiddled
                                            : pass.scale == 1 ? stage.kernels->plain
                                                              : stage.kernels->scaled;
  const Index vector_bytes = kernels_.vector_bytes();
  const bool ragged =
      std::min(pass.from.last_column, pass.to.last_column) < (pass.vectors - 1) * vector_bytes;
  const Index twins = kernel.twin == nullptr ? 0 : (ragged ? pass.vectors - 1 : pass.vectors) / 2;
  if (twins == 0) {
    kernel.single(pass, lookahead);
    return;
  }
  Pass even = pass;
  even.vectors = twins;
  even.from.last_column = even.to.last_column = (twins - 1) * 2 * vector_bytes;
  kernel.twin(even, lookahead);
  if (pass.vectors == 2 * twins) return;
  Pass rest = pass;
  rest.vectors -= 2 * twins;
  for (Rows* rows : {&rest.from, &rest.to}) {
    rows->base += twins * 2 * vector_bytes;
    rows->last_column -= twins * 2 * vector_bytes;
  }
  kernel.single(rest, lookahead);
}

}  // namespace poolfft::codelets::simd
