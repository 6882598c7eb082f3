// Whether a simulation gains by moving to boxes that fit its ranks' speeds.
#pragma once

#include <optional>
#include <vector>

#include "tasks/problem.hpp"
#include "tasks/traffic.hpp"

namespace poolfft::detail {

struct Imbalance {
  /// Ranks of one node share their work anyway.
  tasks::NodeMap nodes;
  /// Seconds for a unit of work on each rank, or 0.
  std::vector<double> paces;
  /// Those that the boxes were last fitted to. A host that chooses its own boxes may have ignored them.
  std::vector<double> fitted_speeds;
  double seconds_left = 0;
  double seconds_to_move = 0;
};

/// A pure function. The speeds, where the fastest has 1, to which the problem's boxes should be fitted.
std::optional<std::vector<double>> speeds_worth_fitting(const tasks::Problem& problem,
                                                        const Imbalance& imbalance);

}  // namespace poolfft::detail
