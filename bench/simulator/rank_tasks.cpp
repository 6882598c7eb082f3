// A rank's workers: claiming tasks, letting their time pass, and counting them.
#include "bench/simulator/rank.hpp"
#include "tasks/grain.hpp"

namespace poolfft::simulator {
namespace {

/// Enough for a report's pixels.
constexpr std::size_t most_spans_in_lane = 2000;

}  // namespace

double Rank::seconds_of(int worker, const Task& task) const {
  const Cluster& cluster = setup_.cluster;
  const NodeLoad& load = world_.load_of(statistics_.node);
  if (task.claim.copy != nullptr) {
    return cluster.machine().task_seconds + cluster.copy_seconds(task.claim.copy->bytes(setup_.graph),
                                                                 load.copying_cores, load.computing_cores);
  }
  if (task.fate.fails) return cluster.machine().task_seconds;
  const tasks::Stage& stage = setup_.graph.stages[task.claim.run.stage];
  const Box region = pool_.region(task.claim.run);
  // Rounding and restoring cost about as much as a copy.
  const Index rounded = stage.rounded_width > 0 ? tasks::bytes_of(stage, region) : 0;
  return cluster.task_seconds(worker, stage, region) * task.fate.slowdown +
         cluster.copy_seconds(rounded, 1, cluster.machine().cores);
}

/// Those at its end are charged at its start as well, which is as crowded.
double Rank::after_counting(const scheduler::Claim& claim, double time) const {
  using Kind = NodeLoad::Line::Kind;
  if (worker_set_.workers() == 1 && pool_.members().size() == 1) return time;
  NodeLoad& load = world_.load_of(statistics_.node);
  const scheduler::TaskRun& run = claim.run;
  const tasks::Stage& stage = setup_.graph.stages[run.stage];
  if (claim.copy != nullptr) {
    time = load.write({Kind::copies, number_}, 2, time);
    if (claim.copy->side.is_fetch) return time;
    return load.write(
        {Kind::joins, setup_.graph.destination_of(stage).pieces[claim.copy->portion->piece].rank, run.stage},
        2, time);
  }
  time = claim.slot == scheduler::Claim::no_wave ? load.write({Kind::ready_set, run.home, run.stage}, 2, time)
                                                 : load.write({Kind::wave, number_, claim.slot}, 3, time);
  const Box written = stage.written(pool_.region(run));
  double end = time;
  for (const tasks::Piece& piece : pool_.pieces(stage.destination(), run.home, written)) {
    if (!intersection(piece.box, written).empty())
      end += load.write({Kind::joins, piece.rank, run.stage}, 2, time) - time;
  }
  return end;
}

bool Rank::start_task(int worker, double time) {
  const std::optional<scheduler::Claim> claim = dispatcher_.claim(worker);
  if (!claim) return false;
  clock_.set(time);
  const bool copies = claim->copy != nullptr;
  NodeLoad& load = world_.load_of(statistics_.node);
  if (!worker_set_.is_device(worker)) ++(copies ? load.copying_cores : load.computing_cores);
  tasks_[worker] = {*claim, copies ? runtime::Injector::Fate{} : injector_.start_task(worker, *claim), time};
  const double pause = clock_.time() - time;
  world_.add({after_counting(*claim, time) + pause + seconds_of(worker, *tasks_[worker]),
              Occurrence::Kind::task_ends, number_, worker});
  return true;
}

void Rank::end_task(int worker, const Task& task, double time) {
  const bool copies = task.claim.copy != nullptr;
  NodeLoad& load = world_.load_of(statistics_.node);
  if (!worker_set_.is_device(worker) && !gpu_) --(copies ? load.copying_cores : load.computing_cores);
  WorkerStatistics& counts = statistics_.workers[worker];
  clock_.set(time);
  if (copies) {
    counts.bytes_packed += task.claim.copy->bytes(setup_.graph);
    counts.packing_seconds += time - task.start;
    dispatcher_.finish(worker, task.claim, time - task.start);
  } else {
    counts.busy_seconds += time - task.start;
    counts.finish_seconds = time - *started_at_;
    if (!retries(worker, task)) {
      count_task(worker, task, time);
      dispatcher_.finish(worker, task.claim, time - task.start);
    }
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
