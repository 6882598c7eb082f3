// Where tasks run and how much data travels.
#include <fstream>
#include <numeric>

#include "../separable.hpp"
#include "routes.hpp"

namespace poolfft {
namespace {

Index sum(const std::vector<Index>& counts) {
  return std::accumulate(counts.begin(), counts.end(), Index{0});
}

// So slow that the outcome does not depend on what else the machine is doing.
constexpr const char* slow_second_rank = "slow:rank=1,factor=32";
constexpr Index3 large_shape{128, 96, 96};

using TwoRanks = RouteTest;
ON_EVERY_ROUTE(TwoRanks);

TEST_P(TwoRanks, TasksLeaveASlowRank) {
  const TestJob job{MPI_COMM_WORLD, routed({.workers = 1, .inject = slow_second_rank})};
  const Plan<Complex> plan{job.runtime, large_shape};
  for (const Arrays arrays : {Arrays::host, Arrays::library}) {
    SCOPED_TRACE(arrays == Arrays::host ? "host arrays" : "library arrays");
    // The first call measures the speeds.
    ASSERT_TRUE(SeparableField{large_shape}.is_transformed(job, plan, arrays));
    for (int call = 0; call < 3; ++call) {
      ASSERT_TRUE(SeparableField{large_shape}.is_transformed(job, plan, arrays));
      const Statistics statistics = plan.statistics();
      // Half of the tasks are the slow rank's.
      EXPECT_GT(sum(statistics.ranks.at(0).tasks_moved), statistics.tasks() / 8);
    }
  }
}

TEST_P(TwoRanks, FixedSharesStayOnASlowRank) {
  for (const char* policy : {"owner", "static"}) {
    const TestJob job{MPI_COMM_WORLD, routed({.policy = policy, .inject = slow_second_rank})};
    EXPECT_EQ(run(job, {.shape = {32, 32, 32}, .arrays = Arrays::library, .options = {.grain = 32}})
                  .statistics.tasks_moved(),
              0);
  }
}

TEST_P(TwoRanks, SuggestedBoxesGiveASlowRankLess) {
  const TestJob job{MPI_COMM_WORLD, routed({.workers = 1, .inject = slow_second_rank})};
  const Index3 shape{64, 64, 64};
  const SeparableField field{shape};
  const Plan<Complex> plan{job.runtime, shape};
  EXPECT_EQ(plan.rank_speeds(), std::vector<double>(2, 1));
  for (int call = 0; call < 5; ++call) ASSERT_TRUE(field.is_transformed(job, plan, Arrays::library));
  const std::vector<double> speeds = plan.rank_speeds();
  EXPECT_EQ(speeds.at(0), 1);
  EXPECT_LT(speeds.at(1), 1);
  const Boxes boxes = plan.suggest_boxes();
  const std::vector<Box> inputs = gather_boxes(boxes.input, MPI_COMM_WORLD);
  EXPECT_LT(inputs[1].size(), inputs[0].size());
  const Plan<Complex> fitted{job.runtime, shape, {.input = boxes.input, .output = boxes.output}};
  EXPECT_TRUE(field.is_transformed(job, fitted, Arrays::library));
  EXPECT_TRUE(is_right(job, {.shape = shape,
                             .options = {.input = plan.input_box(), .output = boxes.input},
                             .redistribution = true}));
}

TEST(FourRanksPool, TasksLeaveASlowNode) {
  const TestJob job{MPI_COMM_WORLD, {.workers = 1, .inject = "slow:rank=3,factor=32", .ranks_per_node = 3}};
  const Plan<Complex> plan{job.runtime, large_shape};

  const Index at_home =
      describe(ElementType::complex128, large_shape, {},
               {.in_place = true, .ranks = 4, .rank = 3, .runtime = {.workers = 1, .ranks_per_node = 3}})
          .tasks;
  for (int call = 0; call < 4; ++call) {
    ASSERT_TRUE(SeparableField{large_shape}.is_transformed(job, plan, Arrays::library));
    // The first call measures the speeds.
    EXPECT_LE(sum(plan.statistics().ranks.at(3).workers.at(0).tasks), call == 0 ? at_home : at_home * 3 / 4);
  }
}

TEST(NineRanksMemory, TakesOneMappingForEachArray) {
  const auto mappings = [] {
    std::ifstream list{"/proc/self/maps"};
    return std::count(std::istreambuf_iterator<char>{list}, {}, '\n');
  };
  const Plan<Complex> plan{Runtime{MPI_COMM_WORLD, {.workers = 1}}, {18, 18, 18}};
  std::vector<Array<Complex>> arrays(40);
  const Index before = mappings();
  for (Array<Complex>& array : arrays) array = plan.make_input();
  EXPECT_LT(mappings() - before, 2 * std::ssize(arrays));
}

using FourRanksStatistics = RouteTest;
ON_EVERY_ROUTE(FourRanksStatistics);

TEST_P(FourRanksStatistics, CountEveryTaskOnceAndAgreeOnAllRanks) {
  const TestJob job{MPI_COMM_WORLD, routed()};
  const Statistics statistics = run(job, {.shape = {8, 8, 8},
                                          .arrays = Arrays::library,
                                          .options = {.grain = grain::line, .fusion = Fusion::unfused}})
                                    .statistics;
  for (const char* stage : {"Z", "Y", "X"}) EXPECT_EQ(statistics.tasks(stage), 64) << stage;
  for (const std::string& text : gather_texts(statistics.to_json(), MPI_COMM_WORLD))
    EXPECT_EQ(text, statistics.to_json());
  const std::string route = GetParam().name;
  const int nodes = route == "messages" ? 4 : (route == "nodes_of_two" ? 2 : 1);
  EXPECT_EQ(job.runtime.info().nodes, nodes);
  EXPECT_EQ(statistics.bytes_sent() > 0, nodes > 1);
  for (int rank = 0; rank < 4; ++rank) EXPECT_EQ(statistics.ranks.at(rank).node, rank * nodes / 4);
}

TEST(TwoRanksShared, NeverReadsPrivateMemory) {
  const Statistics statistics =
      run(TestJob{MPI_COMM_WORLD, {.transport = "shared"}}, {.shape = {16, 16, 16}}).statistics;
  for (const RankStatistics& rank : statistics.ranks) EXPECT_EQ(rank.bytes_copied, 0);
}

void expect_crossings(const TestJob& job, PlanOptions options, int most) {
  for (const ElementType type : {ElementType::complex128, ElementType::float64}) {
    for (const Direction direction : directions) {
      for (const bool free_output : {false, true}) {
        options.free_output = free_output;
        const Trial trial{.shape = {16, 16, 30}, .type = type, .direction = direction, .options = options};
        SCOPED_TRACE(testing::Message()
                     << "at most " << most << ", real " << trial.is_real() << ", backward "
                     << (direction == Direction::backward) << ", free output " << free_output);
        const Index sent = run(job, trial).statistics.bytes_sent();
        EXPECT_GT(sent, 0);
        EXPECT_LE(sent, (most - (free_output ? 1 : 0)) * trial.output_shape().product() * 16);
      }
    }
  }
}

TEST(NineRanksTraffic, DataCrossesNoMoreOftenThanItsLayoutNeeds) {
  on_first_ranks(8, [](MPI_Comm group) {
    const TestJob job{group, {.policy = "owner", .transport = "messages"}};
    expect_crossings(job, {.decomposition = Decomposition::slabs}, 2);
    expect_crossings(job, {.decomposition = Decomposition::pencils, .process_grid = {2, 4}}, 3);
    expect_crossings(job, {.input = block_of({16, 16, 30}, {2, 2, 2}, rank_in(group))}, 4);
  });
}

TEST(FourRanksTraffic, IsWhatTheDescriptionSays) {
  const RuntimeOptions settings{.workers = 1, .policy = "owner", .transport = "messages"};
  const TestJob job{MPI_COMM_WORLD, settings};
  for (const Decomposition decomposition : {Decomposition::slabs, Decomposition::pencils}) {
    const Trial trial{.shape = {20, 18, 24}, .options = {.decomposition = decomposition}};
    const RankStatistics measured = run(job, trial).statistics.ranks.at(world_rank());
    const auto described = describe(trial.type, trial.shape, trial.options,
                                    {.ranks = 4, .rank = world_rank(), .runtime = settings});
    EXPECT_EQ(measured.bytes_sent, described.bytes_sent);
    EXPECT_EQ(measured.messages_sent, described.messages);
    EXPECT_EQ(sum(measured.workers.at(0).tasks), described.tasks);
  }
}

}  // namespace
}  // namespace poolfft
