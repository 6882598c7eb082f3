// Tables of complex factors, in the forms that the kernels load.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <vector>

#include "codelets/cpu/simd/kernels.hpp"
#include "codelets/cpu/simd/roots.hpp"

namespace poolfft::codelets::simd {

class Twiddles {
 public:
  explicit Twiddles(const Kernels& kernels)
      : precision_(kernels.precision), lanes_(kernels.lanes), broadcasts_(kernels.broadcasts_twiddles) {}

  [[nodiscard]] const std::byte* begin() const { return reinterpret_cast<const std::byte*>(storage_.data()); }
  [[nodiscard]] const std::byte* end() const { return begin() + bytes_; }

  void append_pair(long double first, long double second) {
    for (const long double value : {first, second}) {
      if (precision_ == tasks::Precision::float32) {
        append_scalar(static_cast<float>(value));
      } else {
        append_scalar(static_cast<double>(value));
      }
    }
  }

  /// Appends {re, re} for the factor of each lane, and then {-im, im} for each.
  template <class FactorAt>
  void append_factors(FactorAt factor_at) {
    std::vector<Root> factors(lanes_);
    for (Index lane = 0; lane < lanes_; ++lane) factors[lane] = factor_at(lane);
    for (const Root& factor : factors) append_pair(factor.real, factor.real);
    for (const Root& factor : factors) append_pair(-factor.imaginary, factor.imaginary);
  }

  /// Appends one factor for all lanes.
  void append_shared(Root factor) {
    if (broadcasts_) {
      append_pair(factor.real, factor.imaginary);
    } else {
      append_factors([&](Index /*lane*/) { return factor; });
    }
  }

 private:
  struct alignas(cache_line_bytes) CacheLine {
    std::byte bytes[cache_line_bytes];
  };

  template <class Scalar>
  void append_scalar(Scalar value) {
    if (bytes_ % cache_line_bytes == 0) storage_.emplace_back();
    std::memcpy(storage_.back().bytes + bytes_ % cache_line_bytes, &value, sizeof(value));
    bytes_ += sizeof(value);
  }

  tasks::Precision precision_;
  Index lanes_;
  bool broadcasts_;
  std::vector<CacheLine> storage_;
  Index bytes_ = 0;
};

/// What links values k and length / 2 - k of a real line's spectrum, given root k of that length.
inline Root mirror_factor(Root root, bool forward) {
  return {(1 + root.imaginary) / 2, (forward ? -1 : 1) * root.real / 2};
}

/// For the turning pass along a line of `radix * rows` values.
inline Twiddles turning_twiddles(const Kernels& kernels, int radix, Index rows, bool backward) {
  Twiddles twiddles{kernels};
  const RootTable roots{rows * radix};
  for (Index next = 0; next < rows; next += kernels.lanes) {
    const Index first = std::min(next, rows - kernels.lanes);
    for (int k = 1; k < radix; ++k) {
      twiddles.append_factors([&](Index lane) { return roots((backward ? -k : k) * (first + lane)); });
    }
  }
  return twiddles;
}

}  // namespace poolfft::codelets::simd
