// Roots of unity, correct to the last bit of a double, at compile time too.
#pragma once

#include <bit>
#include <cstdint>
#include <numbers>
#include <vector>

#include <poolfft/box.hpp>

namespace poolfft::codelets::simd {

template <class Real>
struct RootIn {
  Real real = 1;
  Real imaginary = 0;
};
using Root = RootIn<long double>;

template <class Real>
constexpr RootIn<Real> operator*(RootIn<Real> a, RootIn<Real> b) {
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}
constexpr Root operator*(long double a, Root b) { return {a * b.real, a * b.imaginary}; }

/// exp(-2 pi i power / order), for any integer power.
constexpr Root unit_root(Index power, Index order) {
  // Whole quarter turns are exact, and leave an angle of at most pi/4 to the series.
  const Index reduced = (power % order + order) % order;
  const Index quarters = (8 * reduced + order) / (2 * order);
  const long double angle = std::numbers::pi_v<long double> / 2 *
                            static_cast<long double>(4 * reduced - quarters * order) /
                            static_cast<long double>(order);
  long double cosine = 1;
  long double sine = 1;
  for (int term = 20; term > 0; term -= 2) {
    cosine = 1 - cosine * angle * angle / (term * (term - 1));
    sine = 1 - sine * angle * angle / (term * (term + 1));
  }
  Root root{cosine, -sine * angle};
  for (Index turn = 0; turn < quarters; ++turn) root = {root.imaginary, -root.real};
  return root;
}

/// Many roots of one order. The series is slow, so those of a high order are products from two short tables.
template <class Real = long double>
class RootTable {
 public:
  explicit RootTable(Index order)
      : order_(order), low_bits_(std::bit_width(static_cast<std::uint64_t>(order)) / 2) {
    constexpr Index highest_without_tables = 4096;
    if (order <= highest_without_tables) return;
    for (Index power = 0; power < Index{1} << low_bits_; ++power) low_.push_back(by_series(power));
    for (Index power = 0; power < order; power += Index{1} << low_bits_) high_.push_back(by_series(power));
  }

  [[nodiscard]] RootIn<Real> operator()(Index power) const {
    if (low_.empty()) return by_series(power);
    if (power < 0 || power >= order_) power = (power % order_ + order_) % order_;
    return high_[power >> low_bits_] * low_[power & ((Index{1} << low_bits_) - 1)];
  }

 private:
  [[nodiscard]] RootIn<Real> by_series(Index power) const {
    const Root root = unit_root(power, order_);
    return {static_cast<Real>(root.real), static_cast<Real>(root.imaginary)};
  }

  Index order_;
  int low_bits_;
  std::vector<RootIn<Real>> low_;
  std::vector<RootIn<Real>> high_;
};

}  // namespace poolfft::codelets::simd
