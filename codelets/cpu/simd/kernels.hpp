// The inner loops, compiled once for each SIMD target and precision. All that plans and calls them is
// compiled only once, and counts in bytes.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "codelets/cpu/simd/lookahead.hpp"
#include "tasks/operation.hpp"

#define POOLFFT_UNROLL _Pragma("GCC unroll 64")

/// The `Fillers` that are each target's FUNCTION.
#define POOLFFT_FILLERS(FUNCTION)                                                                      \
  {                                                                                                    \
    HWY_CHOOSE_AVX3(FUNCTION), HWY_CHOOSE_AVX2(FUNCTION), HWY_CHOOSE_NEON(FUNCTION),                   \
        (HWY_STATIC_TARGET & (HWY_SCALAR | HWY_EMU128)) != 0 ? HWY_STATIC_DISPATCH(FUNCTION) : nullptr \
  }

namespace poolfft::codelets::simd {

inline constexpr int largest_unrolled_radix = 32;
using tasks::largest_prime;
using tasks::largest_radix;
inline constexpr int longest_whole_line = 64;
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

/// Lines that are one butterfly long.
struct WholePass {
  const std::byte* from = nullptr;
  Index from_stride = 0;  ///< Between the elements of columns, or between rows.
  std::byte* to = nullptr;
  Index to_stride = 0;
  Index lines = 0;  ///< Of columns, whole vectors unless the target has masks.
  double scale = 1;
  bool backward = false;
  /// Only for columns.
  Index repeats = 1;
  Index from_repeat = 0;
  Index to_repeat = 0;
};

/// A step between real lines that adjoin, or their spectra, and a tile of complex lines. In the tile it may
/// touch the rest of the last vector, or of the last two beside reals.
struct RealRows {
  const std::byte* from = nullptr;
  Index from_stride = 0;
  std::byte* to = nullptr;
  Index to_stride = 0;
  Index length = 0;  ///< In reals.
  Index lines = 0;
  const std::byte* twiddles = nullptr;  ///< For each pair of rows, as `Twiddles::append_factors` puts them.
};

/// Multiplies each row of a spectrum by its factor. The butterfly's first input stays out of the convolution,
/// and is added here to the product's mean and to the first output.
struct RaderProduct {
  Rows from;
  Rows to;
  Index rows = 0;
  Index vectors = 0;
  const std::byte* factors = nullptr;  ///< As `Twiddles::append_shared` puts them.
  Rows first_input;                    ///< These two have no offsets.
  Rows first_output;
  double scale = 1;  ///< Of the first input.
};

/// Multiplies each value of a tile by its own factor, and by that of its row.
struct TileProduct {
  std::byte* values = nullptr;
  const std::byte* factors = nullptr;  ///< Laid out as the values.
  const std::byte* row_factors = nullptr;
  Index rows = 0;
  Index row_bytes = 0;  ///< Whole vectors, with no gap after them.
};

/// Dense rows become dense columns.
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
  };
  struct ForLength {
    void (*columns)(const WholePass&, Lookahead&) = nullptr;  ///< Neighbouring lines adjoin.
    void (*rows)(const WholePass&, Lookahead&) = nullptr;     ///< The elements of a line adjoin.
    /// For this many reals. All lanes share a value's twiddle, and `nyquist` is the last value of an odd line
    /// too.
    void (*real_rows)(const ShortRealLines&, Lookahead&) = nullptr;
    void (*spectrum_rows)(const ShortRealLines&, Lookahead&) = nullptr;
  };

  std::string target;
  tasks::Precision precision = tasks::Precision::float64;
  Index lanes = 1;  ///< Complex values in a vector.
  Index element_bytes = 0;
  int registers = 16;
  /// Instructions can spread a scalar from memory over the lanes, so a shared twiddle is stored only once.
  bool broadcasts_twiddles = false;
  bool has_masks = false;
  const Kernels* narrower = nullptr;  ///< A target with shorter vectors that the same machines run.

  std::array<ForRadix, largest_unrolled_radix + 1> unrolled{};
  ForRadix odd_radix;
  std::array<ForLength, longest_whole_line + 1> whole{};
  void (*unpack_spectrum)(const MirrorPass&, Lookahead&) = nullptr;
  void (*pack_spectrum)(const MirrorPass&, Lookahead&) = nullptr;  ///< Gives half of the packed transform.
  void (*copy_rows)(const Rows& from, const Rows& to, Index count, Lookahead&) = nullptr;
  void (*transpose)(const Transposition&, Lookahead&) = nullptr;
  void (*transpose_reals)(const Transposition&, Lookahead&) = nullptr;
  void (*pair_rows)(const RealRows&, Lookahead&) = nullptr;
  void (*unpair_rows)(const RealRows&, Lookahead&) = nullptr;
  void (*unpack_rows)(const RealRows&, Lookahead&) = nullptr;
  void (*pack_rows)(const RealRows&, Lookahead&) = nullptr;
  void (*reflect_rows)(const RealRows&, Lookahead&) = nullptr;
  void (*multiply_rows)(const RaderProduct&, Lookahead&) = nullptr;
  void (*multiply_tile)(const TileProduct&, Lookahead&) = nullptr;
  void (*sum_real_rows)(const RowSums&, Lookahead&) = nullptr;
  void (*sum_complex_rows)(const RowSums&, Lookahead&) = nullptr;

  [[nodiscard]] Index vector_bytes() const { return lanes * element_bytes; }
  [[nodiscard]] Index twiddle_bytes() const {
    return broadcasts_twiddles ? element_bytes : 2 * vector_bytes();
  }
  [[nodiscard]] bool unrolls(int radix) const {
    return radix <= largest_unrolled_radix && unrolled[radix].plain.single != nullptr;
  }
  [[nodiscard]] bool takes_whole(Index length) const {
    return length <= longest_whole_line && whole[length].columns != nullptr;
  }
};

/// For AVX-512, AVX2, NEON and the portable target. Null for those that are not compiled.
using Fillers = std::array<void (*)(Kernels&), 4>;
template <class Real>
Fillers whole_kernel_fillers();
template <>
Fillers whole_kernel_fillers<float>();
template <>
Fillers whole_kernel_fillers<double>();

/// One for each target that this machine runs, the best first.
template <class Real>
const std::vector<Kernels>& runnable_kernels();
template <>
const std::vector<Kernels>& runnable_kernels<float>();
template <>
const std::vector<Kernels>& runnable_kernels<double>();

/// Those of `target`, or the best if that is empty. Throws Error.
const Kernels& kernels_for(tasks::Precision precision, const std::string& target);

}  // namespace poolfft::codelets::simd
