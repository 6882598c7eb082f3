// DCTs and DSTs with one real line in each lane. The parts of a complex line are two such lines.
#include <algorithm>
#include <numeric>

#include "codelets/cpu/simd/lines.hpp"
#include "codelets/cpu/simd/pass_sequence.hpp"
#include "codelets/cpu/simd/tiles.hpp"
#include "codelets/cpu/simd/trigonometric_terms.hpp"

namespace poolfft::codelets::simd {
namespace {

/// The terms of a RowSums, as equally many for each row.
class SumTable {
 public:
  struct Entry {
    Index source = 0;
    Root factor{0, 0};
  };

  SumTable(const Kernels& kernels, std::vector<std::vector<Entry>> rows, int fewest_terms)
      : rows_(std::ssize(rows)), terms_(fewest_terms), factors_(kernels) {
    for (const auto& row : rows) {
      if (std::ssize(row) > fewest_terms) terms_ = 2 * fewest_terms;
    }
    for (auto& row : rows) {
      row.resize(terms_);
      for (const Entry& entry : row) {
        sources_.push_back(entry.source);
        factors_.append_pair(entry.factor.real, entry.factor.imaginary);
      }
    }
  }

  [[nodiscard]] RowSums between(const Rows& from, const Rows& to) const {
    return {from, to, rows_, terms_, sources_.data(), factors_.begin()};
  }

 private:
  Index rows_;
  int terms_;
  std::vector<Index> sources_;
  Twiddles factors_;
};

SumTable sums_before(const Kernels& kernels, const TrigonometricTerms& terms, const PassSequence& sequence,
                     Index source_length) {
  std::vector<std::vector<SumTable::Entry>> rows(terms.complex_length);
  for (const Term& term : terms.before) {
    if (term.real < source_length)
      rows[sequence.source_slot(term.complex)].push_back({term.real, term.factor});
  }
  return {kernels, std::move(rows), 2};
}

SumTable sums_after(const Kernels& kernels, const TrigonometricTerms& terms, Index destination_length) {
  std::vector<std::vector<SumTable::Entry>> rows(destination_length);
  for (const Term& term : terms.after) {
    if (term.real >= destination_length) continue;
    rows[term.real].push_back({term.complex, {term.factor.real, -term.factor.imaginary}});
  }
  return {kernels, std::move(rows), 1};
}

class TrigonometricLines final : public LineTransform {
 public:
  TrigonometricLines(const Kernels& kernels, const Radices& radices, const TrigonometricTerms& terms,
                     const tasks::Step& step, bool on_reals, const CpuOptions& options)
      : kernels_(kernels),
        type_{kernels.precision, on_reals},
        sequence_(kernels, radices, false),
        before_(sums_before(kernels, terms, sequence_, step.source_length())),
        after_(sums_after(kernels, terms, step.destination_length())),
        prefetches_(options.arrays_exceed_cache),
        row_bytes_(tile_row_bytes(step, options)),
        row_pitch_(padded_pitch(row_bytes_ + kernels.vector_bytes())),
        work_(padded_work_area(radices, padded_pitch(2 * (row_bytes_ + kernels.vector_bytes())))),
        result_offsets_(sequence_.length()),
        slots_(step.length) {
    sequence_.set_work_rows(work_.offsets);
    for (Index row = 0; row < sequence_.length(); ++row) {
      result_offsets_[sequence_.destination_slot(row)] = work_.offsets[row];
    }
    std::iota(slots_.begin(), slots_.end(), 0);
    for (const Index row : slots_) staged_offsets_.push_back(row * row_pitch_);
  }

  [[nodiscard]] Index scratch_bytes() const override {
    return 4 * table_bytes() + work_.bytes + std::ssize(slots_) * row_pitch_ + sequence_.scratch_bytes();
  }
  [[nodiscard]] std::string description() const override {
    return "simd " + kernels_.target + " across " + to_string(sequence_.radices()) + " trigonometric";
  }

  void run(const Batch& batch, double scale, std::byte* scratch) const override {
    RowTable source{batch.source, slots_, reinterpret_cast<Index*>(scratch)};
    RowTable destination{batch.destination, slots_, reinterpret_cast<Index*>(scratch + table_bytes())};
    for (Index sheet = 0; sheet < batch.sheets; ++sheet) {
      source.locate(sheet, type_.bytes());
      destination.locate(sheet, type_.bytes());
      for (Index first = 0; first < batch.lines;) {
        // The last tile also takes the lines that would not fill a vector.
        const Index left = batch.lines - first;
        const bool last = left * type_.bytes() < row_bytes_ + kernels_.vector_bytes();
        const LineRange lines{sheet, first, last ? left : row_bytes_ / type_.bytes()};
        Lookahead lookahead =
            prefetches_ ? next_tile(source, lines, scratch + 2 * table_bytes()) : Lookahead{};
        transform(source, destination, lines, scale, scratch + 4 * table_bytes(), lookahead);
        first += lines.count;
      }
    }
  }

 private:
  [[nodiscard]] Index table_bytes() const {
    return round_up(std::ssize(slots_) * Index{sizeof(Index)}, cache_line_bytes);
  }

  [[nodiscard]] Lookahead next_tile(const RowTable& source, LineRange lines, std::byte* table) const {
    Lookahead lookahead{reinterpret_cast<Lookahead::Stretch*>(table)};
    const Index bytes = lines.count * type_.bytes();
    if (source.base != nullptr) {
      for (Index row = 0; row < source.memory.length; ++row) {
        lookahead.add(source.base, source.offsets[row] + lines.first * type_.bytes() + bytes, bytes);
      }
    } else if (const auto dense = source.memory.dense_segment(source.memory.length, type_.bytes())) {
      for (Index line = 0; line < std::min(lines.count, std::ssize(slots_)); ++line) {
        lookahead.add(dense->sheet(lines).data, (lines.count + line) * dense->line_stride,
                      dense->count * type_.bytes());
      }
    }
    lookahead.start((sequence_.passes() + 2) * sequence_.length() * 2 * bytes);
    return lookahead;
  }

  void transform(const RowTable& source, const RowTable& destination, LineRange lines, double scale,
                 std::byte* scratch, Lookahead& lookahead) const {
    const Index vector_bytes = kernels_.vector_bytes();
    const Index bytes = lines.count * type_.bytes();
    const Index vectors = divide_up(bytes, vector_bytes);
    const Index last_column = std::max<Index>(0, bytes - vector_bytes);
    const Sheet staged{scratch + work_.bytes, row_pitch_, type_.bytes()};
    const auto is_direct = [&](const RowTable& side) {
      return side.base != nullptr && bytes >= vector_bytes;
    };
    const auto rows_of = [&](const RowTable& side) {
      return is_direct(side) ? Rows{side.base + lines.first * type_.bytes(), side.offsets, last_column}
                             : Rows{staged.data, staged_offsets_.data(), last_column};
    };
    const Rows work{scratch, work_.offsets.data(), (2 * vectors - 1) * vector_bytes};

    if (!is_direct(source)) stage(kernels_, type_, source.memory, lines, staged, lookahead);
    kernels_.sum_real_rows(before_.between(rows_of(source), work), lookahead);
    sequence_.run({.source = work,
                   .work = work,
                   .destination = {work.base, result_offsets_.data(), work.last_column},
                   .vectors = 2 * vectors,
                   .scale = scale,
                   .scratch = staged.from_element(std::ssize(slots_)).data},
                  lookahead);
    kernels_.sum_complex_rows(after_.between(work, rows_of(destination)), lookahead);
    if (!is_direct(destination)) unstage(kernels_, type_, staged, destination.memory, lines, lookahead);
  }

  const Kernels& kernels_;
  ElementType type_;
  PassSequence sequence_;
  SumTable before_;
  SumTable after_;
  bool prefetches_;
  Index row_bytes_;  ///< Of reals. A row of the work area is twice as long.
  Index row_pitch_;
  WorkArea work_;
  std::vector<Index> result_offsets_;
  std::vector<Index> slots_;
  std::vector<Index> staged_offsets_;
};

}  // namespace

std::unique_ptr<LineTransform> make_trigonometric_lines(const Kernels& kernels, const tasks::Step& step,
                                                        bool on_reals, const CpuOptions& options) {
  // The tile of a longer line leaves the caches, and FFTW is faster.
  constexpr Index longest_line = Index{1} << 12;
  if (step.length > longest_line) return nullptr;
  const TrigonometricTerms terms = trigonometric_terms(step.kind, step.length);
  const Radices radices = radices_across(kernels, terms.complex_length, false);
  if (radices.empty()) return nullptr;
  return std::make_unique<TrigonometricLines>(kernels, radices, terms, step, on_reals, options);
}

}  // namespace poolfft::codelets::simd
