// From a file's bytes to the numbers that a plan takes.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include <poolfft/box.hpp>

#include "cli/files/dtype.hpp"
#include "cli/files/encoding.hpp"

namespace poolfft::cli {

/// Brings whole elements of `dtype` into this machine's byte order.
void to_native_order(const Dtype& dtype, std::span<std::byte> bytes);

/// Converts `count` elements in native order, with strides in elements. Gives how many are NaN or infinite.
template <class T>
using ConvertRow = Index (*)(const std::byte* from, Index from_stride, T* to, Index to_stride, Index count);

/// `T` is one of the four types of a plan, and complex if `dtype` is.
template <class T>
ConvertRow<T> converter_for(const Dtype& dtype);

/// Counts of the values that no transform can use.
struct Gaps {
  Index non_finite = 0;
  /// Those that the file marks so.
  Index missing = 0;
};

/// Unpacks converted elements, and adds their gaps to `gaps`. Missing values become NaN. With `fill`, all
/// gaps take that value instead, and are not counted.
template <class T>
void decode_row(const Encoding& encoding, const std::optional<double>& fill, T* row, Index stride,
                Index count, Gaps& gaps) {
  using Real = decltype(std::real(*row));
  const bool is_packed = encoding.scale != 1 || encoding.offset != 0;
  for (Index index = 0; index < count; ++index) {
    T& value = row[index * stride];
    const bool is_missing = encoding.is_missing(std::real(value));
    if (is_packed) value = encoding.unpacked(value);
    if (!is_missing && std::isfinite(std::real(value)) && std::isfinite(std::imag(value))) continue;
    if (fill || is_missing) value = static_cast<Real>(fill.value_or(std::nan("")));
    if (!fill) ++(is_missing ? gaps.missing : gaps.non_finite);
  }
}

}  // namespace poolfft::cli
