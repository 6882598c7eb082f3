// Indices and boxes: the vocabulary of every layout.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <tuple>
#include <type_traits>

namespace poolfft {

using Index = std::int64_t;

/// One value for each axis, as {z, y, x}. Braces accept any integer types.
struct Index3 : std::array<Index, 3> {
  constexpr Index3() : array{{0, 0, 0}} {}

  template <
      class Z, class Y, class X,
      std::enable_if_t<std::is_integral_v<Z> && std::is_integral_v<Y> && std::is_integral_v<X>, int> = 0>
  constexpr Index3(Z z, Y y, X x)
      : array{{static_cast<Index>(z), static_cast<Index>(y), static_cast<Index>(x)}} {}

  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  constexpr Index3(const std::array<Integer, 3>& values)  // NOLINT(google-explicit-constructor)
      : Index3(values[0], values[1], values[2]) {}

  [[nodiscard]] constexpr Index product() const { return (*this)[0] * (*this)[1] * (*this)[2]; }
};

/// The shape of a 2D grid, as {y, x}. All else has it as a 3D grid of one plane.
struct Index2 {
  template <class Y, class X, std::enable_if_t<std::is_integral_v<Y> && std::is_integral_v<X>, int> = 0>
  constexpr Index2(Y rows, X columns) : y(static_cast<Index>(rows)), x(static_cast<Index>(columns)) {}

  Index y;
  Index x;
};

/// The points from `start` up to, but without, `start + shape`. Indices are global and count from 0.
struct Box {
  Index3 start{};
  Index3 shape{};

  /// A box with a zero extent is empty, wherever it starts.
  [[nodiscard]] constexpr bool empty() const { return shape[0] <= 0 || shape[1] <= 0 || shape[2] <= 0; }
  [[nodiscard]] constexpr Index size() const { return empty() ? 0 : shape.product(); }
  [[nodiscard]] constexpr Index end(std::size_t axis) const { return start[axis] + shape[axis]; }

  friend bool operator==(const Box& a, const Box& b) { return a.start == b.start && a.shape == b.shape; }
  friend bool operator!=(const Box& a, const Box& b) { return !(a == b); }
};

/// A box of a 2D grid.
constexpr Box plane_box(const Index2& start, const Index2& shape) {
  return {{0, start.y, start.x}, {1, shape.y, shape.x}};
}

/// The points that both boxes hold.
constexpr Box intersection(const Box& a, const Box& b) {
  Box common;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    common.start[axis] = std::max(a.start[axis], b.start[axis]);
    common.shape[axis] = std::max<Index>(0, std::min(a.end(axis), b.end(axis)) - common.start[axis]);
  }
  return common;
}

/// Element strides of a dense row-major array.
constexpr Index3 dense_strides(const Index3& shape) { return {shape[1] * shape[2], shape[2], 1}; }

/// As "25x43x73".
inline std::string to_string(const Index3& shape) {
  return std::to_string(shape[0]) + "x" + std::to_string(shape[1]) + "x" + std::to_string(shape[2]);
}

/// As the NumPy slice "[0:4, 2:3, 0:8]".
inline std::string to_string(const Box& box) {
  std::string text = "[";
  for (std::size_t axis = 0; axis < 3; ++axis) {
    text += std::to_string(box.start[axis]) + ":" + std::to_string(box.end(axis)) + (axis < 2 ? ", " : "]");
  }
  return text;
}

inline std::ostream& operator<<(std::ostream& out, const Index3& shape) { return out << to_string(shape); }
inline std::ostream& operator<<(std::ostream& out, const Box& box) { return out << to_string(box); }

}  // namespace poolfft

// For `auto [z, y, x] = box.start`.
namespace std {
template <>
struct tuple_size<poolfft::Index3> : integral_constant<size_t, 3> {};
template <size_t Axis>
struct tuple_element<Axis, poolfft::Index3> {
  using type = poolfft::Index;
};
}  // namespace std
