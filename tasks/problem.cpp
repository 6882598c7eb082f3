#include "tasks/problem.hpp"

namespace poolfft::tasks {
namespace {

bool boxes_are_alike(const Problem& problem) {
  const Side& input = problem.input;
  if (problem.is_shortened()) return false;
  if (!problem.halves_an_axis()) return same_points(input.boxes, problem.output.boxes);
  const int axis = problem.real_axis;
  return holds_lines(input.boxes, input.shape, axis) &&
         same_points(with_extent(input.boxes, axis, input.shape[axis], problem.output.shape[axis]),
                     problem.output.boxes);
}

/// The stride along an axis of one point means nothing.
bool same_steps(const Index3& shape, const Index3& a, const Index3& b, int ignored_axis) {
  for (int axis = 0; axis < 3; ++axis) {
    if (axis != ignored_axis && shape[axis] > 1 && a[axis] != b[axis]) return false;
  }
  return true;
}

constexpr int no_axis = -1;

template <class Test>
bool on_all_holders(const Side& side, Test test) {
  for (int rank = 0; rank < static_cast<int>(side.boxes.size()); ++rank) {
    if (!side.boxes[rank].empty() && !test(rank)) return false;
  }
  return true;
}

bool is_dense(const Side& side) {
  return on_all_holders(side, [&](int rank) {
    const Index3& shape = side.boxes[rank].shape;
    return same_steps(shape, side.strides[rank], dense_strides(shape), no_axis);
  });
}

bool is_contiguous_along(const Side& side, int axis) {
  return side.shape[axis] == 1 ||
         on_all_holders(side, [&](int rank) { return side.strides[rank][axis] == 1; });
}

}  // namespace

Index Side::extent(int rank) const { return reach_of(boxes[rank].shape, strides[rank]).highest + 1; }

bool Problem::is_shortened() const {
  return packing || std::ranges::any_of(
                        steps, [](const std::optional<Step>& step) { return step && step->is_shortened(); });
}

bool Problem::mixes_all_points() const {
  return std::ranges::all_of(row_major, [&](int axis) { return steps[axis] || input.shape[axis] == 1; });
}

double Problem::gain() const {
  double product = 1;
  for (const std::optional<Step>& step : steps) product *= step ? static_cast<double>(step->gain()) : 1;
  return product;
}

AxisOrder Problem::memory_order() const {
  const auto rank = std::ranges::max_element(output.boxes, {}, &Box::size) - output.boxes.begin();
  // An axis of one point counts as the slowest, so that the fastest one is worth vectorising along.
  return order_of(output.shape, output.strides[rank]);
}

bool Problem::sides_coincide() const {
  if (!boxes_are_alike(*this)) return false;
  const int line_axis = halves_an_axis() ? real_axis : no_axis;
  const bool lines_start_together = on_all_holders(input, [&](int rank) {
    return same_steps(input.boxes[rank].shape, input.byte_strides(rank), output.byte_strides(rank),
                      line_axis);
  });
  return lines_start_together && (!halves_an_axis() || (is_contiguous_along(input, real_axis) &&
                                                        is_contiguous_along(output, real_axis)));
}

bool Problem::differs_by_row_padding() const {
  return halves_an_axis() && real_axis == x_axis && mixes_all_points() && boxes_are_alike(*this) &&
         is_dense(input) && is_dense(output);
}

bool Problem::real_rows_are_contiguous() const {
  return holds_lines(input.boxes, input.shape, real_axis) && is_contiguous_along(input, real_axis);
}

Reach reach_of(const Index3& shape, const Index3& strides) {
  if (Box{{}, shape}.empty()) return {};
  Reach reach{0, 0};
  for (int axis = 0; axis < 3; ++axis) {
    (strides[axis] < 0 ? reach.lowest : reach.highest) += (shape[axis] - 1) * strides[axis];
  }
  return reach;
}

Index3 dense_strides_in(const AxisOrder& order, const Index3& shape, Index unit) {
  Index3 strides;
  for (int place = 2; place >= 0; --place) {
    strides[order[place]] = unit;
    unit *= shape[order[place]];
  }
  return strides;
}

}  // namespace poolfft::tasks
