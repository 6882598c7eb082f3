// FFTW's problems have any number of dimensions, and poolfft's plans three. So a problem runs in passes.
#pragma once

#include <array>
#include <vector>

#include "any_plan.hpp"
#include "fftw/problem.hpp"

namespace poolfft::fftw {

enum class Place { input, output, work };

/// One plan of poolfft's, which sees the arrays as three axes and transforms some of them.
struct POOLFFT_API Pass {
  /// A further axis, along which the plan is called again and again.
  struct Loop {
    Index length = 1;
    Index from_bytes = 0;
    Index to_bytes = 0;
  };

  /// From physical space towards the spectrum, until `orient` has seen it.
  Pass(const Problem& problem, const std::array<Axis, 3>& axes, Place source, Place destination);

  /// Throws Error.
  [[nodiscard]] bindings::AnyPlan plan(const Runtime& runtime) const;

  ElementType type;
  detail::Purpose purpose;
  Index3 shape;
  PlanOptions options;
  Direction direction = Direction::forward;
  Place from;
  Place to;
  std::vector<Loop> loops{};
};

/// Turns the passes of a forward transform into those of the problem.
POOLFFT_API void orient(std::vector<Pass>& passes, Kind kind);

/// The least that makes up for the cost of a call in a loop.
constexpr Index worthwhile_points(int workers) { return Index{1} << (workers == 1 ? 13 : 17); }

/// For one process. The problem has no obstacle.
std::vector<Pass> local_passes(const Problem& problem, int workers);

/// Whether this thread is in `Pass::plan`, where poolfft may itself call FFTW's planner.
bool is_planning_a_pass();

}  // namespace poolfft::fftw
