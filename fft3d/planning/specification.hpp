// From the arguments of a plan's constructor on all ranks to one checked problem.
#pragma once

#include <span>
#include <string>

#include <poolfft/description.hpp>
#include <poolfft/options.hpp>
#include <poolfft/plan.hpp>

#include "tasks/problem.hpp"

namespace poolfft::detail {

/// One rank's arguments, as plain bytes.
struct Specification {
  ElementType type = ElementType::complex128;
  Purpose purpose = Purpose::transform;
  Index3 shape;
  PlanOptions options;

  [[nodiscard]] bool is_packed() const { return options.sphere || options.mode_list; }
};

struct CheckedProblem {
  tasks::Problem problem;
  std::string decomposition;
};

/// For those who are given a type and options, and no kind of plan.
Purpose purpose_of(ElementType type, const PlanOptions& options);

/// A pure function, so that all ranks come to the same problem or the same Error. A packed spectrum is an
/// error unless `may_pack`, and then left to `pack_spectrum`.
CheckedProblem check_and_decompose(std::span<const Specification> ranks, const PlanChoice& choice = {},
                                   bool may_pack = false);

}  // namespace poolfft::detail
