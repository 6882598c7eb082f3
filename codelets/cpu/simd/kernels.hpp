// The inner loops, compiled once for each SIMD target and precision. All that plans and calls them is
// compiled only once, and counts in bytes.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "codelets/cpu/simd/lookahead.hpp"
#include "tasks/operation.hpp"

namespace poolfft::codelets::simd {

inline constexpr int largest_unrolled_radix = 32;
inline constexpr int largest_radix = 127;
/// The kernel for large odd radices computes this many pairs of outputs at once.
inline constexpr int odd_radix_block = 4;

/// Rows of complex values that a pass reads or writes.
struct Rows {
  std::byte* base = nullptr;
  const Index* offsets = nullptr;  ///< `radix` for each butterfly.
  /// Where the last vector of a row starts. In an array it may overlap the one before, to end with the row.
  Index last_column = 0;
  Index repeat_stride = 0;
};

/// Forward butterflies between rows, with one transform in each lane.
struct Pass {
  Rows from;
  Rows to;
  int radix = 1;
  Index rows = 1;     ///< Of all butterflies together.
  Index vectors = 1;  ///< In a row.
  Index repeats = 1;
  /// For each input from 1 of each butterfly, as `Twiddles::append_shared` puts them. Used round and round.
  const std::byte* twiddles = nullptr;
  const std::byte* twiddles_end = nullptr;
  double scale = 1;  ///< For the scaled kernels.
  const std::byte* odd_radix_roots = nullptr;
};

/// The first pass along dense lines. It leaves each as `length / radix` rows of `radix` shorter transforms.
struct TurningPass {
  Rows from;  ///< Offsets of one butterfly; a repeat is a line.
  std::byte* to = nullptr;
  Index to_stride = 0;
  Index lines = 0;
  /// For each output from 1 of each vector of a row, as `Twiddles::append_factors` puts them.
  const std::byte* twiddles = nullptr;
};

/// Whole dense lines of `lanes * radix` values, which stay in registers from the turning pass to the last.
struct ShortLines {
  Rows from;  ///< As in TurningPass.
  Rows to;
  Index lines = 0;
  const std::byte* twiddles = nullptr;
  double scale = 1;
};

/// Converts between the spectrum of a real line and the transform of its even and odd points as one
/// complex line.
struct MirrorPass {
  std::byte* packed = nullptr;
  Index packed_stride = 0;
  std::byte* spectrum = nullptr;
  Index spectrum_stride = 0;
  std::byte* nyquist = nullptr;  ///< The spectrum's last value, which may lie apart.
  Index nyquist_stride = 0;
  Index half_length = 0;      ///< More than the lanes.
  Index spectrum_length = 0;  ///< Later values are neither read nor written.
  Index lines = 0;
  const std::byte* twiddles = nullptr;  ///< As in TurningPass.
};

/// Short lines and their mirror pass in one, so that the complex line never leaves the registers.
struct ShortRealLines {
  MirrorPass mirror;  ///< `packed` is the reals, and the twiddles start at value 0.
  const std::byte* twiddles = nullptr;
  double scale = 1;
};

/// Makes each row a sum of a few others, times factors. One side has reals, and the other twice as many
/// vectors of complex values, none of which overlap.
struct RowSums {
  Rows from;
  Rows to;
  Index rows = 0;
  int terms = 0;                   ///< In each sum: 2 or 4 rows of reals, or 1 or 2 of complex values.
  const Index* sources = nullptr;  ///< The row of each term.
  /// A pair of scalars for each term: the parts that a real gives, or the weights of a complex value's parts.
  const std::byte* factors = nullptr;
};

/// Dense rows become dense columns. Both are at least a vector long.
struct Transposition {
  const std::byte* from = nullptr;
  Index from_stride = 0;
  std::byte* to = nullptr;
  Index to_stride = 0;
  Index rows = 0;
  Index columns = 0;
};

struct Kernels {
  /// Kernels that a radix lacks are null.
  struct ForRadix {
    /// Two ways to the same bits.
    struct Passes {
      void (*single)(const Pass&, Lookahead&) = nullptr;
      /// Takes two vectors of a row at once, which makes a whole cache line where vectors are half of one.
      void (*twin)(const Pass&, Lookahead&) = nullptr;
    };
    Passes plain;
    Passes scaled;
    Passes twiddled;  ///< The largest radices lack these, and so can only come first.

    void (*turning)(const TurningPass&, Lookahead&) = nullptr;
    void (*short_lines)(const ShortLines&, Lookahead&) = nullptr;
    void (*short_real_lines)(const ShortRealLines&, Lookahead&) = nullptr;
    void (*short_spectra)(const ShortRealLines&, Lookahead&) = nullptr;
    /// For lines of `2 * radix` reals, one in each lane. All lanes share a value's twiddle.
    void (*tiny_real_lines)(const ShortRealLines&, Lookahead&) = nullptr;
    void (*tiny_spectra)(const ShortRealLines&, Lookahead&) = nullptr;
  };

  std::string target;
  tasks::Precision precision = tasks::Precision::float64;
  Index lanes = 1;  ///< Complex values in a vector.
  Index element_bytes = 0;
  int registers = 16;
  /// Instructions can spread a scalar from memory over the lanes, so a shared twiddle is stored only once.
  bool broadcasts_twiddles = false;
  const Kernels* narrower = nullptr;  ///< A target with shorter vectors that the same machines run.

  std::array<ForRadix, largest_unrolled_radix + 1> unrolled{};
  ForRadix odd_radix;
  void (*unpack_spectrum)(const MirrorPass&, Lookahead&) = nullptr;
  void (*pack_spectrum)(const MirrorPass&, Lookahead&) = nullptr;  ///< Gives half of the packed transform.
  void (*copy_rows)(const Rows& from, const Rows& to, Index count, Lookahead&) = nullptr;
  void (*transpose)(const Transposition&, Lookahead&) = nullptr;
  void (*transpose_reals)(const Transposition&, Lookahead&) = nullptr;
  void (*sum_real_rows)(const RowSums&, Lookahead&) = nullptr;
  void (*sum_complex_rows)(const RowSums&, Lookahead&) = nullptr;

  [[nodiscard]] Index vector_bytes() const { return lanes * element_bytes; }
  [[nodiscard]] Index twiddle_bytes() const {
    return broadcasts_twiddles ? element_bytes : 2 * vector_bytes();
  }
  [[nodiscard]] bool unrolls(int radix) const {
    return radix <= largest_unrolled_radix && unrolled[radix].plain.single != nullptr;
  }
};

/// One for each target that this machine runs, the best first.
template <class Real>
const std::vector<Kernels>& runnable_kernels();
template <>
const std::vector<Kernels>& runnable_kernels<float>();
template <>
const std::vector<Kernels>& runnable_kernels<double>();

}  // namespace poolfft::codelets::simd
