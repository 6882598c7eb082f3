#include "bench/harness/median.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace poolfft::bench {
namespace {

TEST(Median, OfOddAndEvenCounts) {
  EXPECT_EQ(median_of({7}).value, 7);
  EXPECT_EQ(median_of({9, 1, 2}).value, 2);
  EXPECT_EQ(median_of({100, 4, 1, 2}).value, 3);
}

TEST(Median, FiveSamplesGiveNoInterval) { EXPECT_FALSE(median_of({1, 2, 3, 4, 5}).confidence); }

TEST(Median, IntervalLiesAtTheSignTestsRanks) {
  for (const auto& [count, rank] : {std::pair{6, 1}, {9, 2}, {20, 6}, {100, 40}, {2000, 956}}) {
    std::vector<double> samples(count);
    std::iota(samples.rbegin(), samples.rend(), 1);
    const Interval interval = median_of(samples).confidence.value();
    EXPECT_EQ(interval.low, rank);
    EXPECT_EQ(interval.high, count + 1 - rank);
  }
}

TEST(Median, RatiosArePairedByRound) {
  // The ratio of the two medians would be 3.
  EXPECT_EQ(median_ratio({2, 6, 20}, {1, 2, 10}).value, 2);
}

}  // namespace
}  // namespace poolfft::bench
