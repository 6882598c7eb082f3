// The passes of a complex transform with one line in each lane, by decimation in time.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "codelets/cpu/simd/kernels.hpp"
#include "codelets/cpu/simd/radices.hpp"
#include "codelets/cpu/simd/twiddles.hpp"

namespace poolfft::codelets::simd {

class RaderPass;

/// Lines side by side, and the memory that they pass through.
struct Tile {
  Rows source;
  Rows work;  ///< Its offsets count only with `has_work_table`.
  Rows destination;
  Index vectors = 1;
  Index repeats = 1;
  double scale = 1;
  bool has_work_table = false;
  /// Room for the rows of one butterfly. If given, source or destination is copied through it row by row.
  Rows source_relay;
  Rows destination_relay;
  std::byte* scratch = nullptr;  ///< Of `PassSequence::scratch_bytes()`.
};

struct WorkArea {
  std::vector<Index> offsets;  ///< Of the rows.
  Index bytes = 0;
};

/// Padding after every digit keeps the rows of each pass's butterflies in different cache sets.
WorkArea padded_work_area(const Radices& radices, Index row_pitch);

/// The first pass reads the source, the last writes the destination, and between them the values stay in
/// place in a work area. Every row is found through a table, so digit reversal costs nothing, and neither
/// does a backward transform: it is the forward one with its inputs reversed. Nor does Good and Thomas's
/// index map, which spares the last pass its twiddles where its radix is coprime to the others.
class PassSequence {
 public:
  PassSequence(const Kernels& kernels, Radices radices, bool backward);
  ~PassSequence();

  [[nodiscard]] const Radices& radices() const { return radices_; }
  [[nodiscard]] Index length() const { return static_cast<Index>(source_slots_.size()); }

  /// How often each value passes through a kernel.
  [[nodiscard]] Index passes() const { return passes_; }
  [[nodiscard]] Index scratch_bytes() const;

  /// Where the offset of a row belongs in the source's table, and in the destination's.
  [[nodiscard]] Index source_slot(Index row) const { return source_slots_[row]; }
  [[nodiscard]] Index destination_slot(Index row) const { return destination_slots_[row]; }
  [[nodiscard]] const std::vector<Index>& destination_slots() const { return destination_slots_; }

  /// Sets the rows of the work area: those that the first pass writes, in the order of its slots.
  void set_work_rows(const std::vector<Index>& offsets);

  /// For a tile that works in other rows than those: `offset_of` takes their places in the same order.
  template <class OffsetOf>
  void write_work_table(Index* table, OffsetOf offset_of) const {
    for (const Stage& stage : stages_) {
      for (const Index position : stage.positions) *table++ = offset_of(position);
    }
  }
  [[nodiscard]] Index work_table_bytes() const {
    return std::ssize(stages_) * length() * Index{sizeof(Index)};
  }

  void run(const Tile& tile, Lookahead& lookahead) const;

 private:
  struct Stage {
    int radix;
    Index span;  ///< The length of the transforms that it combines.
    const Kernels::ForRadix* kernels;
    Twiddles twiddles;
    Twiddles odd_radix_roots;
    std::vector<Index> positions;  ///< Of the row in each slot.
    std::vector<Index> work_offsets;
  };

  void run_stage(const Stage& stage, const Tile& tile, Index first_row, Index rows,
                 Lookahead& lookahead) const;
  void run_butterflies(const Stage& stage, const Pass& pass, std::byte* scratch, Lookahead& lookahead) const;

  const Kernels& kernels_;
  Radices radices_;
  std::vector<Stage> stages_;
  std::unique_ptr<const RaderPass> rader_;  ///< Runs the first stage, if that convolves.
  Index passes_;
  std::vector<Index> source_slots_;
  std::vector<Index> destination_slots_;
};

/// Butterflies of a large prime radix p, as cyclic convolutions of length p - 1 by a sequence of their own.
///
/// Both of Rader's permutations are in the tables of rows. So are the zeros, where p - 1 has a large factor
/// itself and the convolution is padded to a smooth length.
class RaderPass {
 public:
  RaderPass(const Kernels& kernels, int prime);

  [[nodiscard]] Index scratch_bytes() const { return 2 * (table_bytes() + work_.bytes + pitch_); }
  [[nodiscard]] Index passes() const;
  void run(const Pass& pass, std::byte* scratch, Lookahead& lookahead) const;

 private:
  [[nodiscard]] Index table_bytes() const {
    return round_up(sequence_.length() * Index{sizeof(Index)}, cache_line_bytes);
  }
  void convolve(const Rows& from, const Rows& to, Index vectors, double scale, std::byte* scratch,
                Lookahead& lookahead) const;

  const Kernels& kernels_;
  int prime_;
  PassSequence sequence_;
  Index strip_vectors_;  ///< A wide tile goes in strips, whose work stays in the second cache.
  Index pitch_;
  WorkArea work_;
  /// The butterfly's row for each slot of the sequence, or 0 for padding.
  std::vector<Index> inputs_;
  std::vector<Index> outputs_;
  std::vector<Index> spectrum_offsets_;
  std::vector<Index> product_offsets_;
  Twiddles factors_;
};

}  // namespace poolfft::codelets::simd
