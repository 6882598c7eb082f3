#include "scheduler/pool/dispatcher.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <deque>
#include <utility>

#include "scheduler/protocol/stealing.hpp"
#include "support/problems.hpp"

namespace poolfft::scheduler {
namespace {

/// A 4x4x4 grid, one line a task, in one process.
struct Lines {
  explicit Lines(const std::string& name, int cores = 1, int devices = 0)
      : policy(make_policy(name)), speeds(cores + devices, devices), worker_set(cores, devices) {
    for (int stage = 0; stage < 3 && devices > 0; ++stage) dispatcher.set_form(cores, stage, true);
    dispatcher.reset({});
  }

  void open() {
    dispatcher.open();
    dispatcher.gates().open_up_to(2);
  }
  [[nodiscard]] Index ready(int stage) const { return pool.queue(stage, 0).ready.size(); }

  tasks::Graph graph = tasks::build_graph(tasks::fourier_problem({4, 4, 4}, false), {},
                                          {.grain = 1, .fusion = tasks::FusionMode::never});
  std::vector<Index> memory = std::vector<Index>(Pool::bytes_for(graph, 0) / 8);
  Pool pool{graph, {0}, 0, std::array{reinterpret_cast<std::byte*>(memory.data())}};
  std::unique_ptr<Policy> policy;
  Speeds speeds;
  WorkerSet worker_set;
  Dispatcher dispatcher{pool, 1, speeds, worker_set, *policy};
};

TEST(Dispatcher, YTasksBecomeReadyWhileZTasksWaitAndStillComeAfterThem) {
  Lines lines{"z-first"};
  lines.open();
  std::string order;
  bool have_overlapped = false;
  while (const std::optional<Claim> claim = lines.dispatcher.claim(0)) {
    order += lines.graph.stages[claim->run.stage].name();
    lines.dispatcher.finish(0, *claim, 1e-6);
    have_overlapped = have_overlapped || (lines.ready(0) > 0 && lines.ready(1) > 0);
  }
  EXPECT_EQ(order, std::string(16, 'Z') + std::string(16, 'Y') + std::string(16, 'X'));
  EXPECT_TRUE(have_overlapped);
}

/// Two cores of a node, as two workers or as two ranks, which run a call in made-up time. The second is
/// slower.
class TwoCores {
 public:
  TwoCores(Index length, int ranks, double slowdown)
      : graph_(tasks::build_graph(tasks::fourier_problem({length, length, length}, false, {ranks}), {},
                                  {.workers = 2 / ranks})),
        paces_{1, slowdown},
        worker_set_(2 / ranks) {
    std::vector<std::byte*> parts;
    parts.reserve(ranks);
    for (int rank = 0; rank < ranks; ++rank)
      parts.push_back(
          reinterpret_cast<std::byte*>(memory_.emplace_back(Pool::bytes_for(graph_, rank) / 8).data()));
    for (int rank = 0; rank < ranks; ++rank) {
      pools_.emplace_back(graph_, tasks::NodeMap(ranks), rank, parts);
      Speeds& speeds = speeds_.emplace_back(worker_set_.workers());
      for (int worker = 0; worker < speeds.workers(); ++worker)
        speeds.record_task(worker, 1, paces_[rank + worker]);
      if (ranks > 1) speeds.record_other_rank(1);
      Dispatcher& dispatcher = dispatchers_.emplace_back(pools_.back(), 1, speeds, worker_set_, *policy_);
      dispatcher.reset({});
      dispatcher.open();
      dispatcher.gates().open_up_to(2);
    }
  }

  /// In tasks of the last stage on the slower core.
  double end_gap() {
    std::array<std::optional<Claim>, 2> running;
    std::array<double, 2> ends{};
    for (double now = 0;;) {
      for (const int core : {0, 1}) {
        if (running[core]) continue;
        running[core] = dispatcher_of(core).claim(worker_of(core));
        if (running[core]) ends[core] = now + seconds_of(core, *running[core]);
      }
      const int next = !running[0] || (running[1] && ends[1] < ends[0]) ? 1 : 0;
      const std::optional<Claim> claim = std::exchange(running[next], std::nullopt);
      if (!claim) break;
      now = ends[next];
      dispatcher_of(next).finish(worker_of(next), *claim, seconds_of(next, *claim));
    }
    EXPECT_TRUE(pools_[0].is_done_below(3));
    EXPECT_EQ(graph_.stages.back().name(), "X");
    return std::abs(ends[0] - ends[1]) / (paces_[1] * dispatchers_[0].task_cost(pools_[0].stages() - 1));
  }

 private:
  Dispatcher& dispatcher_of(int core) { return dispatchers_[core / worker_set_.workers()]; }
  [[nodiscard]] int worker_of(int core) const { return core % worker_set_.workers(); }
  [[nodiscard]] double seconds_of(int core, const Claim& claim) const {
    return paces_[core] * graph_.stages[claim.run.stage].cost(pools_[0].region(claim.run));
  }

  tasks::Graph graph_;
  std::array<double, 2> paces_;
  WorkerSet worker_set_;
  std::unique_ptr<Policy> policy_ = make_policy("z-first");
  std::deque<std::vector<Index>> memory_;
  std::deque<Pool> pools_;
  std::deque<Speeds> speeds_;
  std::deque<Dispatcher> dispatchers_;
};

TEST(Dispatcher, ASlowWorkerOrRankEndsWithinOneXTaskOfTheOther) {
  for (const Index length : {128, 192, 256}) {
    for (const int ranks : {1, 2}) {
      for (const double slowdown : {1, 2, 3, 4, 6, 8, 12, 16}) {
        EXPECT_LE(TwoCores(length, ranks, slowdown).end_gap(), 1.001)
            << length << "^3 on " << ranks << " ranks, " << slowdown << " times slower";
      }
    }
  }
}

/// After a much faster rank has asked for all tasks of the last stage.
Index tasks_left_to_a_slow_rank(const tasks::Graph& graph) {
  std::vector<Index> memory(Pool::bytes_for(graph, 1) / 8);
  const Pool pool{graph, {0, 1}, 1, std::array{reinterpret_cast<std::byte*>(memory.data())}};
  const std::unique_ptr<Policy> policy = make_policy("z-first");
  Speeds speeds{1};
  speeds.record_task(0, 1, 1);
  const WorkerSet worker_set{1};
  Dispatcher dispatcher{pool, 4, speeds, worker_set, *policy};
  Exchange exchange{dispatcher, 4, std::nullopt};
  dispatcher.reset({});
  dispatcher.gates().open_up_to(2);
  const Pool::Queue& last = pool.queue(pool.stages() - 1, 1);
  EXPECT_GT(last.tasks.size(), 1);
  last.ready.insert(0, last.tasks.size());
  for (Index request = 0; request < last.tasks.size(); ++request) answer(exchange, 0, {2, 0, 0.01, 0, 0}, 0);
  return last.unclaimed();
}

TEST(Stealing, ASlowRankKeepsTheLastTaskOfACall) {
  tasks::Graph graph =
      tasks::build_graph(tasks::fourier_problem({192, 192, 192}, false, {2}), {}, {.between_nodes = true});
  EXPECT_EQ(tasks_left_to_a_slow_rank(graph), 1);
  graph.stages.back().tile = {1, 1, 192};
  graph.stages.back().wave_tasks = 4;
  EXPECT_EQ(tasks_left_to_a_slow_rank(graph), 1) << "where it gives several at a time";
}

TEST(Dispatcher, AFailedTaskGoesToAnotherWorker) {
  Lines lines{"owner", 2};
  lines.open();
  const Claim failed = lines.dispatcher.claim(0).value();
  lines.dispatcher.retry(0, failed);
  EXPECT_NE(lines.dispatcher.claim(0).value().run, failed.run);
  const Claim again = lines.dispatcher.claim(1).value();
  EXPECT_EQ(again.run, failed.run);
  EXPECT_EQ(again.attempt, 1);
}

TEST(Dispatcher, ARetiredCallerWorksOnlyWhenNobodyElseCan) {
  Lines lines{"z-first", 2};
  lines.open();
  for (int failure = 0; failure < WorkerSet::most_failures_in_a_row; ++failure)
    lines.worker_set.record(0, true);
  EXPECT_FALSE(lines.dispatcher.claim(0));
  lines.worker_set.retire(1);
  EXPECT_FALSE(lines.dispatcher.claim(1));
  EXPECT_TRUE(lines.dispatcher.claim(0));
}

TEST(Dispatcher, ADeviceTakesAsMuchAsItsSpeedAllows) {
  const auto tasks_taken = [](double device_pace) {
    Lines lines{"z-first", 1, 1};
    lines.speeds.record_task(0, 1, 1);
    lines.speeds.record_task(1, 1, device_pace);
    lines.open();
    const std::optional<Claim> claim = lines.dispatcher.claim(1);
    return claim ? claim->run.count : 0;
  };
  EXPECT_GE(tasks_taken(0.1), 4);
  EXPECT_EQ(tasks_taken(8), 1);
  EXPECT_EQ(tasks_taken(100), 0);
}

}  // namespace
}  // namespace poolfft::scheduler
