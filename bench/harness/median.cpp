#include "bench/harness/median.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace poolfft::bench {
namespace {

/// The largest k such that fewer than k of `count` samples lie under the median in at most 2.5% of trials.
std::size_t rank_of_bound(std::size_t count) {
  // In logarithms, since 2^-count underflows.
  double log_probability = -static_cast<double>(count) * std::log(2.0);
  double tail = 0;
  for (std::size_t below = 0;; ++below) {
    tail += std::exp(log_probability);
    if (tail > 0.025) return below;
    log_probability += std::log(static_cast<double>(count - below) / static_cast<double>(below + 1));
  }
}

}  // namespace

Median median_of(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  const std::size_t count = samples.size();
  Median median{(samples[(count - 1) / 2] + samples[count / 2]) / 2};
  if (const std::size_t rank = rank_of_bound(count); rank > 0) {
    median.confidence = Interval{samples[rank - 1], samples[count - rank]};
  }
  return median;
}

Median median_ratio(const std::vector<double>& numerators, const std::vector<double>& denominators) {
  std::vector<double> ratios(numerators.size());
  std::transform(numerators.begin(), numerators.end(), denominators.begin(), ratios.begin(), std::divides{});
  return median_of(std::move(ratios));
}

}  // namespace poolfft::bench
