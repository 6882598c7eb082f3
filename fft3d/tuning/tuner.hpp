// The searches for a plan's fastest form. All are collective.
#pragma once

#include <optional>
#include <vector>

#include "fft3d/planning/choice.hpp"
#include "fft3d/tuning/trial_runner.hpp"

namespace poolfft::detail {

struct Search {
  /// The parts that it may change.
  std::vector<Knob> open;
  double seconds = 0;
  /// An earlier result, which goes first so that a short search loses nothing.
  std::optional<PlanChoice> hint;
  /// As in `TuneOptions`, and never empty.
  std::function<void(const std::string&, double)> progress;
};

/// Improves one part after another. Fills in the report's choice, trials, seconds and `is_kept`.
TuningReport search_in_steps(TrialRunner& runner, const Search& search);

/// With no model and no limit on its time. Also gives the number of distinct plans.
std::pair<PlanChoice, Index> search_exhaustively(TrialRunner& runner, const Search& search);

/// Adds samples to each contender, in turns. Those that lack the memory get none.
void compare(TrialRunner& runner, const Search& search, int rounds,
             std::vector<TuningReport::Contender>& contenders);

}  // namespace poolfft::detail
