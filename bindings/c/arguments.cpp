#include "c/arguments.hpp"

#include <algorithm>
#include <climits>
#include <cstring>
#include <span>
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
  to.split_nyquist = from.split_nyquist != 0;
  if (from.sphere != nullptr) {
    Sphere& sphere = to.sphere.emplace(Sphere{from.sphere->cutoff, std::to_array(from.sphere->shift)});
    const auto& [z, y, x] = from.sphere->basis;
    const std::array basis{std::to_array(z), std::to_array(y), std::to_array(x)};
    if (basis != decltype(basis){}) sphere.basis = basis;
  }
  if (from.mode_list != nullptr) {
    ModeList& list = to.mode_list.emplace();
    list.data = reinterpret_cast<const Index3*>(from.mode_list->wavenumbers);
    list.size = from.mode_list->count;
  }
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
                                 Index array_count, const poolfft_access* arrays, Index fields,
                                 Index field_bytes) {
  if (array_count < (fields > 0 ? 0 : 1) || (array_count > 0 && arrays == nullptr))
    refuse(fields > 0 ? "the function's arrays are a null pointer, or of a negative number"
                      : "a function needs an array");
  if (function == nullptr) refuse("the function is a null pointer");
  const poolfft_call_options options = complete(sized);
  detail::ErasedFunction erased{.is_movable = options.movable != 0};
  std::vector<Index> element_bytes(fields, field_bytes);
  for (const poolfft_access& array : std::span{arrays, static_cast<std::size_t>(array_count)}) {
    if (array.element_bytes < 1) refuse("an array's element_bytes must be at least 1");
    erased.arrays.push_back({{array.data}, array.element_bytes, array.is_written != 0});
    element_bytes.push_back(array.element_bytes);
  }
  erased.on_host = bindings::form_of(function, context, element_bytes);
  erased.on_device = bindings::form_of(options.on_device, context, element_bytes);
  if (options.whole_lines != POOLFFT_AXIS_DEFAULT)
    erased.whole_axis = std::clamp<Index>(options.whole_lines, -1, POOLFFT_AXIS_X + 1) - POOLFFT_AXIS_Z;
  return erased;
}

std::vector<detail::Operand> operands_of(void* const* fields, Index count) {
  if (count < 0) refuse("a batch cannot have " + std::to_string(count) + " fields");
  std::vector<detail::Operand> all(count);
  for (Index field = 0; fields != nullptr && field < count; ++field) all[field].data = fields[field];
  return all;
}

detail::RoundTrip translate(const AnyPlan& plan, bool is_convolution, const poolfft_fields* fields,
                            poolfft_function function, void* context, const poolfft_call_options* sized) {
  constexpr Index most = 1024;
  const auto [trips, inputs, from, outputs, to, array_count, arrays] = given(fields, "the fields");
  if (inputs < 1 || inputs > most || outputs < 0 || outputs > most)
    refuse("a function takes 1 to 1024 inputs, and 0 to 1024 outputs");
  if (trips < 0 || trips > INT_MAX) refuse("a batch cannot have " + std::to_string(trips) + " trips");
  return {is_convolution,
          translate(function, context, sized, array_count, arrays, std::max(inputs, outputs),
                    layout_of(plan, is_convolution).element_bytes),
          operands_of(from, trips * inputs),
          operands_of(to, trips * outputs),
          static_cast<int>(inputs),
          static_cast<int>(outputs)};
}

}  // namespace poolfft::c
