#include "codelets/cpu/simd/trigonometric_terms.hpp"

#include <utility>

namespace poolfft::codelets::simd {
namespace {

using tasks::LineKind;

constexpr Root one{1, 0};
constexpr Root imaginary_unit{0, 1};

Root conjugate(Root value) { return {value.real, -value.imaginary}; }

/// The terms round the Fourier transform of a real sequence, which takes half the length where that is whole.
class RealSequence {
 public:
  explicit RealSequence(Index length) : length_(length), terms_{halved() ? length / 2 : length} {}

  /// The sequence has sign * x[real] at `position`.
  void put(Index position, Index real, long double sign = 1) {
    const Root part = halved() && position % 2 == 1 ? imaginary_unit : one;
    terms_.before.push_back({real, halved() ? position / 2 : position, sign * part});
  }

  /// y[real] is the real part of the spectrum at `frequency`, times `factor`.
  void take(Index frequency, Index real, Root factor) {
    if (!halved()) {
      terms_.after.push_back({real, frequency, factor});
      return;
    }
    const Index half = length_ / 2;
    const Root root = unit_root(frequency, length_);
    const Root direct{(1 + root.imaginary) / 2, -root.real / 2};
    const Root mirrored{(1 - root.imaginary) / 2, root.real / 2};
    terms_.after.push_back({real, frequency % half, factor * direct});
    terms_.after.push_back({real, (length_ - frequency) % half, conjugate(factor * mirrored)});
  }

  TrigonometricTerms terms() && { return std::move(terms_); }

 private:
  [[nodiscard]] bool halved() const { return length_ % 2 == 0; }

  Index length_;
  TrigonometricTerms terms_;
};

// Type I transforms the whole even or odd extension. The known ways to half that length lose digits.
TrigonometricTerms dct1(Index length) {
  const Index period = 2 * (length - 1);
  RealSequence extension{period};
  for (Index j = 0; j < period; ++j) extension.put(j, j < length ? j : period - j);
  for (Index k = 0; k < length; ++k) extension.take(k, k, one);
  return std::move(extension).terms();
}

TrigonometricTerms dst1(Index length) {
  const Index period = 2 * (length + 1);
  RealSequence extension{period};
  for (Index j = 0; j < length; ++j) {
    extension.put(j + 1, j);
    extension.put(period - j - 1, j, -1);
    extension.take(j + 1, j, imaginary_unit);
  }
  return std::move(extension).terms();
}

/// Makhoul's order: the even points, and then the odd ones backwards.
Index folded(Index index, Index length) { return index % 2 == 0 ? index / 2 : length - (index + 1) / 2; }

long double alternating(Index index) { return index % 2 == 0 ? 1 : -1; }

TrigonometricTerms dct2(Index length) {
  RealSequence sequence{length};
  for (Index j = 0; j < length; ++j) {
    sequence.put(folded(j, length), j);
    sequence.take(j, j, 2 * unit_root(j, 4 * length));
  }
  return std::move(sequence).terms();
}

/// The transpose of type II, with half the weight on the first point.
TrigonometricTerms dct3(Index length) {
  TrigonometricTerms terms = dct2(length);
  std::swap(terms.before, terms.after);
  for (Term& term : terms.before) {
    if (term.real == 0) term.factor = 0.5L * term.factor;
  }
  return terms;
}

TrigonometricTerms dct4(Index length) {
  TrigonometricTerms terms{length % 2 == 0 ? length / 2 : length};
  for (Index j = 0; j < terms.complex_length; ++j) {
    if (length % 2 == 0) {
      const Root before = unit_root(4 * j + 1, 8 * length);
      const Root after = 2 * unit_root(j, 2 * length);
      terms.before.push_back({2 * j, j, before});
      terms.before.push_back({length - 1 - 2 * j, j, imaginary_unit * before});
      terms.after.push_back({2 * j, j, after});
      terms.after.push_back({length - 1 - 2 * j, j, imaginary_unit * after});
    } else {
      const Index position = folded(j, length);
      terms.before.push_back({j, position, alternating(j) * unit_root(position, 2 * length)});
      terms.after.push_back({j, j, 2 * unit_root(2 * j + 1, 8 * length)});
    }
  }
  return terms;
}

/// A DST of type II to IV is that DCT with alternating signs on one side, and the other side reversed.
TrigonometricTerms with_sines(TrigonometricTerms terms, Index length, bool reverse_output) {
  for (Term& term : reverse_output ? terms.after : terms.before) term.real = length - 1 - term.real;
  for (Term& term : reverse_output ? terms.before : terms.after) {
    term.factor = alternating(term.real) * term.factor;
  }
  return terms;
}

}  // namespace

TrigonometricTerms trigonometric_terms(LineKind kind, Index length) {
  switch (kind) {
    case LineKind::dct1:
      return dct1(length);
    case LineKind::dct2:
      return dct2(length);
    case LineKind::dct3:
      return dct3(length);
    case LineKind::dct4:
      return dct4(length);
    case LineKind::dst1:
      return dst1(length);
    case LineKind::dst2:
      return with_sines(dct2(length), length, true);
    case LineKind::dst3:
      return with_sines(dct3(length), length, false);
    default:
      return with_sines(dct4(length), length, false);
  }
}

}  // namespace poolfft::codelets::simd
