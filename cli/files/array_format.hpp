#pragma once

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "cli/files/dtype.hpp"
#include "cli/files/encoding.hpp"
#include "cli/files/hyperslab.hpp"

namespace poolfft::cli {

/// Says what is wrong with a file, in words that can follow its name.
struct FormatError : std::runtime_error {
  using runtime_error::runtime_error;
};

/// How a file lays out one array.
struct ArrayFormat {
  Dtype dtype{};
  Indices shape{};
  /// The axes as they are stored, the slowest first. Empty for C's order.
  Indices axis_order{};
  Encoding encoding{};

  [[nodiscard]] bool has_c_order() const { return std::ranges::is_sorted(axis_order); }
  /// One value for each axis, in the order in which the axes are stored.
  [[nodiscard]] Indices as_stored(const Indices& values) const {
    return axis_order.empty() ? values : permuted(values, axis_order);
  }

  /// Nothing if that is more than 2^62, which leaves room to add a header.
  [[nodiscard]] std::optional<Index> bytes() const {
    Index total = dtype.bytes;
    for (const Index length : shape) {
      if (__builtin_mul_overflow(total, length, &total) || total > Index{1} << 62) return std::nullopt;
    }
    return total;
  }
};

}  // namespace poolfft::cli
