// Roots of unity, correct to the last bit of a double, at compile time too.
#pragma once

#include <numbers>

#include <poolfft/box.hpp>

namespace poolfft::codelets::simd {

struct Root {
  long double real = 1;
  long double imaginary = 0;
};

constexpr Root operator*(Root a, Root b) {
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

}  // namespace poolfft::codelets::simd
