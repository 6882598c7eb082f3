// Every length, kind, precision and back end against the direct DFT.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <numbers>

#include <poolfft/error.hpp>

#include "harness.hpp"

namespace poolfft::codelets {
namespace {

using tasks::LineKind;
using tasks::Precision;

void expect_all_kinds(const Index3& shape, const std::vector<int>& axes, double scale = 1) {
  for (const LineKind kind : fourier_kinds) {
    expect_accurate(Problem::make(Precision::float64, shape, axes, kind, {}).operation, shape, scale);
  }
}

// 9 and 19 lines are more than the widest vector and twin, and leave a remainder at every width.
TEST(Accuracy, EveryShortLengthAlongX) {
  for (Index length = 1; length <= 132; ++length) expect_all_kinds({1, 9, length}, {2});
}

TEST(Accuracy, EveryShortLengthAlongY) {
  for (Index length = 1; length <= 132; ++length) expect_all_kinds({1, length, 19}, {1});
}

TEST(Accuracy, EveryShortLengthAlongZ) {
  for (Index length = 1; length <= 132; ++length) expect_all_kinds({length, 3, 3}, {0});
}

TEST(Accuracy, LongerLengths) {
  for (const Index length : {143, 160, 192, 200, 240, 243, 250, 254, 256, 257, 343, 384, 512, 640, 1024}) {
    expect_all_kinds({1, 2, length}, {2});
    expect_all_kinds({length, 1, 9}, {0});
  }
  expect_all_kinds({1, 1, 2100}, {2});
}

// 167 and 263 need a padded convolution, and 53 * 53 a direct butterfly beside one.
TEST(Accuracy, LargePrimeFactors) {
  for (const Index length : {167, 262, 263, 524, 1009}) {
    expect_all_kinds({1, 2, length}, {2});
    expect_all_kinds({1, length, length < 200 ? 70 : 3}, {1});
  }
  expect_accurate({.steps = {{.length = 53 * 53}}}, {1, 1, 1});
}

TEST(Accuracy, SeveralStepsWithAScale) {
  for (const Index3& shape : {Index3{4, 4, 4},
                              {4, 4, 5},
                              {3, 20, 24},
                              {25, 6, 9},
                              {8, 8, 1},
                              {8, 1, 1},
                              {1, 1, 1},
                              {1, 40, 2},
                              {12, 10, 3}}) {
    for (const std::vector<int>& axes :
         {std::vector{1, 2}, {2, 1}, {0, 2}, {1, 0}, {0, 1, 2}, {2, 1, 0}, {1, 2, 0}}) {
      expect_all_kinds(shape, axes, 0.37);
    }
  }
}

TEST(Accuracy, NoStepCopiesAndScales) { expect_all_kinds({3, 4, 21}, {}, 0.37); }

TEST(Accuracy, VeryLongLinesTurnAnImpulseIntoAWave) {
  for (const Index length : {Index{1} << 14, Index{1} << 16, Index{5} << 15}) {
    oracle::Grid impulse(length);
    impulse[length - 3] = 1;
    oracle::Grid wave;
    for (Index k = 0; k < length; ++k) {
      wave.push_back(std::polar(1.0L, 2 * std::numbers::pi_v<long double> * (3 * k % length) / length));
    }
    for (const Problem& problem :
         {Problem::make(Precision::float64, {1, 1, length}, {2}, LineKind::forward, {}),
          Problem::make(Precision::float32, {length, 1, 1}, {0}, LineKind::forward, {})}) {
      EXPECT_LE(oracle::relative_error(problem.result(impulse), wave), problem.error_bound())
          << problem.name();
    }
  }
}

TEST(Accuracy, VeryLongRealLinesDoSoToo) {
  for (const Index length : {Index{1} << 17, Index{524286}, Index{1} << 20, Index{2} * 65537}) {
    oracle::Grid impulse(length);
    impulse[length - 3] = 1;
    oracle::Grid wave;
    for (Index k = 0; k <= length / 2; ++k)
      wave.push_back(std::polar(1.0L, 2 * std::numbers::pi_v<long double> * (3 * k % length) / length));
    for (const Precision precision : all_precisions) {
      const Problem there = Problem::make(precision, {1, 1, length}, {2}, LineKind::real_to_complex, {});
      EXPECT_LE(oracle::relative_error(there.result(impulse), wave), there.error_bound()) << there.name();
      const Problem back = Problem::make(precision, {1, 1, length}, {2}, LineKind::complex_to_real, {});
      oracle::Grid again = back.result(wave);
      for (auto& value : again) value /= length;
      EXPECT_LE(oracle::relative_error(again, impulse), back.error_bound()) << back.name();
    }
  }
}

TEST(Accuracy, TheLongestLineNeedsScratchForOnlyTwoLines) {
  constexpr Index length = Index{1} << 24;
  const Problem problem = Problem::make(Precision::float32, {length, 4, 4}, {0}, LineKind::forward, {});
  EXPECT_LE(make_cpu_codelet(problem.operation, problem.options)->scratch_bytes(), 2 * 8 * length + 4096);
}

TEST(Accuracy, ComplexToRealIgnoresWhatNumPyIgnores) {
  for (const CpuOptions& options : all_back_ends()) {
    for (const Precision precision : all_precisions) {
      for (const Index length : {1, 2, 4, 5, 8, 21, 22, 24, 64}) {
        const Problem problem =
            Problem::make(precision, {1, 1, length}, {2}, LineKind::complex_to_real, options);
        oracle::Grid input = problem.input();
        const oracle::Grid expected = problem.result(input);
        input.front().imag(std::numeric_limits<long double>::quiet_NaN());
        if (length % 2 == 0) input.back().imag(std::numeric_limits<long double>::quiet_NaN());
        EXPECT_EQ(problem.result(input), expected) << problem.name();
      }
    }
  }
}

TEST(Accuracy, NaNSpoilsItsOwnLineOnly) {
  for (const CpuOptions& options : all_back_ends()) {
    for (const LineKind kind : fourier_kinds) {
      for (const int axis : {1, 2}) {
        const Problem problem = Problem::make(Precision::float32, {1, 21, 21}, {axis}, kind, options);
        oracle::Grid input = problem.input();
        input.front() = std::numeric_limits<long double>::quiet_NaN();
        const oracle::Grid result = problem.result(input);
        const Index width = problem.destination_region().shape[2];
        for (Index index = 0; index < std::ssize(result); ++index) {
          const bool in_line = (axis == 1 ? index % width : index / width) == 0;
          ASSERT_EQ(std::isnan(std::norm(result[index])), in_line) << index << " of " << problem.name();
        }
      }
    }
  }
}

TEST(Targets, LargePrimesAndSmallLengthsHaveKernelsOfTheirOwn) {
  const auto name_of = [](Index length, int axis) {
    Index3 shape{8, 8, 8};
    shape[axis] = length;
    return Problem::make(Precision::float64, shape, {axis}, LineKind::forward, {}).name();
  };
  for (const int axis : {1, 2}) {
    EXPECT_NE(name_of(262, axis).find("across 131x2"), std::string::npos);
    EXPECT_NE(name_of(4093, axis).find("across 4093"), std::string::npos);
    EXPECT_NE(name_of(4099, axis).find("fftw"), std::string::npos);
    EXPECT_NE(name_of(4, axis).find("whole 4"), std::string::npos);
  }
}

#ifdef __aarch64__
TEST(Targets, ArmHasNeon) { EXPECT_EQ(simd_targets().front(), "NEON"); }
#endif

TEST(Targets, SmoothLengthsUseTheBestOrTheNamedOne) {
  const auto name_with = [](const CpuOptions& options) {
    return Problem::make(Precision::float64, {60, 70, 96}, {2, 1, 0}, LineKind::real_to_complex, options)
        .name();
  };
  ASSERT_FALSE(simd_targets().empty());
  EXPECT_EQ(name_with({}), name_with({.simd_target = simd_targets().front()}));
  for (const std::string& target : simd_targets()) {
    EXPECT_NE(name_with({.simd_target = target}).find(target), std::string::npos);
    EXPECT_EQ(name_with({.simd_target = target}).find("fftw"), std::string::npos);
  }
  EXPECT_EQ(name_with({.fftw_only = true}).find("simd"), std::string::npos);
  EXPECT_THROW(name_with({.simd_target = "MMX"}), Error);
}

}  // namespace
}  // namespace poolfft::codelets
