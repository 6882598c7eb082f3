#include "scheduler/pool/dispatcher.hpp"

#include <gtest/gtest.h>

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
