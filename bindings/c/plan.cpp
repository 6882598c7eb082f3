#include "c/arguments.hpp"
#include "c/errors.hpp"
#include "c/handles.hpp"

namespace poolfft::c {
namespace {

AnyPlan plan_for(const poolfft_runtime* runtime, poolfft_type type, const Index3& shape,
                 detail::Purpose purpose, const PlanOptions& options) {
  if (type < POOLFFT_FLOAT || type > POOLFFT_COMPLEX_DOUBLE) refuse("the type is not a poolfft_type");
  if (purpose == detail::Purpose::real_to_real && type > POOLFFT_DOUBLE)
    refuse("a real-to-real plan needs a real type");
  return AnyPlan{given(runtime, "the runtime").runtime, purpose, ElementType{type - POOLFFT_FLOAT}, shape,
                 options};
}

}  // namespace

bool is_output(poolfft_side side) {
  if (side != POOLFFT_INPUT && side != POOLFFT_OUTPUT) refuse("the side is not a poolfft_side");
  return side == POOLFFT_OUTPUT;
}

poolfft_layout layout_of(const AnyPlan& plan, bool is_output) {
  const bool is_single = plan.type() == ElementType::float32 || plan.type() == ElementType::complex64;
  const bool is_complex = plan.type() == ElementType::complex64 || plan.type() == ElementType::complex128 ||
                          (is_output && plan.purpose() == detail::Purpose::transform);
  const Index3 grid = is_output ? plan.spectrum_shape() : plan.shape();
  const Index3 strides = is_output ? plan.output_strides() : plan.input_strides();
  return {{grid[0], grid[1], grid[2]},
          c_box(is_output ? plan.output_box() : plan.input_box()),
          {strides[0], strides[1], strides[2]},
          plan.extent(is_output ? AnyPlan::Side::output : AnyPlan::Side::input),
          (is_single ? 4 : 8) * (is_complex ? 2 : 1),
          static_cast<poolfft_type>((is_single ? POOLFFT_FLOAT : POOLFFT_DOUBLE) + (is_complex ? 2 : 0))};
}

}  // namespace poolfft::c

using namespace poolfft;
using namespace poolfft::c;

poolfft_status poolfft_plan_create(poolfft_plan** plan, const poolfft_runtime* runtime, poolfft_type type,
                                   const int64_t shape[3], const poolfft_plan_options* options) {
  return create(plan, [&] {
    return plan_for(runtime, type, index3(&given(shape, "the shape")), purpose_in(options),
                    translate(options));
  });
}

poolfft_status poolfft_plan_create_2d(poolfft_plan** plan, const poolfft_runtime* runtime, poolfft_type type,
                                      const int64_t shape[2], const poolfft_plan_options* options) {
  return create(plan, [&] {
    const Index rows = given(shape, "the shape");
    return plan_for(runtime, type, {1, rows, shape[1]}, purpose_in(options),
                    detail::of_plane(translate(options)));
  });
}

void poolfft_plan_destroy(poolfft_plan* plan) { delete plan; }

poolfft_layout poolfft_plan_layout(const poolfft_plan* plan, poolfft_side side) {
  return value_of([&] { return layout_of(given(plan, "the plan").plan, is_output(side)); });
}

int64_t poolfft_plan_buffer_size(const poolfft_plan* plan) {
  return value_of([&] { return given(plan, "the plan").plan.buffer_size(); });
}

int64_t poolfft_plan_workspace_bytes(const poolfft_plan* plan) {
  return value_of([&] { return given(plan, "the plan").plan.workspace_bytes(); });
}

int64_t poolfft_plan_wavenumber(const poolfft_plan* plan, poolfft_axis axis, int64_t index) {
  return value_of([&] {
    const AnyPlan& any = given(plan, "the plan").plan;
    if (axis < POOLFFT_AXIS_Z || axis > POOLFFT_AXIS_X) refuse("the axis is not z, y or x");
    if (any.is_packed()) refuse("the modes of a packed spectrum have no axes: use poolfft_plan_wavenumbers");
    const int place = axis - POOLFFT_AXIS_Z;
    if (index < 0 || index >= any.spectrum_shape()[place]) refuse("the index lies outside the spectrum");
    Index3 point = any.output_box().start;
    point[place] = index;
    return any.output_points().at(point).wavenumber[place];
  });
}

poolfft_status poolfft_plan_wavenumbers(const poolfft_plan* plan, int64_t* wavenumbers) {
  return status_of([&] {
    for (const Point point : given(plan, "the plan").plan.output_points())
      wavenumbers =
          std::copy_n(point.wavenumber.begin(), 3, &given(wavenumbers, "the place for the wavenumbers"));
  });
}
