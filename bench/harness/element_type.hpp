// From an element type chosen at run time to code compiled for it.
#pragma once

#include <complex>
#include <type_traits>

#include <poolfft/box.hpp>
#include <poolfft/description.hpp>

#include "bench/harness/settings.hpp"

namespace poolfft::bench {

constexpr bool is_real(ElementType type) {
  return type == ElementType::float32 || type == ElementType::float64;
}

constexpr bool is_single(ElementType type) {
  return type == ElementType::float32 || type == ElementType::complex64;
}

constexpr ElementType element_type(bool real, bool single) {
  if (real) return single ? ElementType::float32 : ElementType::float64;
  return single ? ElementType::complex64 : ElementType::complex128;
}

constexpr ElementType spectrum_type(ElementType type) { return element_type(false, is_single(type)); }

constexpr Index element_bytes(ElementType type) {
  const Index real_bytes = is_single(type) ? 4 : 8;
  return is_real(type) ? real_bytes : 2 * real_bytes;
}

/// NumPy's name.
constexpr const char* name_of(ElementType type) {
  if (is_real(type)) return is_single(type) ? "float32" : "float64";
  return is_single(type) ? "complex64" : "complex128";
}

constexpr Index3 spectrum_shape(ElementType type, const Index3& shape) {
  return {shape[0], shape[1], is_real(type) ? shape[2] / 2 + 1 : shape[2]};
}

inline ElementType output_type(const Problem& problem) {
  return problem.is_trigonometric() ? problem.type : spectrum_type(problem.type);
}

inline Index3 output_shape(const Problem& problem) {
  return problem.is_trigonometric() ? problem.shape : spectrum_shape(problem.type, problem.shape);
}

/// `float` for `float` and `std::complex<float>`, and likewise for `double`.
template <class T>
using RealOf = decltype(std::real(T{}));

/// Calls `function(T{})` for the C++ type that `type` names.
template <class Function>
auto with_element_type(ElementType type, const Function& function) {
  if (type == ElementType::float32) return function(float{});
  if (type == ElementType::float64) return function(double{});
  if (type == ElementType::complex64) return function(std::complex<float>{});
  return function(std::complex<double>{});
}

}  // namespace poolfft::bench
