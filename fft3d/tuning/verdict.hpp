// When noisy timings are enough to call one plan faster than another. Ratios are of times taken in turns.
#pragma once

#include <algorithm>
#include <vector>

namespace poolfft::detail {

/// A smaller gain is not worth leaving the default for.
inline constexpr double least_gain = 0.98;

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

/// More turns would hardly make a winner of it.
inline bool is_hopeless(const std::vector<double>& ratios) {
  if (ratios.size() >= 3) return median(ratios) >= least_gain;
  return !ratios.empty() && std::ranges::min(ratios) > (ratios.size() == 1 ? 1.2 : 1.0);
}

/// Faster by a margin, and in four turns of five.
inline bool is_clear_gain(const std::vector<double>& ratios) {
  const auto wins = std::ranges::count_if(ratios, [](double ratio) { return ratio < 1; });
  if (ratios.empty() || 5 * wins < 4 * std::ssize(ratios)) return false;
  // So few turns prove only a large gain.
  return ratios.size() < 5 ? std::ranges::max(ratios) < 0.9 : median(ratios) < least_gain;
}

}  // namespace poolfft::detail
