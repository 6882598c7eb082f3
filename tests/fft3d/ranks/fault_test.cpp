// Faults that every call survives, policies of the user's own, and the trace that shows them.
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "../separable.hpp"
#include "routes.hpp"

namespace poolfft {
namespace {

using AnyRanksFaults = RouteTest;
ON_EVERY_ROUTE(AnyRanksFaults);

const Trial trial{.shape = {16, 15, 14}, .in_place = true, .options = {.grain = 4}};

Index total(const Statistics& run, Index RankStatistics::*count) {
  Index sum = 0;
  for (const RankStatistics& rank : run.ranks) sum += rank.*count;
  return sum;
}

Index tasks_of(const WorkerStatistics& worker) {
  return std::accumulate(worker.tasks.begin(), worker.tasks.end(), Index{0});
}

TEST_P(AnyRanksFaults, LeaveTheResultRight) {
  for (const char* policy : {"z-first", "static", "lws"}) {
    for (const char* faults : {"fail-task:rate=0.3,seed=1;noise:rate=0.05,for=100us",
                               "stall:rank=0,after=3,for=20ms;link:rank=0,bandwidth=50MB/s,latency=200us",
                               "lose-worker:worker=0,after=2;lose-worker:node=0,worker=1,after=4"}) {
      EXPECT_TRUE(is_right(
          TestJob{MPI_COMM_WORLD, routed({.workers = 2, .policy = policy, .inject = faults})}, trial))
          << policy << ", " << faults;
    }
  }
}

TEST_P(AnyRanksFaults, StrikeTheSameTasksWhateverTheSchedule) {
  const auto retries = [](const char* policy, const char* faults) {
    return total(
        run(TestJob{MPI_COMM_WORLD, routed({.workers = 2, .policy = policy, .inject = faults})}, trial)
            .statistics,
        &RankStatistics::tasks_retried);
  };
  const Index first = retries("z-first", "fail-task:rate=0.2,seed=7");
  EXPECT_GT(first, 0);
  EXPECT_EQ(retries("mixed", "fail-task:rate=0.2,seed=7"), first);
  EXPECT_EQ(retries("mixed",
                    "fail-task:rate=0.2,call=2;fail-task:rate=0.2,from=1000s;fail-task:rate=0.2,until=1ns;"
                    "fail-task:rate=1,after=9999"),
            0);
}

TEST_P(AnyRanksFaults, RetireAWorkerThatKeepsFailingOrIsGone) {
  for (const auto& [faults, finished] :
       {std::pair{"fail-task:rank=0,worker=1,rate=1", 0}, {"lose-worker:rank=0,worker=1,after=5", 5}}) {
    const TestJob job{MPI_COMM_WORLD, routed({.workers = 2, .policy = "owner", .inject = faults})};
    const Statistics statistics =
        run(job, {.shape = {28, 14, 14}, .options = {.grain = 1, .fusion = Fusion::unfused}}).statistics;
    EXPECT_TRUE(statistics.ranks[0].workers[1].is_retired) << faults;
    EXPECT_FALSE(statistics.ranks[0].workers[0].is_retired) << faults;
    EXPECT_EQ(tasks_of(statistics.ranks[0].workers[1]), finished) << faults;
    EXPECT_TRUE(is_right(job, trial));
  }
}

TEST_P(AnyRanksFaults, ThatNoWorkerEscapesAreAnErrorOnAllRanks) {
  const TestJob job{MPI_COMM_WORLD, routed({.inject = "fail-task:rate=1,call=1"})};
  EXPECT_TRUE(refuses(
      ErrorKind::failure,
      [&] {
        run(job, {.shape = {8, 8, 8}});
      },
      "a task failed on rank"));
  EXPECT_TRUE(is_right(job, trial));
}

TEST(AnyRanksInjection, RefusesMistakesWithTheValidForms) {
  for (const char* faults :
       {"slwo:factor=2", "slow", "slow:factor=2,factor=3", "slow:factor=2,rate=1", "slow:rank=99,factor=2",
        "slow:node=99,factor=2", "slow:worker=999,factor=2", "slow:device=0,factor=2", "stall:for=2h",
        "stall:for=-1s", "noise:rate=2,for=1ms", "link:rank=0", "link:bandwidth=100", "kill",
        "lose-worker:after=1", "stall:for=1s,from=2s,until=1s", "slow:factor=nan", "stall:for=1s,call=0"}) {
    EXPECT_TRUE(refuses(
        ErrorKind::setting,
        [&] {
          const Runtime runtime{MPI_COMM_WORLD, {.inject = faults}};
        },
        "the valid forms are"))
        << faults;
  }
}

TEST(AnyRanksTimeouts, ALongTaskAndALateArrivalAreNoSilence) {
  const TestJob job{MPI_COMM_WORLD,
                    {.workers = 1,
                     .policy = "owner",
                     .inject = "noise:rank=0,rate=1,for=1500ms,call=1,until=1500ms",
                     .timeout = 1}};
  const Plan<Complex> plan{
      job.runtime, {8, 8, 8}, {.grain = grain::stage, .decomposition = Decomposition::slabs}};
  for (int call = 0; call < 2 && world_size() == 3; ++call) {
    if (call == 1 && world_rank() == 1) usleep(1'500'000);
    EXPECT_TRUE(SeparableField{plan.shape()}.is_transformed(job, plan, Arrays::host));
  }
}

class Unruly final : public policies::Policy {
 public:
  static inline std::atomic<int> picks{0};
  [[nodiscard]] policies::Pick pick(const policies::Offer& /*offer*/,
                                    policies::Random& random) const noexcept override {
    ++picks;
    return {random.next(), true};
  }
  [[nodiscard]] int choose_whom_to_ask(const policies::Search& search,
                                       policies::Random& random) const noexcept override {
    return static_cast<int>(random.below(search.ranks + 2)) - 1;
  }
  [[nodiscard]] bool accept(const policies::Move& /*move*/) const noexcept override { return true; }
};

TEST_P(AnyRanksFaults, NoAnswerOfAUsersPolicySpoilsAResult) {
  const std::string name = std::string{"unruly-"} + GetParam().name;
  policies::register_policy(name, std::make_unique<Unruly>);
  EXPECT_TRUE(refuses(
      ErrorKind::argument, [&] { policies::register_policy(name, std::make_unique<Unruly>); }, "already"));
  Unruly::picks = 0;
  EXPECT_TRUE(is_right_every_way(TestJob{MPI_COMM_WORLD, routed({.policy = name})}, trial));
  int picks = Unruly::picks;
  MPI_Allreduce(MPI_IN_PLACE, &picks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_GT(picks, 0);
  EXPECT_TRUE(refuses(
      ErrorKind::setting,
      [] {
        const Runtime runtime{MPI_COMM_WORLD, {.policy = "./absent.so"}};
      },
      "absent.so"));
}

TEST(AnyRanksTrace, HoldsEveryTaskOfEveryRankWithinItsCall) {
  const std::string path =
      testing::TempDir() + "poolfft-trace-" + gather_texts(std::to_string(getpid()), MPI_COMM_WORLD)[0];
  const Statistics statistics =
      run(TestJob{MPI_COMM_WORLD, {.transport = "messages", .inject = "fail-task:rate=0.2", .trace = path}},
          trial)
          .statistics;
  sleep_until_all_arrive(MPI_COMM_WORLD);
  if (world_rank() != 0) return;
  const auto trace = nlohmann::json::parse(std::ifstream{path});
  std::filesystem::remove(path);
  EXPECT_EQ(trace["version"], 1);
  std::map<std::string, Index> counts;
  double last_join = 0;
  double first_task = 1e99;
  for (const auto& event : trace["traceEvents"]) {
    const std::string category = event.value("cat", "");
    ++counts[category];
    if (category == "call") last_join = std::max<double>(last_join, event["ts"]);
    if (category == "task") first_task = std::min<double>(first_task, event["ts"]);
  }
  EXPECT_EQ(counts["call"], world_size());
  EXPECT_EQ(counts["task"], statistics.tasks());
  EXPECT_EQ(counts["move"], statistics.tasks_moved());
  EXPECT_EQ(counts["retry"], total(statistics, &RankStatistics::tasks_retried));
  EXPECT_EQ(counts["fault"], total(statistics, &RankStatistics::faults_fired));
  EXPECT_EQ(counts["transfer"], 2 * total(statistics, &RankStatistics::messages_sent));
  EXPECT_LE(last_join, first_task) << "the ranks' clocks are not aligned";
}

}  // namespace
}  // namespace poolfft
