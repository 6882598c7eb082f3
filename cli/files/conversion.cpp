#include "cli/files/conversion.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <stdexcept>

namespace poolfft::cli {
namespace {

struct Boolean {
  std::uint8_t byte;
};

struct Half {
  std::uint16_t bits;
};

struct ComplexShort {
  std::int16_t real;
  std::int16_t imag;
};

template <class Number>
Number value_of(Number number) {
  return number;
}

int value_of(Boolean boolean) { return boolean.byte != 0 ? 1 : 0; }

std::complex<float> value_of(ComplexShort pair) {
  return {static_cast<float>(pair.real), static_cast<float>(pair.imag)};
}

float value_of(Half half) {
  const std::uint32_t magnitude = half.bits & 0x7fffU;
  float value = 0;
  if (magnitude < 0x400U) {
    value = static_cast<float>(magnitude) * 0x1p-24F;  // Subnormal.
  } else {
    // Moves the exponent's bias from 15 to 127, or all ones to all ones.
    const std::uint32_t bias = magnitude < 0x7c00U ? 127 - 15 : 255 - 31;
    value = std::bit_cast<float>((magnitude << 13U) + (bias << 23U));
  }
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) | (half.bits & 0x8000U) << 16U);
}

template <class Stored, class T>
Index convert_row(const std::byte* from, Index from_stride, T* to, Index to_stride, Index count) {
  Index non_finite = 0;
  for (Index index = 0; index < count; ++index) {
    Stored stored{};
    std::memcpy(&stored, from + index * from_stride * Index{sizeof stored}, sizeof stored);
    const auto value = static_cast<T>(value_of(stored));
    to[index * to_stride] = value;
    non_finite += std::isfinite(std::real(value)) && std::isfinite(std::imag(value)) ? 0 : 1;
  }
  return non_finite;
}

/// The converter from the first of `Stored` that has `bytes`.
template <class T, class... Stored>
ConvertRow<T> by_size(int bytes) {
  for (const auto& [size, convert] :
       {std::pair<int, ConvertRow<T>>{sizeof(Stored), convert_row<Stored, T>}...}) {
    if (size == bytes) return convert;
  }
  throw std::logic_error{"no conversion from a dtype of this size"};
}

template <std::size_t Size>
void reverse_each(std::span<std::byte> bytes) {
  for (auto word = bytes.begin(); word != bytes.end(); word += Size) std::reverse(word, word + Size);
}

}  // namespace

void to_native_order(const Dtype& dtype, std::span<std::byte> bytes) {
  if (!dtype.swapped) return;
  switch (dtype.kind == Dtype::Kind::complex ? dtype.bytes / 2 : dtype.bytes) {
    case 2:
      return reverse_each<2>(bytes);
    case 4:
      return reverse_each<4>(bytes);
    case 8:
      return reverse_each<8>(bytes);
    default:
      return reverse_each<sizeof(long double)>(bytes);
  }
}

template <class T>
ConvertRow<T> converter_for(const Dtype& dtype) {
  switch (dtype.kind) {
    case Dtype::Kind::boolean:
      return by_size<T, Boolean>(dtype.bytes);
    case Dtype::Kind::signed_integer:
      return by_size<T, std::int8_t, std::int16_t, std::int32_t, std::int64_t>(dtype.bytes);
    case Dtype::Kind::unsigned_integer:
      return by_size<T, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(dtype.bytes);
    case Dtype::Kind::real:
      return by_size<T, Half, float, double, long double>(dtype.bytes);
    case Dtype::Kind::complex:
      if constexpr (!std::is_floating_point_v<T>) {
        return by_size<T, ComplexShort, std::complex<float>, std::complex<double>, std::complex<long double>>(
            dtype.bytes);
      }
  }
  throw std::logic_error{"no conversion from complex to real numbers"};
}

template ConvertRow<float> converter_for(const Dtype&);
template ConvertRow<double> converter_for(const Dtype&);
template ConvertRow<std::complex<float>> converter_for(const Dtype&);
template ConvertRow<std::complex<double>> converter_for(const Dtype&);

}  // namespace poolfft::cli
