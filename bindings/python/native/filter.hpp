// What a convolution does to the tiles of its spectrum, on the pool's threads.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>

#include <poolfft/poolfft.hpp>

#include "gil.hpp"

namespace poolfft::python {

struct Filter {
  std::function<void(const Tile&, const TileView<std::byte>&)> apply;
};

/// An array over a rank's output box, whose strides may be 0.
struct Factors {
  const std::byte* data = nullptr;
  Index3 start;
  Index3 byte_strides;
};

template <class Value, class Factor>
Value product(Value value, Factor factor) {
  return value * factor;
}

/// The standard's operator recovers infinities, which keeps it from being vectorised.
template <class T>
std::complex<T> product(std::complex<T> a, std::complex<T> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

template <class Value, class Factor>
Filter multiplying(const Factors& factors) {
  return {[factors](const Tile& tile, const TileView<std::byte>& spectrum) {
    const Index step = factors.byte_strides[2] / Index{sizeof(Factor)};
    for (const Row row : tile) {
      const Index3 first{row.z, row.y, tile.first_x()};
      Index offset = 0;
      for (int axis = 0; axis < 3; ++axis)
        offset += (first[axis] - factors.start[axis]) * factors.byte_strides[axis];
      const auto* const by = reinterpret_cast<const Factor*>(factors.data + offset);
      auto* const values = reinterpret_cast<Value*>(spectrum[row]);
      for (Index x = 0; x < tile.row_length(); ++x) values[x] = product(values[x], by[x * step]);
    }
  }};
}

/// The factors have the spectrum's type, or that of its real part.
inline Filter multiplying(ElementType spectrum, bool factors_are_complex, const Factors& factors) {
  using Single = std::complex<float>;
  using Double = std::complex<double>;
  if (spectrum == ElementType::float32) return multiplying<float, float>(factors);
  if (spectrum == ElementType::float64) return multiplying<double, double>(factors);
  if (spectrum == ElementType::complex64)
    return factors_are_complex ? multiplying<Single, Single>(factors) : multiplying<Single, float>(factors);
  return factors_are_complex ? multiplying<Double, Double>(factors) : multiplying<Double, double>(factors);
}

/// `function(address, start, shape, byte_strides)` returns None, or the text of its failure. The caller keeps
/// it alive, since the library drops its copies on any thread.
inline Filter calling(nanobind::handle function) {
  return {[function](const Tile& tile, const TileView<std::byte>& spectrum) {
    const GilHeld gil;
    const auto tuple = [](const Index3& of) { return nanobind::make_tuple(of[0], of[1], of[2]); };
    const nanobind::object failure =
        function(reinterpret_cast<std::uintptr_t>(spectrum.data()), tuple(tile.box().start),
                 tuple(tile.box().shape), tuple(spectrum.strides()));
    if (!failure.is_none()) throw std::runtime_error{nanobind::str{failure}.c_str()};
  }};
}

}  // namespace poolfft::python
