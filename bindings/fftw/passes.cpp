#include "fftw/passes.hpp"

#include <fftw3.h>

#include <algorithm>
#include <cstdlib>

namespace poolfft::fftw {
namespace {

thread_local bool is_planning = false;

Index spacing(const Axis& axis) { return std::abs(axis.spectral_stride); }

/// Joins axes of the batch that carry on where another ends, and sorts all with the fastest first.
std::vector<Axis> merged(std::vector<Axis> axes) {
  constexpr Index longest_axis = Index{1} << 24;
  std::ranges::stable_sort(axes, {}, spacing);
  std::vector<Axis> result;
  for (const Axis& axis : axes) {
    const auto inner = std::ranges::find_if(result, [&](const Axis& other) {
      return !axis.is_transformed() && !other.is_transformed() &&
             axis.physical_stride == other.physical_stride * other.length &&
             axis.spectral_stride == other.spectral_stride * other.length &&
             axis.length * other.length <= longest_axis;
    });
    if (inner == result.end()) {
      result.push_back(axis);
    } else {
      inner->length *= axis.length;
    }
  }
  return result;
}

/// As {z, y, x}. Codelets take the rows along z to lie far apart, and prefetch them.
std::array<Axis, 3> placed(const std::vector<Axis>& fastest_first, Index element_bytes) {
  constexpr Index far_bytes = Index{16} << 10;
  std::array<Axis, 3> axes{};
  std::ranges::copy(fastest_first, axes.rbegin());
  const bool has_far_rows = !axes[2].is_transformed() && spacing(axes[1]) * element_bytes >= far_bytes;
  if (fastest_first.size() == 2 && has_far_rows) std::swap(axes[0], axes[1]);
  return axes;
}

/// Transforms `axes[first]` and the `count - 1` after it. Those before it are done, in the output.
Pass pass_over(const Problem& problem, std::vector<Axis> axes, std::size_t first, std::size_t count) {
  for (std::size_t index = 0; index < axes.size(); ++index) {
    Axis& axis = axes[index];
    if (first > 0) axis = {axis.spectral_length(), axis.spectral_stride, axis.spectral_stride, axis.kind};
    if (index < first || index >= first + count) axis.kind = AxisKind::none;
  }
  std::erase_if(axes, [](const Axis& axis) { return axis.length == 1 && !axis.is_transformed(); });
  axes = merged(std::move(axes));

  // The fastest axis fills the vectors, and the longest ones make for few calls.
  std::vector<Axis> looped;
  while (axes.size() > 3) {
    const auto shortest = std::ranges::min_element(axes.begin() + 1, axes.end(), {}, [](const Axis& axis) {
      return axis.is_transformed() ? INT64_MAX : axis.length;
    });
    const auto dropped = shortest->is_transformed() ? axes.begin() : shortest;
    looped.push_back(*dropped);
    axes.erase(dropped);
  }
  Pass pass{problem, placed(axes, problem.spectral_bytes()), first == 0 ? Place::input : Place::output,
            Place::output};
  std::ranges::sort(looped, std::greater{}, spacing);
  for (const Axis& axis : looped) {
    pass.loops.push_back(
        {axis.length,
         axis.physical_stride * (first == 0 ? problem.physical_bytes() : problem.spectral_bytes()),
         axis.spectral_stride * problem.spectral_bytes()});
  }
  return pass;
}

}  // namespace

Pass::Pass(const Problem& problem, const std::array<Axis, 3>& axes, Place source, Place destination)
    : purpose(problem.kind == Kind::real_to_real ? detail::Purpose::real_to_real
                                                 : detail::Purpose::transform),
      from(source),
      to(destination) {
  bool reads_reals = problem.kind == Kind::real_to_real;
  Index3 physical_strides;
  Index3 spectral_strides;
  for (int index = 0; index < 3; ++index) {
    const Axis& axis = axes[index];
    shape[index] = axis.length;
    physical_strides[index] = axis.physical_stride;
    spectral_strides[index] = axis.spectral_stride;
    options.kinds[index] = axis.kind;
    if (axis.is_halved) options.real_axis = index;
    reads_reals |= axis.is_halved;
  }
  options.input_strides = physical_strides;
  options.output_strides = spectral_strides;
  options.norm = Norm::none;
  if (problem.precision == Precision::float32) {
    type = reads_reals ? ElementType::float32 : ElementType::complex64;
  } else {
    type = reads_reals ? ElementType::float64 : ElementType::complex128;
  }
}

bindings::AnyPlan Pass::plan(const Runtime& runtime) const {
  is_planning = true;
  const std::shared_ptr<void> reset{nullptr, [](void*) { is_planning = false; }};
  return {runtime, purpose, type, shape, options};
}

bool is_planning_a_pass() { return is_planning; }

void orient(std::vector<Pass>& passes, Kind kind) {
  const auto opposite = [](Place place) {
    return place == Place::work ? place : place == Place::input ? Place::output : Place::input;
  };
  if (kind == Kind::complex_to_real) std::ranges::reverse(passes);
  for (Pass& pass : passes) {
    if (kind == Kind::backward) {
      std::swap(pass.options.input, pass.options.output);
      std::swap(pass.options.input_strides, pass.options.output_strides);
    } else if (kind == Kind::complex_to_real) {
      pass.from = opposite(std::exchange(pass.to, opposite(pass.from)));
      for (Pass::Loop& loop : pass.loops) std::swap(loop.from_bytes, loop.to_bytes);
    } else {
      continue;
    }
    pass.direction = Direction::backward;
  }
}

std::vector<Pass> local_passes(const Problem& problem, int workers) {
  std::vector<Axis> axes = problem.axes;
  for (Axis& axis : axes) {
    if (axis.length == 1 && axis.kind == AxisKind::periodic && !axis.is_halved) axis.kind = AxisKind::none;
  }
  std::ranges::stable_sort(axes, {}, [](const Axis& axis) {
    return std::tuple{!axis.is_transformed(), !axis.is_halved, spacing(axis)};
  });
  const auto transformed = static_cast<std::size_t>(std::ranges::count_if(axes, &Axis::is_transformed));

  // More axes in a pass save sweeps through memory, but leave more to a loop, whose calls must be worth it.
  std::vector<Pass> passes;
  for (std::size_t first = 0, count = 0; first < transformed; first += count) {
    // Strided lines stream through memory as fast as they run in the cache, so fusing them gains nothing.
    const bool starts_at_fastest = std::ranges::none_of(
        axes, [&](const Axis& other) { return other.length > 1 && spacing(other) < spacing(axes[first]); });
    for (count = std::min<std::size_t>(transformed - first, starts_at_fastest ? 3 : 1);; --count) {
      Pass pass = pass_over(problem, axes, first, count);
      if (count > 1 && !pass.loops.empty() && pass.shape.product() < worthwhile_points(workers)) continue;
      pass.options.overwrite_input =
          problem.kind == Kind::complex_to_real && (problem.flags & FFTW_PRESERVE_INPUT) == 0;
      passes.push_back(std::move(pass));
      break;
    }
  }
  orient(passes, problem.kind);
  return passes;
}

}  // namespace poolfft::fftw
