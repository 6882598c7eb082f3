// What a task computes, and the memory that it computes on.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <poolfft/box.hpp>

namespace poolfft::tasks {

inline constexpr int z_axis = 0;
inline constexpr int y_axis = 1;
inline constexpr int x_axis = 2;

enum class Precision { float32, float64 };

/// Unscaled one-dimensional transforms, with NumPy's signs.
enum class LineKind {
  forward,
  backward,
  real_to_complex,  ///< n reals to n/2+1 complex values.
  complex_to_real,  ///< Its inverse. Ignores the imaginary part of value 0, and of value n/2 for even n.
  // As scipy.fft.dct and dst. On complex values they transform the real and the imaginary parts apart.
  dct1,
  dct2,
  dct3,
  dct4,
  dst1,
  dst2,
  dst3,
  dst4,
};

constexpr bool changes_type(LineKind kind) {
  return kind == LineKind::real_to_complex || kind == LineKind::complex_to_real;
}
constexpr bool is_trigonometric(LineKind kind) { return kind >= LineKind::dct1; }

/// The SIMD kernels take prime factors up to the first in one butterfly, and up to the second by convolution.
inline constexpr int largest_radix = 127;
inline constexpr int largest_prime = 4093;

struct Step {
  int axis = x_axis;
  LineKind kind = LineKind::forward;
  Index length = 1;  ///< For the real kinds, the number of reals.

  /// Where not 0, the source holds only this many values, and the others count as zeros; or the destination
  /// gets only this many. They are the first of the line, except in the spectrum of `forward` and `backward`:
  /// there m values are the first (m + 1) / 2 and the last m / 2, which are the lowest wavenumbers.
  Index short_source = 0;
  Index short_destination = 0;
  /// Where not 0, a shortened spectrum keeps this even number m of modes, and its value m / 2 stands for both
  /// signs of that wavenumber. Forward it is their sum, and backward each gets half of it.
  Index joined_modes = 0;

  [[nodiscard]] Index full_source_length() const {
    return kind == LineKind::complex_to_real ? length / 2 + 1 : length;
  }
  [[nodiscard]] Index full_destination_length() const {
    return kind == LineKind::real_to_complex ? length / 2 + 1 : length;
  }
  [[nodiscard]] Index source_length() const { return short_source > 0 ? short_source : full_source_length(); }
  [[nodiscard]] Index destination_length() const {
    return short_destination > 0 ? short_destination : full_destination_length();
  }
  [[nodiscard]] bool is_shortened() const {
    return short_source > 0 || short_destination > 0 || joined_modes > 0;
  }
  /// Undoes this step, but for its scale and for what it leaves out.
  [[nodiscard]] Step inverse() const {
    using enum LineKind;
    constexpr std::array inverses{
        backward, forward, complex_to_real, real_to_complex, dct1, dct3, dct2, dct4, dst1, dst3, dst2, dst4};
    return {axis,        inverses[static_cast<std::size_t>(kind)], length, short_destination, short_source,
            joined_modes};
  }
  /// What the step and its inverse together multiply by.
  [[nodiscard]] Index gain() const {
    if (kind == LineKind::dct1) return 2 * (length - 1);
    if (kind == LineKind::dst1) return 2 * (length + 1);
    return is_trigonometric(kind) ? 2 * length : length;
  }
  bool operator==(const Step&) const = default;
};

struct Packing;

/// Whole grids, of which each is one point along z to its task. Strides are in bytes.
struct Grids {
  Index3 shape;  ///< Of a source.
  std::vector<Step> steps;
  Index3 source_strides;
  Index3 destination_strides;
  Index source_distance = 0;
  Index destination_distance = 0;
  /// They are planes of interleaved fields, and their axes are y, x and the field.
  bool are_planes = false;
  bool operator==(const Grids&) const = default;
};

/// Steps along distinct axes, applied in order. With no step it is a copy.
/// A real-to-complex step comes only first, and a complex-to-real step only last.
struct Operation {
  Precision precision = Precision::float64;
  std::vector<Step> steps;
  bool on_reals = false;  ///< Reals in and out. Any steps are then trigonometric.

  // Only cores run an operation with one of these.
  /// The spectrum is packed. A step along z has one value for each stick, and two along y and x have one row
  /// of sticks for each plane.
  std::shared_ptr<const Packing> packing{};
  /// Where not 0, value (y, x) of the result is multiplied by the root of unity of this order to the power y
  /// x.
  Index twiddled = 0;
  /// These take the place of `steps`.
  std::optional<Grids> grids{};

  [[nodiscard]] bool is_for_cores() const { return packing || twiddled > 0 || grids; }
  [[nodiscard]] Index scalar_bytes() const { return precision == Precision::float32 ? 4 : 8; }
  [[nodiscard]] bool reads_reals() const {
    return on_reals || (!steps.empty() && steps.front().kind == LineKind::real_to_complex);
  }
  [[nodiscard]] bool writes_reals() const {
    return on_reals || (!steps.empty() && steps.back().kind == LineKind::complex_to_real);
  }
  [[nodiscard]] Index source_element_bytes() const { return scalar_bytes() * (reads_reals() ? 1 : 2); }
  [[nodiscard]] Index destination_element_bytes() const { return scalar_bytes() * (writes_reals() ? 1 : 2); }

  [[nodiscard]] bool transforms(int axis) const {
    return std::ranges::any_of(steps, [axis](const Step& step) { return step.axis == axis; });
  }

  /// What is written for a source region, which holds whole lines along every step's axis.
  [[nodiscard]] Box destination_region(Box region) const {
    for (const Step& step : steps) region.shape[step.axis] = step.destination_length();
    return region;
  }

  /// The axes in order, as "Z" or "YX", or "copy".
  [[nodiscard]] std::string name() const {
    std::string text;
    const char* const letters = grids && grids->are_planes ? "YX" : "ZYX";
    for (const Step& step : grids ? grids->steps : steps) text += letters[step.axis];
    return text.empty() ? "copy" : text;
  }
  bool operator==(const Operation&) const = default;
};

/// Multiplies values point by point. Only complex ones can have complex factors.
struct Product {
  Precision precision = Precision::float64;
  bool values_are_complex = true;
  bool factors_are_complex = true;
};

/// Where a box of an array lies in memory.
struct Block {
  Box box;
  std::byte* data = nullptr;  ///< The element at `box.start`, aligned to the scalar type only.
  Index3 strides;             ///< In bytes: multiples of the scalar size, of any sign and in any order.
  bool on_device = false;     ///< Only a device can touch it.

  [[nodiscard]] std::byte* at(const Index3& point) const {
    return data + (point[0] - box.start[0]) * strides[0] + (point[1] - box.start[1]) * strides[1] +
           (point[2] - box.start[2]) * strides[2];
  }
  /// The part that lies in `region`, which must meet the box.
  [[nodiscard]] Block within(const Box& region) const {
    const Box common = intersection(box, region);
    return {common, at(common.start), strides, on_device};
  }
};

/// Disjoint blocks, in any order, that together hold exactly a region.
using View = std::span<const Block>;

/// The view of a part of its region, whose blocks lie in `room`.
inline View narrowed(View view, const Box& part, std::vector<Block>& room) {
  room.clear();
  for (const Block& block : view) {
    if (!intersection(block.box, part).empty()) room.push_back(block.within(part));
  }
  return room;
}

}  // namespace poolfft::tasks
