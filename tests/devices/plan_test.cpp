// Devices in one process. The lengths are those of the codelet tests, whose kernels PoCL has then cached.
#include "plan_rig.hpp"

namespace poolfft {
namespace {

using Plans = OnEachKind;

constexpr Index3 odd_grid{5, 12, 17};

void expect_whole_matrix_right(const TestJob& job) {
  for (const ElementType type : element_types) {
    for (const Arrays arrays : {Arrays::host, Arrays::library}) {
      for (const Fusion fusion : {Fusion::automatic, Fusion::fused, Fusion::unfused}) {
        for (const Index lines : {grain::automatic, Index{7}}) {
          EXPECT_TRUE(is_right_every_way(job, {.shape = odd_grid,
                                               .type = type,
                                               .arrays = arrays,
                                               .options = {.grain = lines, .fusion = fusion}}));
        }
      }
    }
    for (const Index3& shape : {Index3{1, 1, 1}, {12, 1, 1}, {12, 12, 1}, {1, 5, 12}, {12, 17, 12}}) {
      EXPECT_TRUE(is_right_every_way(job, {.shape = shape, .type = type}));
    }
    for (const Norm norm : norms) {
      EXPECT_TRUE(
          is_right_every_way(job, {.shape = odd_grid, .type = type, .options = {.norm = norm, .grain = 7}}));
    }
    for (const int axis : {0, 1}) {
      EXPECT_TRUE(is_right_every_way(
          job, {.shape = odd_grid, .type = type, .options = {.real_axis = axis, .grain = 7}}));
    }
    // Ghost cells, and a transposed spectrum.
    const PlanOptions strided{.input_strides = {14 * 19, 19, 1}, .output_strides = {1, 5, 60}, .grain = 7};
    EXPECT_TRUE(is_right_every_way(job, {.shape = odd_grid, .type = type, .options = strided}));
  }
}

TEST_P(Plans, TheDeviceAloneIsRight) {
  const TestJob job{device_alone()};
  expect_whole_matrix_right(job);
  for (const Index lines : {grain::automatic, grain::line}) {
    const Statistics statistics = run(job, {.shape = odd_grid, .options = {.grain = lines}}).statistics;
    EXPECT_GT(statistics.tasks(), 0);
    EXPECT_EQ(tasks_on(statistics, kind()), statistics.tasks());
    EXPECT_GE(statistics.ranks[0].bytes_copied, 2 * odd_grid.product() * 16);
  }
}

TEST_P(Plans, ACoreAndTheDeviceTogetherAreRight) {
  expect_whole_matrix_right(TestJob{device_and_slow_core()});
}

TEST_P(Plans, BothKindsRunTasksOfOneTransform) {
  // A device that has never run is sure of one task, and a slow one leaves the core some.
  const RuntimeOptions slow_device{
      .workers = 1, .devices = "cpu," + kind(), .inject = "slow:device=" + kind() + ",factor=10"};
  EXPECT_TRUE(both_kinds_run_tasks([&] { return TestJob{slow_device}; }, kind()));
  EXPECT_TRUE(
      is_right_every_way(TestJob{device_and_slow_core()}, {.shape = {48, 48, 48}, .options = {.grain = 48}}));
}

TEST_P(Plans, AnIdleCoreHelpsToStageTheHostsArrays) {
  // That core runs no task, and must wake while a copy lasts.
  const Runtime runtime{device_alone()};
  const Plan<Complex> plan{
      runtime, {2048, 12, 17}, {.kinds = {AxisKind::none, AxisKind::periodic, AxisKind::periodic}}};
  std::vector<Complex> field(plan.buffer_size());
  Index helped = 0;
  for (int attempt = 0; attempt < 200 && helped == 0; ++attempt) {
    std::ranges::fill(field, 1);
    plan.forward(field, field);
    helped = plan.statistics().ranks[0].workers[0].bytes_packed;
    ASSERT_EQ(std::ranges::count_if(field, [](Complex value) { return std::abs(value) > 1e-9; }), 2048);
  }
  EXPECT_GT(helped, 0);
}

TEST_P(Plans, EqualSharesOnBothKindsAreRight) {
  const TestJob job{{.workers = 1, .devices = "cpu," + kind(), .policy = "owner"}};
  expect_whole_matrix_right(job);
  const Statistics statistics = run(job, {.shape = odd_grid, .options = {.grain = 7}}).statistics;
  EXPECT_GT(tasks_on(statistics, "cpu"), statistics.tasks() / 4);
  EXPECT_GT(tasks_on(statistics, kind()), statistics.tasks() / 4);
}

TEST_P(Plans, EveryPolicyIsRight) {
  for (const char* policy : {"z-first", "mixed", "owner", "static"}) {
    for (RuntimeOptions options : {device_alone(), device_and_slow_core()}) {
      options.policy = policy;
      EXPECT_TRUE(is_right_every_way(TestJob{options}, {.shape = odd_grid, .options = {.grain = 7}}))
          << policy;
    }
  }
}

TEST_P(Plans, AGridLargerThanTheDevicesMemoryIsRight) {
  RuntimeOptions options = device_alone();
  options.device_memory = 400000;
  const TestJob job{options};
  for (const ElementType type : {ElementType::complex128, ElementType::float64}) {
    const Trial trial{.shape = {48, 48, 48}, .type = type};
    EXPECT_TRUE(is_right_every_way(job, trial));
    const Statistics statistics = run(job, trial).statistics;
    EXPECT_EQ(tasks_on(statistics, kind()), statistics.tasks());
  }
}

TEST_P(Plans, TheCoresTakeWhatDoesNotFitTheDevice) {
  RuntimeOptions options = device_and_slow_core();
  options.device_memory = 100;
  const TestJob job{options};
  const Trial trial{.shape = odd_grid, .options = {.grain = 7}};
  EXPECT_TRUE(is_right_every_way(job, trial));
  EXPECT_EQ(tasks_on(run(job, trial).statistics, kind()), 0);
}

TEST_P(Plans, DeviceDataIsRightUnderAnyDevices) {
  for (const RuntimeOptions& options : {RuntimeOptions{}, device_alone(), device_and_slow_core()}) {
    SCOPED_TRACE(options.devices);
    const TestJob job{options};
    for (const ElementType type : element_types) {
      for (const bool in_place : {false, true}) {
        for (const Index3& shape : {odd_grid, Index3{12, 5, 12}, Index3{1, 1, 1}}) {
          expect_right_on_device(job, device(), {.shape = shape, .type = type, .in_place = in_place});
        }
      }
      const PlanOptions strided{
          .input_strides = {14 * 19, 19, 1}, .output_strides = {1, 5, 60}, .real_axis = 1};
      expect_right_on_device(job, device(), {.shape = odd_grid, .type = type, .options = strided});
    }
  }
}

TEST_P(Plans, OneSideMayBeOnTheHost) {
  const TestJob job;
  for (const ElementType type : {ElementType::complex128, ElementType::float64}) {
    expect_right_on_device(job, device(), {.shape = odd_grid, .type = type}, {.input = false});
    expect_right_on_device(job, device(), {.shape = odd_grid, .type = type}, {.output = false});
  }
}

INSTANTIATE_TEST_SUITE_P(, Plans, testing::Values("opencl", "cuda"),
                         [](const auto& instance) { return instance.param; });

}  // namespace
}  // namespace poolfft
