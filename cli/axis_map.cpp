#include "cli/axis_map.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/files/chunks.hpp"

namespace poolfft::cli {
namespace {

bool contains(const Indices& axes, Index axis) { return std::ranges::find(axes, axis) != axes.end(); }

Indices axes_to_transform(const Indices& given, Index count) {
  Indices axes(given.empty() ? count : 0);
  std::iota(axes.begin(), axes.end(), 0);
  for (const Index number : given) {
    if (number < -count || number >= count)
      throw FormatError{fmt::format("holds a {}D array, so --axes cannot name the axis {}", count, number)};
    const Index axis = (number + count) % count;
    if (contains(axes, axis)) throw FormatError{fmt::format("--axes names its axis {} twice", axis)};
    axes.push_back(axis);
  }
  return axes;
}

/// At most three: those that need a transform, and then the last of the others, since they lie closest.
Indices axes_of_plan(const Indices& shape, const Indices& transformed, const TransformRequest& request) {
  Indices chosen;
  std::ranges::copy_if(transformed, std::back_inserter(chosen), [&](Index axis) { return shape[axis] > 1; });
  if (chosen.size() > 3) {
    throw FormatError{fmt::format(
        "holds a {}D array of {}, and at most 3 axes can be transformed; choose them as in --axes -3,-2,-1",
        shape.size(), fmt::join(shape, "x"))};
  }
  const auto offer = [&](Index axis) {
    if (chosen.size() < 3 && !contains(chosen, axis)) chosen.push_back(axis);
  };
  if (request.real) offer(transformed.back());
  for (Index axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    if (shape[axis] > 1 || shape.size() <= 3) offer(axis);
  }
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace

AxisMap::AxisMap(const ArrayFormat& input, const TransformRequest& request)
    : options_(request.plan), input_has_c_order_(input.has_c_order()) {
  const Indices transformed = axes_to_transform(request.axes, std::ssize(input.shape));
  const Index halved = transformed.back();
  const bool gives_reals = request.real && request.inverse;
  Indices physical = input.shape;
  if (gives_reals) {
    physical[halved] = request.nx.value_or(2 * (physical[halved] - 1));
    if (physical[halved] == 0)
      throw FormatError{"its halved axis has one mode, so the result's length must be given with --nx"};
  } else if (request.real && input.dtype.kind == Dtype::Kind::complex) {
    throw FormatError{"holds complex numbers, but --real without --inverse needs real ones"};
  }
  const int part_bytes = input.dtype.gives_single_precision() ? 4 : 8;
  result_ = {gives_reals ? Dtype{Dtype::Kind::real, part_bytes} : Dtype{Dtype::Kind::complex, 2 * part_bytes},
             physical};
  if (request.real && !request.inverse) result_.shape[halved] = physical[halved] / 2 + 1;
  if (!result_.bytes()) throw FormatError{"its transform is more than any file can hold"};

  const Indices chosen = axes_of_plan(physical, transformed, request);
  needs_real_plan_ = request.real && contains(chosen, halved);
  series_shape_ = physical;
  int place = 3 - static_cast<int>(chosen.size());
  for (const Index axis : chosen) {
    plan_axes_[place] = axis;
    grid_[place] = std::exchange(series_shape_[axis], 1);
    if (!contains(transformed, axis)) options_.kinds[place] = AxisKind::none;
    if (needs_real_plan_ && axis == halved) options_.real_axis = place;
    ++place;
  }
}

void AxisMap::for_each_batch(const Indices& block, const std::function<void(const Hyperslab&)>& visit) const {
  // Volumes that are interleaved, in either file or in a block, must be in memory together.
  Indices together = series_shape_;
  for (std::size_t axis = 0; axis < together.size() && input_has_c_order_; ++axis) {
    if (std::ranges::count(plan_axes_, axis) > 0) break;
    together[axis] = std::min(block[axis], together[axis]);
    if (together[axis] > 1) break;
  }
  constexpr Index least_points = Index{1} << 16;
  for_each_chunk(volumes(), together, least_points / grid_.product(), visit);
}

}  // namespace poolfft::cli
