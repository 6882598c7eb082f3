// Plans that may err, and so send fewer bits between nodes.
#include <span>

#include "field.hpp"

namespace poolfft {
namespace {

constexpr Index3 grid{8, 6, 70};

template <class T>
using SpectrumOf = std::vector<typename Plan<T>::output_type>;

Index position_of(const Point& point, const Index3& shape) {
  return (point.index[0] * shape[1] + point.index[1]) * shape[2] + point.index[2];
}

/// The whole spectrum, on every rank.
template <class T>
SpectrumOf<T> forward(const Plan<T>& plan, const std::vector<T>& field) {
  auto input = plan.make_input();
  auto output = plan.make_output();
  for (const Point& point : plan.input_points()) input.data()[point.offset] = field[position_of(point, grid)];
  plan.forward(input, output);
  SpectrumOf<T> whole(plan.spectrum_shape().product());
  for (const Point& point : plan.output_points())
    whole[position_of(point, plan.spectrum_shape())] = output.data()[point.offset];
  MPI_Allreduce(MPI_IN_PLACE, whole.data(), static_cast<int>(std::span{whole}.size_bytes()), MPI_BYTE,
                MPI_BOR, MPI_COMM_WORLD);
  return whole;
}

template <class T>
double error_of_forward(const Plan<T>& plan, const std::vector<T>& field) {
  const oracle::Grid exact = oracle::transform(oracle::exact(field), grid, oracle::Sign::forward);
  const SpectrumOf<T> found = forward(plan, field);
  long double miss = 0;
  long double norm = 0;
  for (const Point& point : Points{{{}, plan.spectrum_shape()}, dense_strides(plan.spectrum_shape()), grid}) {
    miss += std::norm(std::complex<long double>{found[point.offset]} - exact[position_of(point, grid)]);
    norm += std::norm(exact[position_of(point, grid)]);
  }
  return static_cast<double>(std::sqrt(miss / norm));
}

template <class T>
void expect_within(const Runtime& runtime, double tolerance, std::initializer_list<int> exponents) {
  Dice dice{7};
  for (const int exponent : exponents) {
    const Index3 spectrum = Plan<T>{runtime, grid}.spectrum_shape();
    const Plan<T> plan{runtime, grid, random_layout(dice, grid, spectrum, {.tolerance = tolerance})};
    // One value in each block towers over the others, which is the worst for a shared scale.
    std::vector<T> field = oracle::random_values<T>(grid.product(), 3);
    for (std::size_t index = 0; index < field.size(); ++index)
      field[index] *=
          std::ldexp(oracle::RealOf<T>{1}, exponent - (index % 16 == 3 ? 0 : dice.between(0, 24)));
    EXPECT_LE(error_of_forward(plan, field), tolerance) << "values near 2^" << exponent;
  }
}

using AnyRanksTolerance = RouteTest;
ON_EVERY_ROUTE(AnyRanksTolerance);

TEST_P(AnyRanksTolerance, BoundsTheErrorForDataOfAnyRange) {
  const Runtime runtime{MPI_COMM_WORLD, routed()};
  expect_within<Complex>(runtime, 1e-6, {0, -1010, 1000});
  expect_within<double>(runtime, 1e-10, {0, 950});
  expect_within<std::complex<float>>(runtime, 1e-3, {-100, 100});
  expect_within<float>(runtime, 0.2, {0});
}

TEST(TwoRanksTolerance, HoldsBackwardAndForCosineTransforms) {
  using enum AxisKind;
  const Runtime runtime{MPI_COMM_WORLD, {.transport = "messages"}};
  const auto backward = [&](double tolerance) {
    const RealToRealPlan<double> plan{runtime, grid, {.kinds = {dct2, dct1, dst2}, .tolerance = tolerance}};
    std::vector<double> values = oracle::random_values<double>(plan.buffer_size(), world_rank());
    plan.backward(values.data(), values.data());
    return values;
  };
  const double error = oracle::relative_error(backward(1e-6), oracle::exact(backward(0)));
  EXPECT_LE(error, 1e-6);
  EXPECT_GT(error, 1e-12);
}

TEST(TwoRanksTolerance, SendsFewerBytesOnlyWhereItIsLargeEnough) {
  const auto bytes_sent = [](double of_runtime, double of_plan) {
    const Runtime runtime{MPI_COMM_WORLD,
                          {.policy = "static", .transport = "messages", .tolerance = of_runtime}};
    const Plan<Complex> plan{runtime, grid, {.tolerance = of_plan}};
    forward(plan, oracle::random_values<Complex>(grid.product(), 1));
    return plan.statistics().bytes_sent();
  };
  const Index exact = bytes_sent(0, 0);
  EXPECT_LT(bytes_sent(0, 1e-6), exact / 2);
  EXPECT_EQ(bytes_sent(1e-6, 0), bytes_sent(0, 1e-6));
  EXPECT_EQ(bytes_sent(1e-6, 1e-15), exact);
}

TEST(TwoRanksTolerance, LetsNanAndInfinityThrough) {
  const Plan<Complex> plan{Runtime{MPI_COMM_WORLD, {.transport = "messages"}}, grid, {.tolerance = 1e-6}};
  for (const double special : {std::nan(""), HUGE_VAL, -HUGE_VAL}) {
    std::vector<Complex> field = oracle::random_values<Complex>(grid.product(), 1);
    field[0] = special;
    const SpectrumOf<Complex> spectrum = forward(plan, field);
    EXPECT_TRUE(std::ranges::none_of(spectrum, [](Complex value) { return std::isfinite(std::abs(value)); }));
    EXPECT_TRUE(std::isnan(special) ? std::isnan(spectrum[0].real()) : spectrum[0].real() == special);
  }
}

TEST(TwoRanksTolerance, GivesTheSameBitsUnderAnySchedule) {
  const std::vector<Complex> field = oracle::random_values<Complex>(grid.product(), 1);
  const auto result = [&](RuntimeOptions options) {
    options.transport = "messages";
    const Plan<Complex> plan{Runtime{MPI_COMM_WORLD, options}, grid, {.grain = 16, .tolerance = 1e-4}};
    forward(plan, field);
    return forward(plan, field);
  };
  const SpectrumOf<Complex> first = result({.policy = "static"});
  EXPECT_EQ(result({.workers = 3, .waves = 7}), first);
  EXPECT_EQ(result({.inject = "slow:rank=1,factor=50", .wave_buffers = 2, .waves = 16}), first);
}

TEST(TwoRanksTolerance, LeavesRedistributionsExact) {
  const TestJob job{MPI_COMM_WORLD, {.transport = "messages", .tolerance = 0.1}};
  const PlanOptions boxes{.input = block_of(grid, {2, 1, 1}, world_rank()),
                          .output = block_of(grid, {1, 2, 1}, world_rank())};
  EXPECT_TRUE(is_right(job, {.shape = grid, .options = boxes, .redistribution = true}));
}

TEST(TwoRanksTolerance, IsNeitherNegativeNorNan) {
  const Runtime runtime{MPI_COMM_WORLD};
  for (const double tolerance : {-1e-6, std::nan("")}) {
    EXPECT_TRUE(refuses(
        ErrorKind::argument,
        [&] {
          const Plan<double> plan{runtime, grid, {.tolerance = tolerance}};
        },
        "tolerance"));
    EXPECT_TRUE(refuses(
        ErrorKind::setting,
        [&] {
          const Runtime other{MPI_COMM_WORLD, {.tolerance = tolerance}};
        },
        "tolerance"));
  }
}

}  // namespace
}  // namespace poolfft
