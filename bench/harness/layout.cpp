#include "bench/harness/layout.hpp"

#include "bench/harness/element_type.hpp"
#include "bench/harness/pages.hpp"

namespace poolfft::bench {
namespace {

/// The elements from the first of a grid to its last.
Index extent_of(const Index3& shape, const Index3& strides) {
  return 1 + (shape[0] - 1) * strides[0] + (shape[1] - 1) * strides[1] + (shape[2] - 1) * strides[2];
}

/// Gives the fields their place, and returns the elements of all.
Index arrange(Field& field, const Problem& problem, const Index3& stored) {
  field.strides = problem.plan.input_strides.value_or(dense_strides(stored));
  field.count = problem.fields;
  double span = 1;
  for (int axis = 0; axis < 3; ++axis)
    span += static_cast<double>(stored[axis] - 1) * static_cast<double>(field.strides[axis]);
  if (span * static_cast<double>(problem.fields) > 0x1p56)
    throw Error{ErrorKind::limit, "--shape, --strides and --fields give an array too large to address"};
  const Index extent = extent_of(stored, field.strides);
  field.distance = problem.interleaved ? 1 : extent;
  for (Index& stride : field.strides) stride *= problem.interleaved ? problem.fields : 1;
  return extent * problem.fields;
}

}  // namespace

Layout::Layout(const Problem& problem)
    : input{.box = {.shape = problem.shape}}, output{.box = {.shape = output_shape(problem)}} {
  const bool halves = is_real(problem.type) && !problem.is_trigonometric();
  Index3 stored = problem.shape;
  if (halves && problem.in_place) stored[2] = 2 * output.box.shape[2];
  const Index input_bytes = arrange(input, problem, stored) * element_bytes(problem.type);
  bytes = arrange(output, problem, output.box.shape) * element_bytes(output_type(problem));
  output_pages = allocate_pages(problem, bytes);
  input_pages = problem.in_place ? output_pages : allocate_pages(problem, input_bytes);
  if (!problem.in_place) bytes += input_bytes;
  input.data = input_pages.get();
  output.data = output_pages.get();

  if (problem.fields > 1) repeated.push_back({problem.fields, input.distance, output.distance});
  for (int axis = 0; axis < 3; ++axis) {
    const AxisKind kind = problem.plan.kinds[axis];
    const bool is_last_transformed = axis == 2 && kind == AxisKind::periodic;
    if (problem.shape[axis] == 1 && kind <= AxisKind::none && !is_last_transformed) continue;
    (kind == AxisKind::none ? repeated : transformed)
        .push_back({problem.shape[axis], input.strides[axis], output.strides[axis], kind});
  }
}

}  // namespace poolfft::bench
