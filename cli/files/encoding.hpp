#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <vector>

namespace poolfft::cli {

/// What stored numbers stand for, as in the CF conventions of netCDF.
struct Encoding {
  double scale = 1;
  double offset = 0;
  /// Stored numbers that mark a value as missing, as do those outside the valid range.
  std::vector<double> missing{};
  double valid_min = -std::numeric_limits<double>::infinity();
  double valid_max = std::numeric_limits<double>::infinity();

  friend bool operator==(const Encoding&, const Encoding&) = default;

  /// In the data's precision, since a file may give a float's mark as a double.
  template <class Real>
  [[nodiscard]] bool is_missing(Real stored) const {
    return stored < static_cast<Real>(valid_min) || stored > static_cast<Real>(valid_max) ||
           std::ranges::any_of(missing, [&](double mark) { return stored == static_cast<Real>(mark); });
  }

  template <class T>
  [[nodiscard]] T unpacked(T stored) const {
    using Real = decltype(std::real(stored));
    return stored * static_cast<Real>(scale) + static_cast<Real>(offset);
  }
};

}  // namespace poolfft::cli
