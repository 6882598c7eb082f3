// What a program asked FFTW's planner for, whichever entry it used.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <poolfft/export.hpp>
#include <poolfft/options.hpp>

namespace poolfft::fftw {

enum class Precision { float32, float64 };
enum class Kind { forward, backward, real_to_complex, complex_to_real, real_to_real };

/// Strides count the elements of their own array. Physical space is the input, except from complex to real.
struct Axis {
  Index length = 1;
  Index physical_stride = 0;
  Index spectral_stride = 0;
  /// `none` makes it an axis of the batch.
  AxisKind kind = AxisKind::none;
  /// The spectrum keeps length / 2 + 1 values of it.
  bool is_halved = false;

  [[nodiscard]] bool is_transformed() const { return kind != AxisKind::none; }
  [[nodiscard]] Index spectral_length() const { return is_halved ? length / 2 + 1 : length; }
  bool operator==(const Axis&) const = default;
};

/// Where the values of an array lie.
struct Layout {
  struct Extent {
    Index length = 1;
    Index stride_bytes = 0;
  };
  std::vector<Extent> extents;
  Index element_bytes = 0;

  /// The offsets of its first byte, and of the one after its last.
  [[nodiscard]] POOLFFT_API std::pair<Index, Index> span() const;
};

struct POOLFFT_API Problem {
  Precision precision = Precision::float64;
  Kind kind = Kind::forward;
  void* input = nullptr;
  void* output = nullptr;
  unsigned flags = 0;
  /// In FFTW's order, and then the batch.
  std::vector<Axis> axes{};
  /// Set where the arguments are invalid, or ask for what `axes` cannot express.
  const char* obstacle = nullptr;

  /// Adds an axis with FFTW's strides, and with its `fftw_r2r_kind` from reals to reals.
  void add_axis(Index length, Index input_stride, Index output_stride, bool is_last, int real_kind);
  void add_batch(Index length, Index input_stride, Index output_stride);
  /// False, with an obstacle, for a number of dimensions that is no size of an array.
  bool accepts_rank(int rank);

  [[nodiscard]] bool is_in_place() const { return input == output; }
  [[nodiscard]] bool is_real() const {
    return kind == Kind::real_to_complex || kind == Kind::complex_to_real;
  }
  [[nodiscard]] Index scalar_bytes() const { return precision == Precision::float32 ? 4 : 8; }
  [[nodiscard]] Index physical_bytes() const { return scalar_bytes() * (kind <= Kind::backward ? 2 : 1); }
  [[nodiscard]] Index spectral_bytes() const { return scalar_bytes() * (kind == Kind::real_to_real ? 1 : 2); }
  /// Of all transforms of the batch together.
  [[nodiscard]] double points() const;
  [[nodiscard]] Layout input_layout() const;
  [[nodiscard]] Layout output_layout() const;
  /// As "12 of 64x64x64, double, forward, in place".
  [[nodiscard]] std::string description() const;
};

}  // namespace poolfft::fftw
