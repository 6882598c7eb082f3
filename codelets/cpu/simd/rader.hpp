// Butterflies of a large prime radix p, as cyclic convolutions of length p - 1.
#pragma once

#include <cstddef>
#include <vector>

#include "codelets/cpu/simd/pass_sequence.hpp"

namespace poolfft::codelets::simd {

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
