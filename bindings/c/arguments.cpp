#include "c/arguments.hpp"

#include <algorithm>
#include <climits>
#include <cstring>
#include <string>

#include "c/errors.hpp"

namespace poolfft::c {
namespace {

/// Fills up the struct of a program that is older than the library, and checks that of a newer one.
template <class Options>
Options complete(const Options* sized) {
  constexpr std::size_t largest = 4096;
  Options options{};
  if (sized == nullptr) return options;
  const std::size_t size = sized->size;
  if (size == 0 || size > largest || size % alignof(Options) != 0)
    refuse("the options' field `size` is " + std::to_string(size) + ", and must be the size of the struct");
  const auto* const bytes = reinterpret_cast<const char*>(sized);
  const std::size_t known = std::min(size, sizeof options);
  if (std::any_of(bytes + known, bytes + size, [](char byte) { return byte != 0; }))
    throw Error(ErrorKind::unavailable, "the options set a field that is newer than poolfft " + version());
  std::memcpy(&options, bytes, known);
  return options;
}

/// A program may have stored any integer, which C++ must not read as the enum. Plans check the range.
template <class Enum>
int number_in(const Enum& field) {
  static_assert(sizeof field == sizeof(int));
  int number = 0;
  std::memcpy(&number, &field, sizeof number);
  return number;
}

std::optional<Norm> norm_from(const poolfft_norm& field) {
  if (number_in(field) == POOLFFT_NORM_DEFAULT) return std::nullopt;
  return static_cast<Norm>(Index{number_in(field)} - POOLFFT_NORM_BACKWARD);
}

detail::ErasedFunction::Form form_of(poolfft_function function, void* context,
                                     const std::vector<Index>& element_bytes) {
  if (function == nullptr) return {};
  return [=](const Tile& tile, const detail::TileMemory* arrays, double* results) {
    thread_local std::vector<poolfft_view> views;
    views.clear();
    for (const Index bytes : element_bytes) {
      const auto [z, y, x] = arrays->byte_strides;
      views.push_back({arrays++->data, {z / bytes, y / bytes, x / bytes}, bytes});
    }

    const poolfft_tile work{c_box(tile.box()), {tile.kz(), tile.ky(), tile.kx()},
                            views.data(),      std::ssize(views),
                            results,           tile.stream()};
    if (const int code = function(&work, context); code != 0)
      throw Error(ErrorKind::failure, "the function returned " + std::to_string(code));
  };
}

}  // namespace

RuntimeOptions translate(const poolfft_runtime_options* sized) {
  const poolfft_runtime_options from = complete(sized);
  RuntimeOptions to;
  const auto take = [](std::string& field, const char* text) {
    if (text != nullptr) field = text;
  };
  to.workers = static_cast<int>(std::clamp<Index>(from.workers, INT_MIN, INT_MAX));
  take(to.devices, from.devices);
  take(to.policy, from.policy);
  take(to.transport, from.transport);
  take(to.inject, from.inject);
  take(to.stats, from.stats);
  take(to.trace, from.trace);
  take(to.wisdom, from.wisdom);
  if (from.timeout != 0) to.timeout = std::max(from.timeout, 0.0);
  if (from.join_timeout != 0) to.join_timeout = std::max(from.join_timeout, 0.0);
  to.device_memory = from.device_memory;
  return to;
}

PlanOptions translate(const poolfft_plan_options* sized) {
  const poolfft_plan_options from = complete(sized);
  PlanOptions to;
  if (from.input != nullptr) to.input = Box{index3(from.input->start), index3(from.input->shape)};
  if (from.output != nullptr) to.output = Box{index3(from.output->start), index3(from.output->shape)};
  if (from.input_strides != nullptr) to.input_strides = index3(from.input_strides);
  if (from.output_strides != nullptr) to.output_strides = index3(from.output_strides);
  for (int axis = 0; axis < 3; ++axis) to.kinds[axis] = AxisKind{number_in(from.kinds[axis])};
  const int real_axis = number_in(from.real_axis);
  if (real_axis < POOLFFT_AXIS_DEFAULT || real_axis > POOLFFT_AXIS_X)
    refuse("real_axis is not a poolfft_axis");
  if (real_axis != POOLFFT_AXIS_DEFAULT) to.real_axis = real_axis - POOLFFT_AXIS_Z;
  to.norm = norm_from(from.norm).value_or(to.norm);
  to.overwrite_input = from.overwrite_input > 0;
  to.free_output = from.free_output != 0;
  to.decomposition = Decomposition{number_in(from.decomposition)};
  to.process_grid = {from.process_grid[0], from.process_grid[1]};
  to.padded_shape = index3(from.padded_shape);
  to.modes = index3(from.modes);
  to.grain = from.grain;
  to.tolerance = from.tolerance;
  to.resilient = from.resilient != 0;
  if (from.tuning_seconds != 0) {
    to.effort = Effort::measure;
    to.tuning_seconds = from.tuning_seconds;
  }
  return to;
}

detail::Purpose purpose_in(const poolfft_plan_options* sized) {
  const int purpose = number_in(complete(sized).purpose);
  if (purpose < POOLFFT_FOURIER || purpose > POOLFFT_REDISTRIBUTION)
    refuse("purpose is not a poolfft_purpose");
  return detail::Purpose{purpose};
}

CallOptions translate(const poolfft_call_options* sized) {
  const poolfft_call_options from = complete(sized);
  CallOptions to{.norm = norm_from(from.norm), .stream = from.stream};
  if (from.overwrite_input != 0) to.overwrite_input = from.overwrite_input > 0;
  return to;
}

detail::ErasedFunction translate(poolfft_function function, void* context, const poolfft_call_options* sized,
                                 const std::vector<Index>& element_bytes) {
  if (function == nullptr) refuse("the function is a null pointer");
  const poolfft_call_options options = complete(sized);
  return {form_of(function, context, element_bytes), form_of(options.on_device, context, element_bytes),
          options.movable != 0};
}

}  // namespace poolfft::c
