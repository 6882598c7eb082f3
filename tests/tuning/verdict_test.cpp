#include "fft3d/tuning/verdict.hpp"

#include <gtest/gtest.h>

#include <random>

namespace poolfft::detail {
namespace {

/// The share of races in which a plan of this true ratio is confirmed, where each ratio is off by up to 10%.
double share_confirmed(double true_ratio) {
  constexpr int races = 1000;
  std::mt19937_64 engine{1};
  int confirmed = 0;
  for (int race = 0; race < races; ++race) {
    std::vector<double> ratios;
    while (ratios.size() < 15 && !is_hopeless(ratios))
      ratios.push_back(true_ratio * (0.9 + 0.2 * static_cast<double>(engine() >> 11U) * 0x1p-53));
    confirmed += is_clear_gain(ratios) ? 1 : 0;
  }
  return static_cast<double>(confirmed) / races;
}

TEST(Verdict, NoiseSeldomMakesAWinner) {
  EXPECT_LT(share_confirmed(1.0), 0.03);
  EXPECT_LT(share_confirmed(1.05), 0.002);
}

TEST(Verdict, ATrueGainSurvivesNoise) { EXPECT_GT(share_confirmed(0.9), 0.99); }

TEST(Verdict, FewTurnsProveOnlyALargeGain) {
  EXPECT_FALSE(is_clear_gain({}));
  EXPECT_FALSE(is_clear_gain({0.95, 0.95}));
  EXPECT_TRUE(is_clear_gain({0.7, 0.8}));
}

}  // namespace
}  // namespace poolfft::detail
