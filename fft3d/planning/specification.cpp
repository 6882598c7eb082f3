#include "fft3d/planning/specification.hpp"

#include <cstdlib>

#include <poolfft/error.hpp>

#include "fft3d/planning/choice.hpp"
#include "runtime/transport/communicator.hpp"
#include "tasks/decomposition.hpp"
#include "tasks/wording.hpp"

namespace poolfft::detail {
namespace {

constexpr Index longest_axis = Index{1} << 24;
constexpr long double most_bytes = 0x1p63L - 1;

std::string text_of(const Sphere& sphere) {
  std::string text = tasks::exact_text(sphere.cutoff + 0.0);
  for (const std::array<double, 3>& vector :
       {sphere.shift, sphere.basis[0], sphere.basis[1], sphere.basis[2]}) {
    for (std::size_t part = 0; part < 3; ++part)
      text += (part == 0 ? " (" : ", ") + tasks::exact_text(vector[part] + 0.0) + (part == 2 ? ")" : "");
  }
  return text;
}

/// What must be the same on all ranks, by name.
std::array<std::pair<const char*, std::string>, 24> common_arguments(const Specification& given) {
  constexpr std::array types{"float", "double", "complex float", "complex double"};
  const PlanOptions& options = given.options;
  const auto number = [](auto value) { return std::to_string(static_cast<Index>(value)); };
  return {
      {{"the shape", to_string(given.shape)},
       {"the element type", types[static_cast<std::size_t>(given.type) % types.size()]},
       {"the kind of plan", std::array{"a transform", "real to real",
                                       "a redistribution"}[static_cast<std::size_t>(given.purpose)]},
       {"the input box", options.input ? "given" : "left open"},
       {"the output box", options.output ? "given" : "left open"},
       {"real_axis", number(options.real_axis)},
       {"norm", number(options.norm)},
       {"grain", number(options.grain)},
       {"fusion", number(options.fusion)},
       {"decomposition", number(options.decomposition)},
       {"process_grid", number(options.process_grid[0]) + "x" + number(options.process_grid[1])},
       {"free_output", number(options.free_output)},
       {"resilient", number(options.resilient)},
       {"kinds", number(options.kinds[0]) + "," + number(options.kinds[1]) + "," + number(options.kinds[2])},
       {"padded_shape", to_string(options.padded_shape)},
       {"modes", to_string(options.modes)},
       {"effort", number(options.effort)},
       {"tuning_seconds", std::to_string(options.tuning_seconds)},
       {"waves", number(options.waves)},
       {"block", number(options.block)},
       {"tolerance", tasks::exact_text(options.tolerance + 0.0)},
       {"split_nyquist", number(options.split_nyquist)},
       {"the sphere", options.sphere ? text_of(*options.sphere) : "absent"},
       {"the list of modes", options.mode_list ? "given" : "absent"}}};
}

void check_ranks_agree(std::span<const Specification> ranks) {
  const auto first = common_arguments(ranks[0]);
  for (int rank = 1; rank < static_cast<int>(ranks.size()); ++rank) {
    const auto theirs = common_arguments(ranks[rank]);
    const auto [expected, found] = std::ranges::mismatch(first, theirs);
    if (expected == first.end()) continue;
    throw Error(ErrorKind::argument,
                std::string{expected->first} + " is " + expected->second + " on rank 0 but " + found->second +
                    " on rank " + std::to_string(rank) + ", and must be the same on all ranks",
                {rank});
  }
}

void check_shape(const Index3& shape) {
  if (std::ranges::min(shape) < 1) {
    throw Error(ErrorKind::argument,
                "the shape " + to_string(shape) + " must have at least 1 point along each axis");
  }
  if (std::ranges::max(shape) > longest_axis) {
    throw Error(ErrorKind::limit, "the shape " + to_string(shape) + " has an axis longer than the limit of " +
                                      std::to_string(longest_axis) + " (2^24)");
  }
}

void check_options(const PlanOptions& options, int ranks) {
  const auto require = [](bool holds, const std::string& message) {
    if (!holds) throw Error(ErrorKind::argument, message);
  };
  const auto is_within = [](auto value, auto last) {
    return static_cast<unsigned>(value) <= static_cast<unsigned>(last);
  };
  require(is_within(options.real_axis, 2),
          "real_axis is " + std::to_string(options.real_axis) + ", and must be 0, 1 or 2");
  require(options.grain >= grain::plane, "grain is " + std::to_string(options.grain) +
                                             ", and must be a number of lines or one of poolfft::grain");
  require(is_within(options.norm, Norm::none), "norm is not one of poolfft::Norm");
  require(is_within(options.fusion, Fusion::unfused), "fusion is not one of poolfft::Fusion");
  require(is_within(options.decomposition, Decomposition::pencils),
          "decomposition is not one of poolfft::Decomposition");
  require(is_within(options.effort, Effort::measure), "effort is not one of poolfft::Effort");
  require(options.tolerance >= 0, "tolerance is " + tasks::exact_text(options.tolerance) +
                                      ", and must be a relative error such as 1e-6, or 0");
  require(options.tuning_seconds >= 0, "tuning_seconds must be 0 or more");
  require(is_within(options.waves, most_waves), "waves is " + std::to_string(options.waves) +
                                                    ", and must be from 0 to " + std::to_string(most_waves));
  require(options.block >= 0 && options.block <= widest_block, "block is " + std::to_string(options.block) +
                                                                   ", and must be from 0 to " +
                                                                   std::to_string(widest_block));
  const auto [rows, columns] = options.process_grid;
  if (rows == 0 && columns == 0) return;
  const std::string grid = "the process grid " + std::to_string(rows) + "x" + std::to_string(columns);
  require(rows > 0 && columns > 0 && Index{rows} * columns == ranks,
          grid + " does not hold the " + std::to_string(ranks) + " ranks");
  require(options.decomposition != Decomposition::slabs || columns == 1,
          grid + " makes pencils, but slabs were asked for");
}

/// Of a forward call.
std::optional<tasks::Step> step_along(int axis, const Specification& given, bool is_real) {
  const PlanOptions& options = given.options;
  const AxisKind kind = options.kinds[axis];
  const Index points = given.shape[axis];
  const Index length = options.padded_shape[axis] != 0 ? options.padded_shape[axis] : points;
  const Index modes = options.modes[axis] != 0 ? options.modes[axis] : length;
  const auto require = [&](bool holds, const std::string& message) {
    if (!holds) throw Error(ErrorKind::argument, std::string{"along "} + "zyx"[axis] + ", " + message);
  };
  require(kind >= AxisKind::periodic && kind <= AxisKind::dst4, "the kind is not one of poolfft::AxisKind");
  require(length >= points, "padded_shape has " + std::to_string(length) +
                                " points, fewer than the shape's " + std::to_string(points));
  require(modes >= 1 && modes <= length, "modes is " + std::to_string(modes) +
                                             ", and must be from 1 to the " + std::to_string(length) +
                                             " of the transform");
  if (kind == AxisKind::none || given.purpose == Purpose::redistribution) {
    require(length == points && modes == points && (kind == AxisKind::none || kind == AxisKind::periodic),
            "there is no transform, so kinds, padded_shape and modes cannot apply");
    return std::nullopt;
  }
  require(kind != AxisKind::dct1 || length >= 2, "dct1 needs at least 2 points");
  require(kind != AxisKind::periodic || given.purpose != Purpose::real_to_real,
          "a RealToRealPlan needs a cosine or sine transform or none: use a Plan for periodic axes");

  tasks::Step step{axis, tasks::LineKind::forward, length, points < length ? points : 0};
  if (kind != AxisKind::periodic)
    step.kind = tasks::LineKind{static_cast<int>(tasks::LineKind::dct1) + static_cast<int>(kind) -
                                static_cast<int>(AxisKind::dct1)};
  const bool halves = is_real && kind == AxisKind::periodic && axis == options.real_axis;
  if (halves) step.kind = tasks::LineKind::real_to_complex;
  const Index kept = halves ? modes / 2 + 1 : modes;
  if (kept < step.full_destination_length()) step.short_destination = kept;
  if (kind == AxisKind::periodic && (is_real || options.split_nyquist) && modes % 2 == 0 && modes < length)
    step.joined_modes = modes;
  return step;
}

void check_packed(std::span<const Specification> ranks, bool is_real, bool may_pack) {
  const Specification& given = ranks[0];
  const PlanOptions& options = given.options;
  const auto forbid = [](bool holds, const std::string& what) {
    if (holds)
      throw Error(ErrorKind::argument, "a plan with a sphere or a list of modes cannot have " + what);
  };
  forbid(options.sphere && options.mode_list, "both");
  forbid(!may_pack, "a description, a model or tuning");
  forbid(given.purpose != Purpose::transform, "another purpose than a Fourier transform");
  for (int axis = 0; axis < 3; ++axis) {
    const bool is_absent =
        axis == tasks::z_axis && given.shape[axis] == 1 && options.kinds[axis] == AxisKind::none;
    forbid(options.kinds[axis] != AxisKind::periodic && !is_absent, "axes that are not periodic");
  }
  constexpr Index3 unset{0, 0, 0};
  forbid(options.modes != unset || options.padded_shape != unset, "modes or padded_shape");
  forbid(is_real && options.real_axis != tasks::x_axis, "another real_axis than x");
  for (const Specification& rank : ranks)
    forbid(rank.options.output || rank.options.output_strides, "an output box or output strides");
}

void check_strides(const Index3& shape, const Index3& strides, Index element_bytes, const std::string& name) {
  const std::string these = "the " + name + " strides {" + std::to_string(strides[0]) + ", " +
                            std::to_string(strides[1]) + ", " + std::to_string(strides[2]) + "}";
  const auto length = [&](int axis) { return std::abs(static_cast<long double>(strides[axis])); };
  tasks::AxisOrder order = tasks::row_major;
  std::ranges::sort(order, {}, length);
  long double covered = 1;
  for (const int axis : order) {
    if (shape[axis] == 1) continue;
    if (length(axis) < covered) {
      throw Error(ErrorKind::argument, these + " make elements of a " + to_string(shape) + " box overlap");
    }
    covered += length(axis) * static_cast<long double>(shape[axis] - 1);
  }
  // Twice, because the row of a real array may be padded to the pitch of the next.
  if (2 * covered * static_cast<long double>(element_bytes) > most_bytes) {
    throw Error(ErrorKind::limit, these + " span more bytes than the limit of 2^63");
  }
}

void apply_strides(tasks::Side& side, std::span<const Specification> ranks, Strides PlanOptions::*member,
                   const std::string& name) {
  for (int rank = 0; rank < static_cast<int>(ranks.size()); ++rank) {
    const Strides& strides = ranks[rank].options.*member;
    const Box& box = side.boxes[rank];
    if (!strides || box.empty()) continue;
    try {
      check_strides(box.shape, *strides, side.element_bytes, name);
    } catch (const Error& error) {
      throw runtime::on_rank(error, rank, static_cast<int>(ranks.size()));
    }
    side.strides[rank] = *strides;
    // Along an axis of one point a stride is never used, and may be too large to count in bytes.
    for (int axis = 0; axis < 3; ++axis) {
      Index& stride = side.strides[rank][axis];
      if (box.shape[axis] == 1 && (stride > INT64_MAX / 32 || stride < INT64_MIN / 32)) stride = 0;
    }
  }
}

void apply_boxes(tasks::Side& side, std::span<const Specification> ranks,
                 std::optional<Box> PlanOptions::*member, const std::string& name) {
  if (!(ranks[0].options.*member)) return;
  for (const Specification& rank : ranks) side.boxes.push_back(*(rank.options.*member));
  tasks::check_tiling(side.boxes, side.shape, name);
  // An empty box may start anywhere, also where arithmetic on it would overflow.
  std::ranges::replace_if(side.boxes, &Box::empty, Box{});
}

}  // namespace

Purpose purpose_of(ElementType type, const PlanOptions& options) {
  const bool is_real = type == ElementType::float32 || type == ElementType::float64;
  return is_real && std::ranges::count(options.kinds, AxisKind::periodic) == 0 ? Purpose::real_to_real
                                                                               : Purpose::transform;
}

CheckedProblem check_and_decompose(std::span<const Specification> ranks, const PlanChoice& choice,
                                   bool may_pack) {
  check_ranks_agree(ranks);
  const Specification& given = ranks[0];
  const PlanOptions& options = given.options;
  check_shape(given.shape);
  check_options(options, static_cast<int>(ranks.size()));

  tasks::Problem problem;
  const bool is_single = given.type == ElementType::float32 || given.type == ElementType::complex64;
  problem.precision = is_single ? tasks::Precision::float32 : tasks::Precision::float64;
  problem.real = given.type == ElementType::float32 || given.type == ElementType::float64;
  if (given.is_packed()) check_packed(ranks, problem.real, may_pack);
  problem.real_axis = options.real_axis;
  problem.input = {given.shape, Index{is_single ? 4 : 8} * (problem.real ? 1 : 2)};
  problem.output = problem.input;
  Index3 lengths = given.shape;
  for (int axis = 0; axis < 3; ++axis) {
    const std::optional<tasks::Step>& step = problem.steps[axis] = step_along(axis, given, problem.real);
    if (step)
      std::tie(lengths[axis], problem.output.shape[axis]) =
          std::pair{step->length, step->destination_length()};
  }
  check_shape(lengths);
  if (problem.halves_an_axis()) problem.output.element_bytes *= 2;
  if (problem.stays_real() && given.purpose == Purpose::transform) {
    throw Error(ErrorKind::argument,
                "a real Plan halves a periodic axis, and real_axis names another: set real_axis, or use a "
                "RealToRealPlan if no axis is periodic");
  }
  const Index3& spectrum = problem.is_shortened() ? lengths : problem.output.shape;
  if (static_cast<long double>(spectrum[0] * spectrum[1]) *
          static_cast<long double>(spectrum[2] * problem.output.element_bytes) >
      most_bytes) {
    throw Error(ErrorKind::limit, "a " + to_string(given.shape) + " grid of " +
                                      std::to_string(problem.output.element_bytes) +
                                      "-byte elements has more bytes than the limit of 2^63");
  }

  apply_boxes(problem.input, ranks, &PlanOptions::input, "input");
  apply_boxes(problem.output, ranks, &PlanOptions::output, "output");
  tasks::DecompositionWishes wishes{static_cast<int>(ranks.size()),
                                    options.decomposition == Decomposition::slabs,
                                    options.decomposition == Decomposition::pencils};
  if (options.process_grid[0] > 0) wishes.grid = {options.process_grid[0], options.process_grid[1]};
  if (choice.process_grid[0] > 0) wishes.grid = {choice.process_grid[0], choice.process_grid[1]};
  // Each plane meets all sticks in one task.
  if (given.is_packed() && !wishes.pencils && !wishes.grid && wishes.ranks <= given.shape[0])
    wishes.slabs = true;
  wishes.free_output = options.free_output;
  std::string decomposition = tasks::decompose(problem, wishes);
  apply_strides(problem.input, ranks, &PlanOptions::input_strides, "input");
  apply_strides(problem.output, ranks, &PlanOptions::output_strides, "output");
  return {std::move(problem), std::move(decomposition)};
}

}  // namespace poolfft::detail
