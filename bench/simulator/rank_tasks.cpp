// A rank's workers: claiming tasks, letting their time pass, and counting them.
#include "bench/simulator/rank.hpp"

namespace poolfft::simulator {
namespace {

/// Enough for a report's pixels.
constexpr std::size_t most_spans_in_lane = 2000;

}  // namespace

bool Rank::start_task(int worker, double time) {
  const std::optional<scheduler::Claim> claim = dispatcher_.claim(worker);
  if (!claim) return false;
  clock_.set(time);
  const runtime::Injector::Fate fate = injector_.start_task(worker, *claim);
  const double work =
      setup_.cluster.task_seconds(worker, setup_.graph.stages[claim->run.stage], pool_.region(claim->run));
  const double seconds = fate.fails ? setup_.cluster.machine().task_seconds : work * fate.slowdown;
  tasks_[worker] = {*claim, fate, time};
  world_.add({clock_.time() + seconds, Occurrence::Kind::task_ends, number_, worker});
  return true;
}

void Rank::end_task(int worker, double time) {
  const Task task = *std::exchange(tasks_[worker], std::nullopt);
  WorkerStatistics& counts = statistics_.workers[worker];
  counts.busy_seconds += time - task.start;
  counts.finish_seconds = time - *started_at_;
  clock_.set(time);
  if (!retries(worker, task)) {
    count_task(worker, task, time);
    dispatcher_.finish(worker, task.claim, time - task.start);
  }
  if (worker > 0) start_task(worker, time);
  stir_node(time);
}

bool Rank::retries(int worker, const Task& task) {
  worker_set_.record(worker, task.fate.fails);
  if (task.fate.loses_worker) worker_set_.retire(worker);
  if (!task.fate.fails) return false;
  if (task.claim.is_last_attempt()) {
    pool_.report_failure("a task kept failing on simulated rank " + std::to_string(number_));
    return false;
  }
  dispatcher_.retry(worker, task.claim);
  statistics_.tasks_retried += task.claim.run.count;
  trace_.add_instant("retry", setup_.columns.names[setup_.columns.of_stage[task.claim.run.stage]], worker,
                     injector_.calls());
  return true;
}

void Rank::count_task(int worker, const Task& task, double end) {
  const scheduler::TaskRun& run = task.claim.run;
  const tasks::Stage& stage = setup_.graph.stages[run.stage];
  const std::size_t column = setup_.columns.of_stage[run.stage];
  const std::string& name = setup_.columns.names[column];
  const Box region = pool_.region(run);
  statistics_.workers[worker].tasks[column] += run.count;
  statistics_.workers[worker].seconds[column] += end - task.start;
  if (run.home != number_) statistics_.tasks_moved[column] += run.count;
  if (worker_set_.is_device(worker)) {
    statistics_.bytes_copied += region.size() * stage.operation.source_element_bytes() +
                                stage.written(region).size() * stage.operation.destination_element_bytes();
  }
  if (trace_.is_on()) {
    trace_.add_task(name, worker, task.start, end, injector_.calls(), run.home, region);
    if (run.home != number_) trace_.add_instant("move", name, worker, injector_.calls());
  }
  if (lanes_.empty()) return;
  experiment::Lane& lane = lanes_[worker];
  lane.work += stage.cost(region);
  if (lane.spans.size() >= most_spans_in_lane && lane.spans.back().stage == name) {
    lane.spans.back().end = end - joined_at_;
  } else {
    lane.spans.push_back({task.start - joined_at_, end - joined_at_, name});
  }
}

}  // namespace poolfft::simulator
