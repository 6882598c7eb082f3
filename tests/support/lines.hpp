// The reference for one step of any kind, shortened or not: direct sums in long double, as NumPy and SciPy
// define them, without scaling.
#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "support/oracle.hpp"

namespace poolfft::oracle {

/// In the order of `tasks::LineKind`.
enum class LineKind {
  forward,
  backward,
  real_to_complex,
  complex_to_real,
  dct1,
  dct2,
  dct3,
  dct4,
  dst1,
  dst2,
  dst3,
  dst4,
};

struct LineStep {
  LineKind kind = LineKind::forward;
  Index length = 1;  ///< For the real kinds, the number of reals.
  /// Where not 0, a line has only this many values: the first, or in the spectrum of `forward` and
  /// `backward` the first (m + 1) / 2 and the last m / 2.
  Index short_source = 0;
  Index short_destination = 0;
  /// Where not 0, the value of this index stands for both signs of its wavenumber, as in
  /// `scipy.signal.resample`.
  Index nyquist = 0;

  [[nodiscard]] Index source_length() const {
    if (short_source > 0) return short_source;
    return kind == LineKind::complex_to_real ? length / 2 + 1 : length;
  }
  [[nodiscard]] Index destination_length() const {
    if (short_destination > 0) return short_destination;
    return kind == LineKind::real_to_complex ? length / 2 + 1 : length;
  }
};

namespace detail {

#ifdef POOLFFT_EMULATED
/// ARM's long doubles are software, and take an emulator microseconds. Kahan's sum of doubles errs by far
/// less than the tests allow.
using Term = double;
struct Sum {
  double value = 0;
  double excess = 0;

  void add(double term) {
    const double corrected = term - excess;
    const double next = value + corrected;
    excess = (next - value) - corrected;
    value = next;
  }
};
#else
using Term = long double;
struct Sum {
  long double value = 0;

  void add(long double term) { value += term; }
};
#endif
using Terms = std::vector<std::complex<Term>>;

/// The matrix of a full step. The share of value j in result k is weight(j) * wave(phase(j, k)).
class LineMatrix {
 public:
  LineMatrix(LineKind kind, Index length) : kind_(kind), length_(length) {
    const Index period = kind == LineKind::dct1   ? 8 * (length - 1)
                         : kind == LineKind::dst1 ? 8 * (length + 1)
                         : kind > LineKind::dct1  ? 8 * length
                                                  : length;
    for (Index phase = 0; phase < period; ++phase) {
      const Exact root = std::polar(1.0L, 2 * std::numbers::pi_v<long double> * phase / period);
      waves_.emplace_back(kind >= LineKind::dst1   ? Exact{root.imag()}
                          : kind >= LineKind::dct1 ? Exact{root.real()}
                          : kind == LineKind::forward || kind == LineKind::real_to_complex ? std::conj(root)
                                                                                           : root);
    }
  }

  [[nodiscard]] std::complex<Term> at(Index j, Index k) const {
    return weight(j) * waves_[phase(j, k) % std::ssize(waves_)];
  }

  /// Whether complex-to-real ignores the imaginary part of value j.
  [[nodiscard]] bool takes_as_real(Index j) const {
    return kind_ == LineKind::complex_to_real && (j == 0 || 2 * j == length_);
  }

 private:
  [[nodiscard]] Index phase(Index j, Index k) const {
    switch (kind_) {
      case LineKind::dct1:
        return 2 * j * 2 * k;
      case LineKind::dct2:
        return (2 * j + 1) * 2 * k;
      case LineKind::dct3:
        return 2 * j * (2 * k + 1);
      case LineKind::dst1:
        return (2 * j + 2) * (2 * k + 2);
      case LineKind::dst2:
        return (2 * j + 1) * (2 * k + 2);
      case LineKind::dst3:
        return (2 * j + 2) * (2 * k + 1);
      case LineKind::dct4:
      case LineKind::dst4:
        return (2 * j + 1) * (2 * k + 1);
      default:
        return j * k;
    }
  }

  [[nodiscard]] Term weight(Index j) const {
    switch (kind_) {
      case LineKind::complex_to_real:
        return takes_as_real(j) ? 1 : 2;
      case LineKind::dct1:
        return j == 0 || j == length_ - 1 ? 1 : 2;
      case LineKind::dct3:
        return j == 0 ? 1 : 2;
      case LineKind::dst3:
        return j == length_ - 1 ? 1 : 2;
      default:
        return kind_ > LineKind::dct1 ? 2 : 1;
    }
  }

  LineKind kind_;
  Index length_;
  Terms waves_;
};

}  // namespace detail

/// Applies the step to every line along `axis` (0 is z), on which `shape` has the step's source length. The
/// result has its destination length there.
inline Grid transform_lines(const Grid& grid, const Index3& shape, int axis, const LineStep& step) {
  const Index sources = step.source_length();
  const Index results = step.destination_length();
  const auto position = [&](Index index, Index held, bool split) {
    return split && index >= (held + 1) / 2 ? index + step.length - held : index;
  };
  const detail::LineMatrix matrix{step.kind, step.length};
  const Index stride = dense_strides(shape)[axis];
  const Index lines = shape.product() / sources;
  Grid result(lines * results);
  const detail::Terms values(grid.begin(), grid.end());
  detail::Terms row(sources);
  for (Index k = 0; k < results; ++k) {
    for (Index j = 0; j < sources; ++j) {
      row[j] = matrix.at(position(j, sources, step.kind == LineKind::backward),
                         position(k, results, step.kind == LineKind::forward));
      const bool is_backward = step.kind == LineKind::backward || step.kind == LineKind::complex_to_real;
      if (step.nyquist > 0 && (is_backward ? j : k) == step.nyquist)
        row[j] = row[j].real() * (is_backward ? 1 : 2) / (step.kind == LineKind::complex_to_real ? 2 : 1);
    }
    for (Index line = 0; line < lines; ++line) {
      // Spelled out, since the operator of std::complex calls a slow routine that rescues infinities.
      detail::Sum real;
      detail::Sum imaginary;
      const Index first = line / stride * sources * stride + line % stride;
      for (Index j = 0; j < sources; ++j) {
        const auto& value = values.at(first + j * stride);
        const detail::Term value_imaginary = matrix.takes_as_real(j) ? 0 : value.imag();
        real.add(value.real() * row[j].real() - value_imaginary * row[j].imag());
        imaginary.add(value.real() * row[j].imag() + value_imaginary * row[j].real());
      }
      result[(line / stride * results + k) * stride + line % stride] = {
          real.value, step.kind == LineKind::complex_to_real ? 0 : imaginary.value};
    }
  }
  return result;
}

}  // namespace poolfft::oracle
