#pragma once

#include <optional>
#include <vector>

namespace poolfft::bench {

struct Interval {
  double low = 0;
  double high = 0;
};

struct Median {
  double value = 0;
  /// Holds the true median with a probability of at least 95%, whatever the distribution.
  /// Fewer than 6 samples allow no such interval.
  std::optional<Interval> confidence{};
};

/// There must be at least one sample.
Median median_of(std::vector<double> samples);

/// The median of `numerators[i] / denominators[i]`. Pairing cancels noise that lasts longer than a round.
Median median_ratio(const std::vector<double>& numerators, const std::vector<double>& denominators);

}  // namespace poolfft::bench
