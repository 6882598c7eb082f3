// DCTs and DSTs against SciPy's definitions.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include <poolfft/error.hpp>

#include "harness.hpp"

namespace poolfft::codelets {
namespace {

using tasks::LineKind;
using tasks::Precision;

void expect_all_types(const Index3& shape, int axis, bool on_reals) {
  for (const LineKind kind : trigonometric_kinds) {
    if (kind == LineKind::dct1 && shape[axis] == 1) continue;
    expect_accurate({.steps = {{axis, kind, shape[axis]}}, .on_reals = on_reals}, shape);
  }
}

// 19 reals and 9 complex values are more than the widest vector, and leave a remainder at every width.
TEST(Trigonometric, EveryShortLength) {
  for (Index length = 1; length <= 36; ++length) {
    expect_all_types({1, 19, length}, 2, true);
    expect_all_types({1, length, 9}, 1, false);
  }
}

TEST(Trigonometric, LongerLengths) {
  for (const Index length : {63, 64, 65, 101, 128, 250, 257}) {
    expect_all_types({1, 2, length}, 2, false);
    expect_all_types({length, 1, 3}, 0, true);
  }
}

TEST(Trigonometric, SingleLongLines) {
  for (const Index length : {192, 195, 262, 520}) {
    expect_all_types({1, 1, length}, 2, true);
    expect_all_types({1, length, 1}, 1, false);
  }
}

TEST(Trigonometric, MixedWithOtherKinds) {
  const Index3 shape{6, 9, 20};
  expect_accurate(
      {.steps = {{2, LineKind::real_to_complex, 20}, {1, LineKind::dct2, 9}, {0, LineKind::forward, 6}}},
      shape, 0.37);
  expect_accurate({.steps = {{0, LineKind::dst3, 6}, {2, LineKind::complex_to_real, 20}}}, shape, 0.37);
  expect_accurate({.steps = {{1, LineKind::backward, 9}, {2, LineKind::dct1, 20}}}, shape, 0.37);
  expect_accurate(
      {.steps = {{0, LineKind::dst1, 6}, {1, LineKind::dct4, 9}, {2, LineKind::dct3, 20}}, .on_reals = true},
      shape, 0.37);
}

TEST(Trigonometric, NaNSpoilsItsOwnLineOnly) {
  for (const CpuOptions& options : all_back_ends()) {
    for (const LineKind kind : trigonometric_kinds) {
      const Problem problem = Problem::make({Precision::float32, {{1, kind, 6}}, true}, {1, 6, 21}, options);
      oracle::Grid input = problem.input();
      input.front() = std::numeric_limits<long double>::quiet_NaN();
      const oracle::Grid result = problem.result(input);
      for (Index index = 0; index < std::ssize(result); ++index) {
        ASSERT_EQ(std::isnan(result[index].real()), index % 21 == 0) << index << " of " << problem.name();
      }
    }
  }
}

TEST(Trigonometric, SmoothLengthsUseTheKernels) {
  for (const LineKind kind : trigonometric_kinds) {
    EXPECT_TRUE(make_cpu_codelet({.steps = {{1, kind, 64}}}, {})->description().starts_with("simd"));
  }
}

TEST(Trigonometric, RefusesWhatHasNoMeaning) {
  EXPECT_THROW(make_cpu_codelet({.steps = {{2, LineKind::dct1, 1}}}, {}), Error);
  EXPECT_THROW(make_cpu_codelet({.steps = {{2, LineKind::forward, 8}}, .on_reals = true}, {}), Error);
}

}  // namespace
}  // namespace poolfft::codelets
