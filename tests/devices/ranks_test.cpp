// Devices on two ranks.
#include "support/ranks.hpp"
#include "plan_rig.hpp"

namespace poolfft {
namespace {

using TwoRanks = OnEachKind;

constexpr Index3 uneven_grid{5, 12, 17};
constexpr std::array transports{"auto", "shared", "messages"};

bool is_first() { return rank_in(MPI_COMM_WORLD) == 0; }

TEST_P(TwoRanks, OnlyOneHasTheDevice) {
  for (const char* transport : transports) {
    for (const RuntimeOptions& with_device : {device_alone(), device_and_slow_core()}) {
      SCOPED_TRACE(with_device.devices + " over " + transport);
      RuntimeOptions options = with_device;
      options.transport = transport;
      if (is_first()) options.devices = "cpu";
      const TestJob job{MPI_COMM_WORLD, options};
      for (const ElementType type : element_types) {
        for (const Arrays arrays : {Arrays::host, Arrays::library}) {
          EXPECT_TRUE(is_right_every_way(
              job, {.shape = uneven_grid, .type = type, .arrays = arrays, .options = {.grain = 7}}));
        }
      }

      const Statistics statistics = run(job, {.shape = uneven_grid}).statistics;
      for (const WorkerStatistics& worker : statistics.ranks[0].workers) EXPECT_EQ(worker.device, "cpu");
      EXPECT_TRUE(both_kinds_run_tasks([&] { return TestJob{MPI_COMM_WORLD, options}; }, kind()));
    }
  }
}

TEST_P(TwoRanks, BothShareOneDevice) {
  for (const char* transport : transports) {
    RuntimeOptions options = device_alone();
    options.transport = transport;
    const TestJob job{MPI_COMM_WORLD, options};
    for (const ElementType type : {ElementType::complex128, ElementType::float32}) {
      EXPECT_TRUE(is_right_every_way(job, {.shape = uneven_grid, .type = type})) << transport;
      EXPECT_TRUE(
          is_right_every_way(job, {.shape = uneven_grid, .type = type, .options = {.free_output = true}}));
    }
  }
}

TEST_P(TwoRanks, DeviceDataIsRight) {
  for (const char* transport : transports) {
    SCOPED_TRACE(transport);
    const TestJob job{MPI_COMM_WORLD, {.transport = transport}};
    for (const ElementType type : element_types) {
      for (const bool in_place : {false, true}) {
        const Trial trial{.shape = uneven_grid, .type = type, .in_place = in_place};
        expect_right_on_device(job, device(), trial);
        expect_right_on_device(job, device(), trial, {is_first(), is_first()});
      }
    }
    expect_right_on_device(job, device(), {.shape = uneven_grid, .options = {.free_output = true}});
    const Box all_or_none = is_first() ? Box{{}, uneven_grid} : Box{};
    expect_right_on_device(job, device(), {.shape = uneven_grid, .options = {.input = all_or_none}});
  }
}

INSTANTIATE_TEST_SUITE_P(, TwoRanks, testing::Values("opencl", "cuda"),
                         [](const auto& instance) { return instance.param; });

TEST(MissingDevice, IsTheSameErrorOnBothRanks) {
  if (!codelets::list_devices(codelets::DeviceKind::cuda).empty())
    GTEST_SKIP() << "this machine has a CUDA device";
  const std::optional<Error> error = error_of([] {
    const Runtime runtime{MPI_COMM_WORLD, {.devices = is_first() ? "cpu" : "cuda"}};
  });
  ASSERT_TRUE(error);
  EXPECT_EQ(error->kind(), ErrorKind::unavailable);
  EXPECT_EQ(error->ranks(), std::vector{1});
  EXPECT_NE(std::string{error->what()}.find(codelets::why_no_devices(codelets::DeviceKind::cuda)),
            std::string::npos);
}

}  // namespace
}  // namespace poolfft
