#include "bench/experiment/balance.hpp"

namespace poolfft::experiment {
namespace {

using Workers = std::vector<const WorkerStatistics*>;

/// 0 if it ran none.
double task_seconds(const WorkerStatistics& worker, std::size_t stage) {
  return worker.tasks[stage] > 0 ? worker.seconds[stage] / static_cast<double>(worker.tasks[stage]) : 0;
}

/// A slow worker may have declined all tasks of the stage. Its cost is then that of the worker who ran most
/// of them, scaled by how the two compare in another stage.
double slowest_task_seconds(const Workers& workers, std::size_t stage) {
  const WorkerStatistics& reference =
      *std::ranges::max(workers, {}, [&](const WorkerStatistics* worker) { return worker->tasks[stage]; });
  double slowest = 0;
  for (const WorkerStatistics* worker : workers) {
    double seconds = task_seconds(*worker, stage);
    for (std::size_t other = 0; seconds == 0 && other < worker->tasks.size(); ++other) {
      if (task_seconds(reference, other) == 0) continue;
      seconds =
          task_seconds(reference, stage) * task_seconds(*worker, other) / task_seconds(reference, other);
    }
    slowest = std::max(slowest, seconds);
  }
  return slowest;
}

}  // namespace

Balance balance_of(const Statistics& statistics) {
  Balance balance{.end_gap = statistics.finish_gap_seconds(),
                  .tasks = statistics.tasks(),
                  .tasks_moved = statistics.tasks_moved(),
                  .bytes_sent = statistics.bytes_sent(),
                  .seconds = statistics.seconds()};
  Workers workers;
  for (const RankStatistics& rank : statistics.ranks) {
    balance.tasks_retried += rank.tasks_retried;
    balance.workers.push_back(static_cast<int>(rank.workers.size()));
    for (const WorkerStatistics& worker : rank.workers) {
      workers.push_back(&worker);
      balance.idle.push_back(worker.idle_seconds);
    }
  }
  const std::vector<std::string>& stages = statistics.stages;
  if (workers.empty() || stages.empty()) return balance;
  const std::size_t last = stages.size() - 1;
  balance.last_stage = stages[last];
  balance.last_task = slowest_task_seconds(workers, last);
  return balance;
}

}  // namespace poolfft::experiment
