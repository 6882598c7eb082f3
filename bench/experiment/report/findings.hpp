// What a reader should be told first, as plain text.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/experiment/report/summary.hpp"

namespace poolfft::experiment {

inline constexpr std::string_view question = "Does Z-first shrink the imbalance to one X task?";

struct Answer {
  /// As "Yes.", "No." or "In 2 of 3 cases."
  std::string verdict;
  std::string evidence;
};

/// Nothing unless z-first ran with something slowed, beside other workers. `varying` tells the cases apart.
std::optional<Answer> answer_of(const std::vector<Summary>& summaries, const Names& varying);

/// Reasons to distrust the figures.
std::vector<std::string> warnings_of(const std::vector<Summary>& summaries);

/// As "0.42" and "37".
std::string count_text(double count);
/// As "2.5%" and "74%".
std::string percent_text(double share);

}  // namespace poolfft::experiment
