#include "fft3d/planning/operands.hpp"

#include <cstdint>
#include <cstdlib>
#include <numeric>

#include <poolfft/error.hpp>

namespace poolfft::detail {
namespace {

/// The offsets from its address that axes with strides below `limit` reach, an element's bytes included.
tasks::Reach reach_below(const Footprint& array, Index limit) {
  Index3 inner = array.shape;
  for (int axis = 0; axis < 3; ++axis)
    inner[axis] = std::abs(array.strides[axis]) < limit ? array.shape[axis] : 1;
  tasks::Reach reach = tasks::reach_of(inner, array.strides);
  reach.highest += array.element_bytes - 1;
  return reach;
}

/// Whether the parts of both with strides below `limit` keep apart, however the longer strides repeat them.
/// This accepts fields that are interleaved in one array.
bool keep_apart_below(const Footprint& a, const Footprint& b, Index limit) {
  Index period = 0;
  for (const Footprint* array : {&a, &b}) {
    for (int axis = 0; axis < 3; ++axis) {
      if (array->shape[axis] > 1 && std::abs(array->strides[axis]) >= limit)
        period = std::gcd(period, array->strides[axis]);
    }
  }
  const tasks::Reach first = reach_below(a, limit);
  const tasks::Reach second = reach_below(b, limit);
  const Index distance = (b.address + second.lowest) - (a.address + first.lowest);
  const Index first_bytes = first.highest - first.lowest + 1;
  const Index second_bytes = second.highest - second.lowest + 1;
  if (period == 0) return distance >= first_bytes || -distance >= second_bytes;
  const Index phase = (distance % period + period) % period;
  return phase >= first_bytes && period - phase >= second_bytes;
}

}  // namespace

Footprint::Footprint(const tasks::Side& side, int rank, const void* data)
    : address(static_cast<Index>(reinterpret_cast<std::uintptr_t>(data))),
      element_bytes(side.element_bytes),
      shape(side.boxes[rank].shape),
      strides(side.byte_strides(rank)) {}

bool Footprint::is_apart_from(const Footprint& other) const {
  return Box{{}, shape}.empty() || Box{{}, other.shape}.empty() ||
         keep_apart_below(*this, other, INT64_MAX) || std::ranges::any_of(strides, [&](Index stride) {
           return keep_apart_below(*this, other, std::abs(stride));
         });
}

void check_operand(const tasks::Side& side, const std::string& name, int rank, const Operand& operand,
                   Index alignment, bool in_place) {
  if (operand.objection != nullptr) throw Error(ErrorKind::argument, operand.objection);
  const Box& box = side.boxes[rank];
  if (box.empty()) return;
  const auto refuse = [&](const std::string& cause) {
    throw Error(ErrorKind::argument, "the array for the " + name + " box " + to_string(box) + " " + cause);
  };
  if (operand.data == nullptr) refuse("is a null pointer");
  if (reinterpret_cast<std::uintptr_t>(operand.data) % alignment != 0)
    refuse("is not aligned to " + std::to_string(alignment) + " bytes");
  if (operand.size != Operand::unknown_size && operand.size < side.extent(rank)) {
    refuse("has " + std::to_string(operand.size) + " elements, and needs " +
           std::to_string(side.extent(rank)));
  }

  if (operand.size != Operand::unknown_size && !operand.has_layout &&
      tasks::reach_of(box.shape, side.strides[rank]).lowest < 0)
    refuse(
        "is a container, but negative strides reach before its data(): pass a pointer to the box's first "
        "element");
  if (!operand.has_layout || in_place) return;
  if (operand.box != box) refuse("was made for the box " + to_string(operand.box));
  for (int axis = 0; axis < 3; ++axis) {
    if (box.shape[axis] > 1 && operand.strides[axis] != side.strides[rank][axis])
      refuse("was made for other strides");
  }
}

ArrayUse check_operands(const tasks::Problem& problem, int rank, bool backward, const Operand& from,
                        const Operand& to) {
  const tasks::Side& source = problem.source(backward);
  const tasks::Side& destination = problem.destination(backward);
  const bool in_place = from.data == to.data;
  const Index alignment = tasks::Operation{problem.precision}.scalar_bytes();
  check_operand(source, backward ? "output" : "input", rank, from, alignment, in_place);
  // One address has one size, which only one of the two may have told.
  Operand sized = to;
  if (in_place && to.size == Operand::unknown_size && from.size != Operand::unknown_size && from.is_whole)
    sized.size = from.size * source.element_bytes / destination.element_bytes;
  check_operand(destination, backward ? "input" : "output", rank, sized, alignment, in_place);
  if (source.boxes[rank].empty() || destination.boxes[rank].empty()) return ArrayUse::either;
  if (in_place) return ArrayUse::in_place;
  if (!Footprint{source, rank, from.data}.is_apart_from({destination, rank, to.data})) {
    throw Error(ErrorKind::argument,
                "the input and output arrays overlap, but do not start at the same address as a "
                "transform in place needs");
  }
  return ArrayUse::separate;
}

std::uint32_t flags_of(const tasks::Problem& problem, int rank, bool backward, const Operand& from,
                       const Operand& to, bool overwrite_input) {
  const ArrayUse use = check_operands(problem, rank, backward, from, to);
  const bool keeps_input =
      !problem.source(backward).boxes[rank].empty() && from.data != to.data && !overwrite_input;
  return (use == ArrayUse::in_place ? some_in_place : 0U) | (use == ArrayUse::separate ? some_separate : 0U) |
         (keeps_input ? some_keep_input : 0U);
}

tasks::Aliasing agreed_aliasing(const tasks::Problem& problem, bool sides_coincide, bool backward,
                                std::uint32_t flags) {
  if ((flags & some_in_place) == 0 || sides_coincide)
    return (flags & some_keep_input) != 0 ? tasks::Aliasing::separate : tasks::Aliasing::disposable;
  if (backward && (flags & some_separate) != 0 && problem.differs_by_row_padding()) {
    throw Error(ErrorKind::argument, "a backward real transform must be in place on all ranks or on none");
  }
  return tasks::Aliasing::unlike;
}

}  // namespace poolfft::detail
