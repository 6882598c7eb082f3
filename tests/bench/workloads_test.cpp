// Each workload must pass its check, and each check must catch a wrong result.
#include <gtest/gtest.h>

#include <cmath>

#include "bench/benchmark.hpp"
#include "bench/poolfft_contender.hpp"
#include "bench/workloads/shift.hpp"

namespace poolfft::bench {
namespace {

constexpr double tolerance = 1e-14;

Problem problem_of(Workload workload, const Index3& shape, bool in_place = false) {
  return {.shape = shape, .type = ElementType::float64, .in_place = in_place, .workload = workload};
}

class Workloads : public testing::TestWithParam<Problem> {};

INSTANTIATE_TEST_SUITE_P(, Workloads,
                         testing::Values(problem_of(Workload::convolution, {5, 6, 8}),
                                         problem_of(Workload::convolution, {4, 3, 7}, true),
                                         problem_of(Workload::taylor_green, {7, 10, 8}),
                                         problem_of(Workload::batch, {5, 6, 8})));

TEST_P(Workloads, AllContendersAreRight) {
  const Job job;
  Benchmark benchmark{job, {.runtime = {.workers = 2}, .rounds = 2}};
  const Comparison comparison = benchmark.compare(GetParam(), {});
  ASSERT_FALSE(comparison.timings.empty());
  for (const Timing& timing : comparison.timings)
    EXPECT_LT(timing.error.value_or(1), tolerance) << timing.name;
  if (GetParam().workload == Workload::batch) {
    EXPECT_EQ(comparison.timings.back().name, "single-calls");
  }
}

TEST_P(Workloads, AStaleResultIsCaught) {
  const Job job;
  ThreadPool thread_pool{{-1}};
  const auto contender = make_poolfft(job, Runtime{}, GetParam(), "poolfft");
  Check& check = *contender->traits().check;
  check.prepare(thread_pool);
  contender->forward();
  EXPECT_LT(check.error_after(thread_pool, 1), tolerance);
  check.prepare(thread_pool);
  EXPECT_GT(check.error_after(thread_pool, 1), 1e-4);
}

std::vector<Problem> layouts() {
  using enum AxisKind;
  const auto with = [](std::array<AxisKind, 3> kinds, const Strides& strides = {}) {
    return PlanOptions{.input_strides = strides, .kinds = kinds};
  };
  const Index3 shape{3, 4, 6};
  return {
      {.shape = shape, .plan = with({none, none, periodic})},
      {.shape = shape, .type = ElementType::float64, .plan = with({none, periodic, periodic})},
      {.shape = shape, .plan = with({periodic, none, none}, {100, 7, 1})},
      {.shape = shape, .type = ElementType::float64, .plan = with({dct1, dct2, dct3})},
      {.shape = shape, .type = ElementType::float64, .in_place = false, .plan = with({dct4, dst1, dst2})},
      {.shape = shape, .type = ElementType::float64, .plan = with({dst3, none, dst4}), .fields = 2},
      {.shape = shape, .fields = 5},
      {.shape = shape, .fields = 5, .interleaved = true},
      {.shape = shape, .type = ElementType::float64, .in_place = false, .fields = 3, .interleaved = true}};
}

class Layouts : public testing::TestWithParam<Problem> {};

INSTANTIATE_TEST_SUITE_P(, Layouts, testing::ValuesIn(layouts()));

TEST_P(Layouts, AllContendersAreRight) {
  const Job job;
  Benchmark benchmark{job, {.runtime = {.workers = 2}, .rounds = 1}};
  const Comparison comparison = benchmark.compare(GetParam(), {});
  EXPECT_TRUE(comparison.declined.empty());
  for (const Timing& timing : comparison.timings) EXPECT_TRUE(timing.correct) << timing.name;
}

TEST_P(Layouts, AnErrorInTheLastValueOfTheLastFieldIsCaught) {
  const Job job;
  ThreadPool thread_pool{{-1}};
  const auto contender = make_poolfft(job, Runtime{}, GetParam(), "poolfft");
  const Field& output = contender->traits().output;
  SpectrumChecker checker{job, thread_pool, GetParam()};
  checker.fill(contender->traits().input);
  contender->forward();
  EXPECT_LT(checker.error_of(output), checker.tolerance());
  Index last = (output.count - 1) * output.distance;
  for (int axis = 0; axis < 3; ++axis) last += (output.box.shape[axis] - 1) * output.strides[axis];
  static_cast<double*>(output.data)[GetParam().is_trigonometric() ? last : 2 * last] += 1e-9;
  EXPECT_GT(checker.error_of(output), checker.tolerance());
}

TEST(ShiftCheck, CatchesASmallErrorAtAnyPoint) {
  const Job job;
  ThreadPool thread_pool{{-1, -1}};
  const Index3 shape{2, 3, 5};
  std::vector<double> input(shape.product());
  std::vector<double> output(shape.product());
  const auto field = [&](std::vector<double>& values) {
    return Field{values.data(), {{}, shape}, dense_strides(shape)};
  };
  ShiftCheck check{job, problem_of(Workload::convolution, shape), field(input), field(output)};
  check.prepare(thread_pool);
  for (const Point point : Points{{{}, shape}, dense_strides(shape), shape}) {
    const auto [z, y, x] = point.index;
    output[((z + 1) % 2 * 3 + (y + 2) % 3) * 5 + (x + 3) % 5] = input[point.offset];
  }
  EXPECT_EQ(check.error_after(thread_pool, 1), 0);
  for (double& value : output) {
    const double right = value;
    for (const double wrong : {right + 1e-11, double{NAN}}) {
      value = wrong;
      EXPECT_FALSE(check.error_after(thread_pool, 1) < tolerance);
    }
    value = right;
  }
}

}  // namespace
}  // namespace poolfft::bench
