// Pictures of a group of cases, as SVG.
#pragma once

#include <string>

#include "bench/experiment/report/summary.hpp"

namespace poolfft::experiment {

/// Narrow enough for a phone. A wide page has two side by side.
inline constexpr double chart_width = 440;

/// For cases that differ in policy: each worker's tasks and share of the work, on one time scale.
std::string timeline_chart(const Group& group);
/// The same for the last few tasks of each call. Empty where it is not known what such a task takes.
std::string tail_chart(const Group& group);

/// For cases that differ in policy and slowdown. Empty if fewer than two slowdowns have a time.
std::string slowdown_chart(const Group& group);

}  // namespace poolfft::experiment
