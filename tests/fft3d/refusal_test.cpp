// Bad arguments, limits and settings in one process.
#include "support/scoped_variable.hpp"
#include "trial.hpp"

namespace poolfft {
namespace {

class Arguments : public testing::Test {
 protected:
  template <class T = Complex>
  testing::AssertionResult refuses_plan(ErrorKind kind, const Index3& grid, const PlanOptions& options = {},
                                        const std::string& mention = "") {
    return refuses(
        kind,
        [&] {
          const Plan<T> refused{job.runtime, grid, options};
        },
        mention);
  }

  // Also checks that the array is intact, and that the plan still works.
  testing::AssertionResult refuses_call(const std::function<void()>& call) {
    const std::vector<Complex> before = data;
    if (auto verdict = refuses(ErrorKind::argument, call); !verdict) return verdict;
    if (data != before) return testing::AssertionFailure() << "the array changed";
    std::vector<Complex> spectrum(points);
    plan.forward(data.data(), spectrum);
    const auto expected = oracle::transform(oracle::exact(std::vector(data.begin(), data.begin() + points)),
                                            shape, oracle::Sign::forward);
    if (oracle::relative_error(spectrum, expected) <= oracle::error_bound<Complex>(points))
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the plan no longer works";
  }

  static constexpr Index3 shape{4, 5, 6};
  static constexpr Index points = shape.product();
  TestJob job;
  Plan<Complex> plan{job.runtime, shape};
  std::vector<Complex> data = oracle::random_values<Complex>(2 * points, 1);
};

TEST_F(Arguments, ShapesMustBePositive) {
  EXPECT_TRUE(refuses_plan(ErrorKind::argument, {4, 0, 4}));
  EXPECT_TRUE(refuses_plan(ErrorKind::argument, {-4, 4, 4}, {}, "-4"));
}

TEST_F(Arguments, TheBoxMustBeTheGrid) {
  for (const Box& box :
       {Box{{1, 1, 1}, shape}, Box{{0, 0, 0}, {4, 5, 5}}, Box{{0, 0, -1}, {4, 5, 7}},
        Box{{0, 0, 0}, {4, -5, 6}}, Box{{std::numeric_limits<Index>::max(), 0, 0}, shape}, Box{}}) {
    EXPECT_TRUE(refuses_plan(ErrorKind::argument, shape, {.input = box})) << box.start << " " << box.shape;
    EXPECT_TRUE(refuses_plan(ErrorKind::argument, shape, {.output = box})) << box.start << " " << box.shape;
  }
  EXPECT_TRUE(refuses_plan<double>(ErrorKind::argument, shape, {.output = Box{{0, 0, 0}, shape}}));
}

TEST_F(Arguments, StridesMustNotOverlapThemselves) {
  for (const Index3& strides :
       {Index3{30, 6, 0}, Index3{30, 5, 1}, Index3{29, 6, 1}, Index3{1, 1, 1}, Index3{-6, 6, 1}}) {
    EXPECT_TRUE(refuses_plan(ErrorKind::argument, shape, {.input_strides = strides}, "stride")) << strides;
    EXPECT_TRUE(refuses_plan(ErrorKind::argument, shape, {.output_strides = strides}, "stride")) << strides;
  }
}

TEST_F(Arguments, OptionsMustBeInRange) {
  EXPECT_TRUE(refuses_plan<double>(ErrorKind::argument, shape, {.real_axis = 3}));
  EXPECT_TRUE(refuses_plan<double>(ErrorKind::argument, shape, {.real_axis = -1}));
  EXPECT_TRUE(refuses_plan(ErrorKind::argument, shape, {.norm = static_cast<Norm>(9)}));
  EXPECT_TRUE(refuses_plan(ErrorKind::argument, shape, {.grain = -7}));
  EXPECT_TRUE(refuses_plan(ErrorKind::argument, shape,
                           {.decomposition = Decomposition::pencils, .process_grid = {2, 3}}));
  EXPECT_TRUE(refuses_call([&] { plan.forward(data, data, {.norm = static_cast<Norm>(9)}); }));
}

TEST_F(Arguments, PointersMustNotBeNull) {
  Complex* const null = nullptr;
  EXPECT_TRUE(refuses_call([&] { plan.forward(null, data); }));
  EXPECT_TRUE(refuses_call([&] { plan.backward(data, null); }));
  EXPECT_TRUE(refuses_call([&] { plan.forward(null, null); }));
}

TEST_F(Arguments, ArraysMustNotOverlapInPart) {
  EXPECT_TRUE(refuses_call([&] { plan.forward(data.data(), &data[1]); }));
  EXPECT_TRUE(refuses_call([&] { plan.backward(&data[points - 1], data.data()); }));
  EXPECT_NO_THROW(plan.forward(data.data(), &data[points]));
}

TEST_F(Arguments, ContainersMustBeLargeEnough) {
  std::vector<Complex> small(points - 1);
  EXPECT_TRUE(refuses_call([&] { plan.forward(small, data); }));
  EXPECT_TRUE(refuses_call([&] { plan.forward(data, small); }));
}

TEST_F(Arguments, NegativeStridesMustNotReachBeforeAContainer) {
  const Plan<Complex> mirrored{job.runtime, shape, {.input_strides = {shape[1] * shape[2], shape[2], -1}}};
  auto spectrum = mirrored.make_output();
  EXPECT_TRUE(refuses(
      ErrorKind::argument, [&] { mirrored.backward(spectrum, data); }, "negative strides"));
  EXPECT_NO_THROW(mirrored.backward(spectrum, &data[shape[2] - 1]));
}

TEST_F(Arguments, ABatchCannotHaveANegativeCount) {
  EXPECT_TRUE(refuses_call([&] {
    plan.forward_batch({data.data(), -2, points}, {data.data(), -2, points});
  }));
}

TEST_F(Arguments, LibraryArraysMustHaveThePlansLayout) {
  auto other_shape = Plan<Complex>{job.runtime, {6, 5, 4}}.make_input();
  auto other_strides = Plan<Complex>{job.runtime, shape, {.input_strides = {1, 4, 20}}}.make_input();
  EXPECT_TRUE(refuses_call([&] { plan.forward(other_shape, data); }));
  EXPECT_TRUE(refuses_call([&] { plan.backward(data, other_strides); }));
}

TEST_F(Arguments, ARealInputArrayIsTooSmallForACallInPlace) {
  const Plan<double> real{job.runtime, shape};
  auto field = real.make_input();
  EXPECT_TRUE(
      refuses(ErrorKind::argument, [&] { real.forward(field, reinterpret_cast<Complex*>(field.data())); }));
}

TEST_F(Arguments, AMovedPlanWorksOnlyAtItsNewPlace) {
  Plan<Complex> moved = std::move(plan);
  EXPECT_TRUE(refuses(ErrorKind::argument, [&] { plan.forward(data, data); }));
  plan = std::move(moved);
  EXPECT_NO_THROW(plan.forward(data, data));
}

TEST_F(Arguments, LimitsAreRefusedWithTheirNumbers) {
  constexpr Index longest = 1 << 24;
  EXPECT_TRUE(refuses_plan(ErrorKind::limit, {1, longest + 1, 1}, {}, "16777217"));
  EXPECT_TRUE(refuses_plan(ErrorKind::limit, {longest, longest, longest}));
  EXPECT_TRUE(refuses_plan(ErrorKind::limit, {1 << 20, 1 << 20, 1 << 20}));
  EXPECT_TRUE(refuses_plan(ErrorKind::limit, shape, {.input_strides = {Index{1} << 62, 6, 1}}));
}

TEST_F(Arguments, MemoryThatTheNodeLacksIsRefused) {
  EXPECT_TRUE(refuses(ErrorKind::memory, [&] {
    const auto field = Plan<Complex>{job.runtime, {16384, 16384, 16384}}.make_input();
  }));
}

TEST(Settings, AFlagBeatsAVariableWhichBeatsCode) {
  RuntimeOptions options{.workers = 1, .policy = "owner"};
  const auto chosen = [&] {
    const Runtime runtime{options};
    return std::to_string(runtime.workers()) + " " + runtime.info().policy;
  };
  EXPECT_EQ(chosen(), "1 owner");
  const ScopedVariable workers{"POOLFFT_WORKERS", "2"};
  const ScopedVariable policy{"POOLFFT_POLICY", "static"};
  EXPECT_EQ(chosen(), "2 static");
  options.flags = {{"workers", "3"}, {"policy", "mixed"}};
  EXPECT_EQ(chosen(), "3 mixed");
}

TEST(Settings, GrainAndFusionReachPlansThatLeaveThemOpen) {
  const ScopedVariable grain{"POOLFFT_GRAIN", "line"};
  const ScopedVariable fusion{"POOLFFT_FUSION", "unfused"};
  EXPECT_EQ(run(TestJob{}, {.shape = {4, 4, 4}}).statistics.tasks(), 48);
}

TEST(Settings, BadValuesAreErrorsThatQuoteThem) {
  for (const auto& setting :
       std::vector<std::array<std::string, 3>>{{"workers", "POOLFFT_WORKERS", "many"},
                                               {"workers", "POOLFFT_WORKERS", "-1"},
                                               {"workers", "POOLFFT_WORKERS", "2x"},
                                               {"workers", "POOLFFT_WORKERS", "99999999999999999999"},
                                               {"devices", "POOLFFT_DEVICES", "abacus"},
                                               {"policy", "POOLFFT_POLICY", "fastest"},
                                               {"grain", "POOLFFT_GRAIN", "sand"},
                                               {"transport", "POOLFFT_TRANSPORT", "pigeon"},
                                               {"inject", "POOLFFT_INJECT", "meteor"},
                                               {"fusion", "POOLFFT_FUSION", "cold"},
                                               {"codelet", "POOLFFT_CODELET", "guess"},
                                               {"simd", "POOLFFT_SIMD", "AVX9"}}) {
    const std::string& value = setting[2];
    EXPECT_TRUE(refuses(
        ErrorKind::setting,
        [&] {
          const Runtime runtime{{.flags = {{setting[0], value}}}};
        },
        value))
        << value;
    const ScopedVariable variable{setting[1], value};
    EXPECT_TRUE(refuses(
        ErrorKind::setting, [] { const Runtime runtime; }, value))
        << value;
  }
}

TEST(Settings, BadOptionsInCodeAreErrors) {
  for (const RuntimeOptions& options : std::vector<RuntimeOptions>{{.workers = -1},
                                                                   {.policy = "fastest"},
                                                                   {.inject = "slow:rank=0,factor=x"},
                                                                   {.ranks_per_node = -1},
                                                                   {.wave_buffers = 0},
                                                                   {.flags = {{"colour", "red"}}}}) {
    EXPECT_TRUE(refuses(ErrorKind::setting, [&] { const Runtime runtime{options}; }));
  }
  EXPECT_TRUE(is_right(TestJob{}, {.shape = {4, 4, 4}}));
}

TEST(Settings, MoreWorkersThanStarPuCanDriveAreAnError) {
  const int limit = Runtime{}.info().worker_limit;
  EXPECT_TRUE(refuses(
      ErrorKind::unavailable, [&] { const Runtime runtime{{.workers = limit + 1}}; }, std::to_string(limit)));
}

TEST(Settings, ACommunicatorNeedsMpiInit) {
  EXPECT_TRUE(error_of([] { const Runtime runtime{MPI_COMM_WORLD}; }));
}

}  // namespace
}  // namespace poolfft
