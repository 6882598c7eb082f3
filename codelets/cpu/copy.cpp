#include "codelets/cpu/copy.hpp"

#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace poolfft::codelets {
namespace {

struct Elements {
  Index bytes;
  double scale;
  tasks::Precision precision;
};

template <class Scalar, int Parts>
void move_scaled(const std::byte* from, std::byte* to, double scale) {
  std::array<Scalar, Parts> element;
  std::memcpy(&element, from, sizeof element);
  for (Scalar& part : element) part *= static_cast<Scalar>(scale);
  std::memcpy(to, &element, sizeof element);
}

void copy_sheet(const Elements& kind, Sheet from, Sheet to, Index elements, Index lines) {
  const auto each = [&](Index count, auto move) {
    for (Index line = 0; line < lines; ++line) {
      for (Index index = 0; index < count; ++index)
        move(from.from_line(line).from_element(index).data, to.from_line(line).from_element(index).data);
    }
  };
  // A size that the compiler knows makes one instruction of it.
  const auto bits = [](auto bytes) {
    return [bytes](const std::byte* a, std::byte* b) { std::memmove(b, a, bytes); };
  };
  const auto scaled = [&]<class Scalar>(Scalar) {
    const double scale = kind.scale;
    kind.bytes == sizeof(Scalar)
        ? each(elements, [scale](const std::byte* a, std::byte* b) { move_scaled<Scalar, 1>(a, b, scale); })
        : each(elements, [scale](const std::byte* a, std::byte* b) { move_scaled<Scalar, 2>(a, b, scale); });
  };
  if (kind.scale != 1)
    return kind.precision == tasks::Precision::float32 ? scaled(float{}) : scaled(double{});
  if (from.element_stride == kind.bytes && to.element_stride == kind.bytes)
    return each(1, bits(elements * kind.bytes));
  if (kind.bytes == 4) return each(elements, bits(std::integral_constant<Index, 4>{}));
  if (kind.bytes == 8) return each(elements, bits(std::integral_constant<Index, 8>{}));
  if (kind.bytes == 16) return each(elements, bits(std::integral_constant<Index, 16>{}));
  each(elements, bits(kind.bytes));
}

/// Copies with the inner loop along the shorter stride of `array`, since scratch is in the cache anyway.
void copy_in_order_of(const Segment& array, ElementType type, Sheet from, Sheet to, Index lines,
                      double scale) {
  Index elements = array.count;
  if (elements == 1 || (lines > 1 && std::abs(array.line_stride) < std::abs(array.element_stride))) {
    std::swap(from.element_stride, from.line_stride);
    std::swap(to.element_stride, to.line_stride);
    std::swap(elements, lines);
  }
  copy_sheet({type.bytes(), scale, type.precision}, from, to, elements, lines);
}

void move_elements(const Sheet& from, const Sheet& to, Index count) {
  if (count > 0 && from.data != to.data) std::memmove(to.data, from.data, count * from.element_stride);
}

}  // namespace

void copy_block(const tasks::Block& from, const tasks::Block& to, const tasks::AxisOrder& order,
                Index element_bytes, double scale, tasks::Precision precision) {
  const auto [slow, middle, fast] = order;
  const Index3& shape = from.box.shape;
  for (Index sheet = 0; sheet < shape[slow]; ++sheet) {
    copy_sheet({element_bytes, scale, precision},
               {from.data + sheet * from.strides[slow], from.strides[fast], from.strides[middle]},
               {to.data + sheet * to.strides[slow], to.strides[fast], to.strides[middle]}, shape[fast],
               shape[middle]);
  }
}

void gather(ElementType type, const BatchSide& from, LineRange lines, Sheet to) {
  from.for_each_segment([&](const Segment& segment) {
    copy_in_order_of(segment, type, segment.sheet(lines), to.from_element(segment.first), lines.count, 1);
  });
}

void scatter(ElementType type, Sheet from, const BatchSide& to, LineRange lines, double scale) {
  to.for_each_segment([&](const Segment& segment) {
    copy_in_order_of(segment, type, from.from_element(segment.first), segment.sheet(lines), lines.count,
                     scale);
  });
}

void copy_firsts(ElementType type, const Sheet& from, const Sheet& to, Index lines) {
  copy_sheet({type.bytes(), 1, type.precision}, {from.data, from.line_stride}, {to.data, to.line_stride},
             lines, 1);
}

void open_gap(const Sheet& from, const Sheet& to, Gap gap, Index length, Index lines) {
  for (Index line = 0; line < lines; ++line) {
    const Sheet held = from.from_line(line);
    const Sheet full = to.from_line(line);
    move_elements(held, full, gap.first);
    move_elements(held.from_element(gap.first), full.from_element(gap.end()), length - gap.end());
    if (gap.count > 0) std::memset(full.from_element(gap.first).data, 0, gap.count * full.element_stride);
  }
}

void close_gap(const Sheet& from, const Sheet& to, Gap gap, Index length, Index lines) {
  for (Index line = 0; line < lines; ++line) {
    const Sheet full = from.from_line(line);
    const Sheet held = to.from_line(line);
    move_elements(full, held, gap.first);
    move_elements(full.from_element(gap.end()), held.from_element(gap.first), length - gap.end());
  }
}

void clear_redundant_parts(ElementType type, Sheet spectra, Index length, Index lines) {
  const Index part_bytes = type.bytes() / 2;
  for (Index line = 0; line < lines; ++line) {
    std::byte* imaginary = spectra.data + line * spectra.line_stride + part_bytes;
    std::memset(imaginary, 0, part_bytes);
    if (length % 2 == 0) std::memset(imaginary + length / 2 * spectra.element_stride, 0, part_bytes);
  }
}

void copy_region(ElementType type, const Box& region, int contiguous_axis, tasks::View source,
                 tasks::View destination, double scale) {
  const int line_axis = contiguous_axis == tasks::y_axis ? tasks::x_axis : tasks::y_axis;
  const tasks::AxisOrder order{3 - contiguous_axis - line_axis, line_axis, contiguous_axis};
  for (const tasks::Block& from : source) {
    for (const tasks::Block& to : destination) {
      const Box common = intersection(region, intersection(from.box, to.box));
      if (!common.empty())
        copy_block(from.within(common), to.within(common), order, type.bytes(), scale, type.precision);
    }
  }
}

}  // namespace poolfft::codelets
