// Results in one process: types, lengths, layouts, options and schedules.
#include <numbers>

#include "dice.hpp"
#include "separable.hpp"

namespace poolfft {
namespace {

constexpr std::array policies{"z-first", "mixed", "owner", "static", "eager", "lws", "dmda"};

TEST(Transform, EveryTypeOnFlatPrimeAndSmoothGrids) {
  const TestJob job;
  for (const Index3& shape : std::vector<Index3>{{1, 1, 1},
                                                 {8, 1, 1},
                                                 {1, 8, 1},
                                                 {1, 1, 8},
                                                 {8, 8, 1},
                                                 {2, 2, 2},
                                                 {4, 4, 4},
                                                 {4, 4, 5},
                                                 {7, 11, 13},
                                                 {16, 16, 16},
                                                 {6, 30, 20},
                                                 {3, 2, 101},
                                                 {97, 3, 2}}) {
    for (const ElementType type : element_types) {
      for (const Arrays arrays : {Arrays::host, Arrays::library}) {
        EXPECT_TRUE(is_right_every_way(job, {.shape = shape, .type = type, .arrays = arrays}));
      }
    }
  }
}

TEST(Transform, EveryLengthUpTo40OnEveryAxis) {
  const TestJob job;
  Dice dice{1};
  for (int axis = 0; axis < 3; ++axis) {
    for (Index length = 1; length <= 40; ++length) {
      Index3 shape{3, 2, 5};
      shape[axis] = length;
      for (const ElementType type : element_types) {
        Trial trial{
            .shape = shape, .type = type, .direction = dice.pick(directions), .in_place = dice.one_in(2)};
        if (trial.is_real()) trial.options.real_axis = axis;
        EXPECT_TRUE(is_right(job, trial));
      }
    }
  }
}

TEST(Transform, GridsBeyondTheCaches) {
  const TestJob job;
  for (const Index3& shape :
       std::vector<Index3>{{128, 128, 128}, {50, 96, 243}, {101, 67, 59}, {2, 1024, 512}, {2048, 8, 16}}) {
    EXPECT_TRUE(
        SeparableField{shape}.is_transformed(job, Plan<Complex>{job.runtime, shape}, Arrays::library));
  }
  for (const ElementType type : {ElementType::float32, ElementType::float64}) {
    EXPECT_TRUE(is_right_every_way(job, {.shape = {48, 40, 64}, .type = type}));
  }
}

TEST(Transform, EveryRealAxis) {
  const TestJob job;
  for (int axis = 0; axis < 3; ++axis) {
    for (const Index3& shape : {Index3{6, 8, 10}, Index3{5, 7, 9}}) {
      const PlanOptions options{.real_axis = axis, .grain = 4};
      EXPECT_EQ(Plan<float>(job.runtime, shape, options).spectrum_shape(), oracle::halved(shape, axis));
      EXPECT_TRUE(
          is_right_every_way(job, {.shape = shape, .type = ElementType::float64, .options = options}));
    }
  }
}

TEST(Transform, NormsOfThePlanAndOfTheCall) {
  const TestJob job;
  for (const ElementType type : element_types) {
    for (const Norm norm : norms) {
      EXPECT_TRUE(is_right_every_way(job, {.shape = {4, 6, 10}, .type = type, .options = {.norm = norm}}));
      EXPECT_TRUE(is_right_every_way(
          job,
          {.shape = {4, 6, 10}, .type = type, .options = {.norm = Norm::ortho}, .call = {.norm = norm}}));
    }
  }
}

TEST(Transform, OverwritesItsInputOnlyWhereAllowed) {
  const TestJob job;
  for (const ElementType type : element_types) {
    for (const bool by_plan : {false, true}) {
      EXPECT_TRUE(is_right_every_way(job, {.shape = {6, 5, 8},
                                           .type = type,
                                           .options = {.overwrite_input = by_plan, .grain = 4},
                                           .call = {.overwrite_input = !by_plan}}));
    }
  }
}

TEST(Transform, ComplexToRealTwiceFromOneSpectrum) {
  const Plan<double> plan{Runtime{}, {12, 10, 16}};
  const auto original = oracle::random_values<Complex>(plan.output_box().size(), 1);
  auto spectrum = original;
  std::vector<double> first(plan.input_box().size());
  std::vector<double> second(first.size());
  plan.backward(spectrum, first);
  plan.backward(spectrum, second);
  EXPECT_EQ(first, second);
  EXPECT_EQ(spectrum, original);
}

TEST(Layout, GhostCellsPaddedRowsAndTransposedSpectra) {
  const TestJob job;
  const Index3 shape{6, 8, 16};
  const Index3 ghosts{12 * 20, 20, 1};
  const Index3 padded_rows{8 * 18, 18, 1};
  const Index3 transposed{1, 6, 6 * 8};
  const Index3 interleaved{8 * 16 * 3, 16 * 3, 3};
  for (const ElementType type : element_types) {
    for (const auto& [input, output] : std::vector<std::pair<Strides, Strides>>{{ghosts, ghosts},
                                                                                {padded_rows, {}},
                                                                                {{}, transposed},
                                                                                {transposed, ghosts},
                                                                                {interleaved, interleaved}}) {
      for (const Arrays arrays : {Arrays::host, Arrays::library}) {
        EXPECT_TRUE(is_right_every_way(
            job, {.shape = shape,
                  .type = type,
                  .arrays = arrays,
                  .options = {.input_strides = input, .output_strides = output, .grain = 8}}));
      }
    }
  }
}

TEST(Layout, NegativeStrides) {
  const TestJob job;
  const PlanOptions options{.input_strides = {-48, 8, -1}, .output_strides = {50, -8, 1}};
  for (const ElementType type : element_types) {
    for (const Direction direction : directions) {
      EXPECT_TRUE(
          is_right(job, {.shape = {5, 6, 8}, .type = type, .direction = direction, .options = options}));
    }
  }
}

TEST(Layout, AnAxisOfOnePointMayHaveAnyStride) {
  EXPECT_TRUE(is_right(TestJob{}, {.shape = {1, 4, 6}, .options = {.input_strides = {0, 6, 1}}}));
}

TEST(Layout, RealRowsAreDenseInPlace) {
  const Plan<double> plan{Runtime{}, {3, 4, 6}};
  const auto buffer = plan.make_buffer();
  EXPECT_EQ(buffer.input().strides(), Index3(24, 6, 1));
  EXPECT_EQ(buffer.output().strides(), Index3(16, 4, 1));
  EXPECT_EQ(buffer.size(), plan.buffer_size());
  EXPECT_GE(plan.buffer_size(), 2 * 3 * 4 * 4);
  const auto values = oracle::random_values<double>(72, 1);
  std::copy(values.begin(), values.end(), buffer.input().begin());
  plan.forward(buffer.input(), buffer.output());
  EXPECT_LE(
      oracle::relative_error(buffer.output(), oracle::real_to_complex(oracle::exact(values), {3, 4, 6})),
      oracle::error_bound<double>(72));
}

TEST(Layout, TwoOddRealArraysBackToBack) {
  const Plan<float> plan{Runtime{}, {3, 3, 3}};
  const auto fields = oracle::random_values<float>(54, 1);
  for (const float* field : {fields.data(), fields.data() + 27}) {
    std::vector<std::complex<float>> spectrum(18);
    plan.forward(field, spectrum);
    const auto expected = oracle::real_to_complex(oracle::exact(std::vector(field, field + 27)), {3, 3, 3});
    EXPECT_LE(oracle::relative_error(spectrum, expected), oracle::error_bound<float>(27));
  }
}

TEST(Layout, RedistributionChangesTheMemoryOrder) {
  const TestJob job;
  for (const ElementType type : element_types) {
    EXPECT_TRUE(is_right_every_way(job, {.shape = {5, 6, 7},
                                         .type = type,
                                         .options = {.output_strides = {1, 5, 30}},
                                         .redistribution = true}));
  }
}

TEST(Arrays, StartAsZerosAndServeAnyPlanWithTheirLayout) {
  const Runtime runtime;
  const Index3 shape{4, 6, 8};
  auto field = Plan<Complex>{runtime, shape}.make_input();
  ASSERT_EQ(field.size(), shape.product());
  EXPECT_EQ(std::count(field.begin(), field.end(), Complex{}), field.size());
  field(0, 0, 0) = 1;
  Plan<Complex>{runtime, shape, {.grain = grain::line}}.forward(field, field);
  EXPECT_LE(oracle::relative_error(field, oracle::Grid(field.size(), 1)),
            oracle::error_bound<Complex>(field.size()));
}

TEST(Points, FindAWaveAtItsWavenumber) {
  const Plan<double> plan{Runtime{}, {6, 5, 8}, {.output_strides = {1, 6, 30}, .norm = Norm::forward}};
  auto field = plan.make_input();
  auto spectrum = plan.make_output();
  for (const Point& point : plan.input_points()) {
    const auto [z, y, x] = point.index;
    field[point.offset] = 2 * std::cos(2 * std::numbers::pi * (-2.0 * z / 6 + 1.0 * y / 5 + 3.0 * x / 8));
  }
  plan.forward(field, spectrum);
  Index count = 0;
  for (const Point& point : plan.output_points()) {
    EXPECT_NEAR(std::abs(spectrum[point.offset]), point.wavenumber == Index3(-2, 1, 3) ? 1 : 0, 1e-14);
    ++count;
  }
  EXPECT_EQ(count, 6 * 5 * 5);
  EXPECT_EQ(plan.output_points().at({3, 2, 4}).wavenumber, Index3(-3, 2, 4));
  EXPECT_EQ(plan.output_points().at({2, 3, 0}).wavenumber, Index3(2, -2, 0));
}

void check_random_trials(const TestJob& job, std::uint64_t seed, int count) {
  Dice dice{seed};
  for (int i = 0; i < count; ++i) {
    Trial trial = dice.trial();
    dice.add_strides(trial, trial.shape, trial.output_shape());
    EXPECT_TRUE(is_right(job, trial));
  }
}

TEST(Random, EveryPolicyOnOneToFourWorkers) {
  std::uint64_t seed = 0;
  for (const char* policy : policies) {
    for (int workers = 1; workers <= 4; ++workers) {
      SCOPED_TRACE(testing::Message() << policy << " on " << workers << " workers");
      const TestJob job{{.workers = workers, .policy = policy}};
      EXPECT_EQ(job.runtime.workers(), workers);
      check_random_trials(job, ++seed, 12);
    }
  }
}

TEST(Random, EverySimdTargetAndFftw) {
  const TestJob fftw{{.codelet = "fftw"}};
  check_random_trials(fftw, 100, 60);
  for (const std::string& target : fftw.runtime.info().simd_targets) {
    SCOPED_TRACE(target);
    const TestJob job{{.simd = target}};
    EXPECT_EQ(job.runtime.info().simd_target, target);
    check_random_trials(job, 101, 60);
  }
}

TEST(Schedule, NeverChangesTheBits) {
  const std::vector<Trial> trials{
      {.shape = {32, 48, 40}},
      {.shape = {17, 24, 22}, .type = ElementType::float32, .options = {.grain = 8}},
      {.shape = {30, 16, 64}, .type = ElementType::float64, .direction = Direction::backward}};
  std::vector<oracle::Grid> first;
  for (const char* policy : policies) {
    const TestJob job{{.workers = 3, .policy = policy}};
    for (std::size_t i = 0; i < 3 * trials.size(); ++i) {
      const oracle::Grid result = run(job, trials[i % trials.size()]).result;
      if (first.size() < trials.size()) first.push_back(result);
      EXPECT_TRUE(result == first[i % trials.size()]) << policy << ", trial " << i % trials.size();
    }
  }
}

}  // namespace
}  // namespace poolfft
