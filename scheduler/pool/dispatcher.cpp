#include "scheduler/pool/dispatcher.hpp"

#include <numeric>
#include <utility>

namespace poolfft::scheduler {
namespace {

/// A graph of many transforms has hundreds of stages, and only the first few ready ones matter.
constexpr std::size_t most_candidates = 8;

constexpr std::size_t most_queued_copies = 1024;
/// From this many cores on, answering other nodes at once gains more than the calling thread's copies do, and
/// from the second number on more than its tasks do.
constexpr int cores_that_copy_for_caller = 4;
constexpr int cores_that_work_for_caller = 12;

Index most_wave_tasks(const tasks::Graph& graph) {
  Index most = 1;
  for (const tasks::Stage& stage : graph.stages) most = std::max(most, stage.wave_tasks);
  return most;
}

}  // namespace

Dispatcher::Dispatcher(const Pool& pool, int most_waves, Speeds& speeds, const WorkerSet& worker_set,
                       const Policy& policy)
    : pool_(pool),
      waves_(most_waves, most_wave_tasks(pool.graph())),
      copies_(pool.spans_nodes() ? most_queued_copies : 0),
      speeds_(speeds),
      worker_set_(worker_set),
      policy_(policy),
      copied_share_(2 - 2.0 / std::max(2, pool.graph().ranks())),
      gates_(pool),
      workers_(worker_set.workers()),
      by_priority_(pool.stages()),
      has_form_(static_cast<std::size_t>(worker_set.workers()) * pool.stages()) {
  const std::vector<tasks::Stage>& stages = pool.graph().stages;
  for (const tasks::Stage& stage : stages) task_cost_.push_back(stage.cost({{}, stage.tile}));
  for (std::size_t stage = 0; stage < stages.size() && worker_set.workers() > worker_set.cores(); ++stage)
    is_local_.push_back(stages[stage].action == tasks::Action::transform &&
                        tasks::needs_no_other_rank(pool.graph(), stages[stage]));
  std::iota(by_priority_.begin(), by_priority_.end(), 0);
  std::stable_partition(by_priority_.begin(), by_priority_.end(),
                        [&](int stage) { return stages[stage].follows_closely; });
  for (int number = 0; number < worker_set.workers(); ++number) {
    Worker& worker = workers_[number];
    worker.random = Random{}.split(pool.rank()).split(number);
    worker.candidates.reserve(most_candidates);
    worker.postponed.reserve(most_candidates);
    worker.neighbours_done.resize(pool.members().size() > 1 ? pool.stages() : 0);
  }
  // Each starts with the rank after it, so that they do not all turn to the same one.
  std::ranges::rotate_copy(pool.members(), std::ranges::find(pool.members(), pool.rank()) + 1,
                           std::back_inserter(neighbours_));
  neighbours_.pop_back();
  std::stable_partition(neighbours_.begin(), neighbours_.end(),
                        [&](int other) { return worker_set.are_near(pool.rank(), other); });
}

void Dispatcher::set_form(int worker, int stage, bool has_form) {
  has_form_[worker * pool_.stages() + stage] = has_form;
}

void Dispatcher::reset(const Circumstances& circumstances) {
  circumstances_ = circumstances;
  caller_is_away_.store(false, std::memory_order_relaxed);
  gates_.close();
  set_transferring(false);
  set_caller_only_serves(false);
  for (Worker& worker : workers_) {
    worker.claims = 0;
    std::ranges::fill(worker.neighbours_done, 0);
  }
}

void Dispatcher::open() {
  pool_.open();
  if (!neighbours_.empty()) compare_speeds();
  // A device is slow to wake. Unless a task waits for it, it may never show what it can do.
  for (int worker = worker_set_.cores(); worker < worker_set_.workers() && policy_.balances(); ++worker) {
    for (int stage = 0; stage < pool_.stages() && speeds_.recent_pace(worker) == 0; ++stage) {
      const Pool::Queue& queue = pool_.queue(stage, pool_.rank());
      if (queue.crosses_nodes || queue.tasks.size() < 2 || !is_able(worker, stage)) continue;
      const std::optional<Index> task = queue.ready.take_highest(0, queue.tasks.size());
      if (!task) continue;
      retries_.add({{{stage, pool_.rank(), *task}}, worker});
      break;
    }
  }
}

bool Dispatcher::is_able(int worker, int stage) const {
  if (circumstances_.caller_is_alone) return worker == 0;
  if (worker == 0 && caller_is_away_) return false;
  return worker_set_.is_active(worker) &&
         (!worker_set_.is_device(worker) || has_form_[worker * pool_.stages() + stage].load());
}

bool Dispatcher::may_run(int worker, int stage) const {
  if (is_plain() || circumstances_.is_delegated || is_able(worker, stage)) return true;
  for (int other = 1; other < worker_set_.workers() && worker == 0; ++other) {
    if (is_able(other, stage)) return false;
  }
  return worker == 0;
}

bool Dispatcher::may_take(int worker, const RetryQueue::Entry& entry) const {
  const int stage = entry.claim.run.stage;
  if (!may_run(worker, stage) || !gates_.is_open(stage)) return false;
  if (circumstances_.is_delegated) return true;
  if (!entry.has_failed) return worker == entry.worker || !is_able(entry.worker, stage);
  for (int other = 0; other < worker_set_.workers() && worker == entry.worker; ++other) {
    if (other != worker && is_able(other, stage)) return false;
  }
  return true;
}

/// Under a policy that balances, devices have no share: they work from the far end.
Dispatcher::Share Dispatcher::share_of(int worker, int stage) const {
  if (circumstances_.caller_is_alone) return {};
  if (is_plain() || !policy_.fixed_shares()) return {worker, worker_set_.cores()};
  Share share{0, 0};
  for (int other = 0; other < worker_set_.workers(); ++other) {
    if (other == worker) share.place = share.count;
    if (other == worker || is_able(other, stage)) ++share.count;
  }
  return share;
}

bool Dispatcher::may_copy(int worker) const {
  if (circumstances_.is_delegated) return true;
  if (worker > 0)
    return !circumstances_.caller_is_alone && !worker_set_.is_device(worker) && worker_set_.is_active(worker);
  return circumstances_.caller_is_alone || worker_set_.active_cores() < cores_that_copy_for_caller ||
         caller_copies_.load(std::memory_order_relaxed);
}

std::optional<Claim> Dispatcher::claim(int worker) {
  Worker& own = workers_[worker];
  // Other nodes wait for copies. But a rank that made nothing else would fall behind, and then they wait too.
  // A slow one gives its tasks away instead.
  if (!copies_.is_empty() && may_copy(worker)) {
    const bool is_tasks_turn = own.copied_since_task >= 1 && !is_slow();
    if (std::optional<Claim> claim = is_tasks_turn ? claim_from_waves(worker) : std::nullopt) {
      own.copied_since_task = 0;
      return claim;
    }
    if (const Copy* const copy = copies_.take()) {
      const Index task_points = pool_.graph().stages[copy->side.run.stage].tile.product();
      own.copied_since_task += std::min(
          0.5, static_cast<double>(copy->box.size()) / (copied_share_ * static_cast<double>(task_points)));
      return Claim{.run = copy->side.run, .copy = copy};
    }
  }
  if (auto claim = retries_.take([&](const RetryQueue::Entry& entry) { return may_take(worker, entry); }))
    return claim;
  if (std::optional<Claim> claim = claim_from_waves(worker)) return claim;
  if (worker == 0 && caller_only_serves_.load(std::memory_order_relaxed) && !caller_is_away_)
    return std::nullopt;
  list_candidates(worker);
  while (!own.candidates.empty()) {
    const policies::Offer offer{own.candidates.data(), own.candidates.size(), pool_.rank(), worker,
                                worker_set_.is_device(worker)};
    const policies::Pick pick = policy_.pick(offer, own.random);
    const auto candidate = own.candidates.begin() + static_cast<std::ptrdiff_t>(pick.candidate % offer.count);
    if (std::optional<Claim> claim = claim_from(worker, *candidate, pick.anywhere)) {
      ++own.claims;
      return claim;
    }
    own.candidates.erase(candidate);
  }
  return std::nullopt;
}

std::optional<Claim> Dispatcher::claim_from_waves(int worker) {
  for (Index tried = 0;;) {
    int oldest = Claim::no_wave;
    Index oldest_serial = INT64_MAX;
    for (int slot = 0; slot < waves_.slots(); ++slot) {
      const Index serial = waves_[slot].serial.load();
      if (waves_[slot].ready.size() == 0 || serial <= tried || serial >= oldest_serial) continue;
      oldest = slot;
      oldest_serial = serial;
    }
    if (oldest == Claim::no_wave) return std::nullopt;
    tried = oldest_serial;
    const Wave& wave = waves_[oldest];
    // Until this worker holds one of its tasks, the buffer may pass to another wave.
    const int stage = wave.stage.load();
    if (!may_run(worker, stage) || should_stay_free(worker, stage) ||
        (worker_set_.is_device(worker) && should_decline(worker, stage)))
      continue;
    const std::optional<Index> task = take(worker, stage, wave.ready, wave.size.load(), false);
    if (!task) continue;
    if (wave.run.stage != stage) {
      wave.ready.put_back(*task);
      continue;
    }
    Claim claim{{stage, wave.run.home, wave.run.first + *task}, oldest};
    if (worker_set_.is_device(worker)) extend(worker, claim.run, wave.ready, wave.run.first, wave.run.count);
    return claim;
  }
}

std::optional<Candidate> Dispatcher::candidate_in(const Pool::Queue& queue) const {
  const Index ready = queue.crosses_nodes ? 0 : queue.ready.size();
  if (ready <= 0) return std::nullopt;
  const tasks::Stage& stage = pool_.graph().stages[queue.stage];
  Candidate candidate{queue.stage, queue.home, ready, stage.operation.transforms(stage.memory_order[0])};
  if (queue.home == pool_.rank()) return candidate;
  if (stage.stays_home || (stage.has_function_arrays() && circumstances_.neighbours_need_copies))
    return std::nullopt;
  // Heavy tasks copy wherever they run. A light one takes about three times as long away from home,
  // so its home would finish the last few sooner.
  candidate.needs_copies = circumstances_.neighbours_need_copies && !candidate.heavy;
  if (candidate.needs_copies && ready <= Index{3} * worker_set_.workers()) return std::nullopt;
  return candidate;
}

std::optional<Candidate> Dispatcher::candidate_at_neighbours(int worker, int stage) {
  std::size_t& done = workers_[worker].neighbours_done[stage];
  for (std::size_t place = done; place < neighbours_.size(); ++place) {
    const Pool::Queue& queue = pool_.queue(stage, neighbours_[place]);
    if (std::optional<Candidate> candidate = candidate_in(queue)) return candidate;
    if (place == done && (queue.crosses_nodes || queue.unclaimed() == 0)) ++done;
  }
  return std::nullopt;
}

void Dispatcher::list_candidates(int worker) {
  Worker& own = workers_[worker];
  own.candidates.clear();
  const Gates::Window window = gates_.window();
  own.postponed.clear();
  for (const int stage : by_priority_) {
    if (stage < window.first || stage >= window.end) continue;
    const Pool::Queue& queue = pool_.queue(stage, pool_.rank());
    // A worker that has found a task does not go through a whole node for later ones.
    const bool looks_around = !neighbours_.empty() && policy_.balances() &&
                              std::ranges::all_of(own.candidates, &Candidate::needs_copies);
    // A closed gate reads counters that other workers keep changing, so it is asked last.
    if ((!looks_around && queue.ready.size() == 0) || !may_run(worker, stage) || !gates_.is_open(stage))
      continue;
    std::optional<Candidate> candidate = candidate_in(queue);
    if (!candidate && looks_around) candidate = candidate_at_neighbours(worker, stage);
    if (!candidate || should_stay_free(worker, stage) || should_decline(worker, stage)) continue;
    std::vector<Candidate>& list = should_postpone(worker, stage) ? own.postponed : own.candidates;
    list.push_back(*candidate);
    if (list.size() == most_candidates && policy_.balances()) break;
  }
  if (!own.candidates.empty()) return;
  own.candidates.swap(own.postponed);
  std::ranges::sort(own.candidates, {}, [&](const Candidate& candidate) {
    return std::pair{task_cost_[candidate.stage], candidate.stage};
  });
}

/// A worker starts on its own share, whose pages are near it and whose tasks follow each other in memory.
/// Then it takes from the far end of the others' shares, first in its own NUMA node.
std::optional<Index> Dispatcher::take(int worker, int stage, const ReadySet& ready, Index size,
                                      bool in_order) const {
  if (!policy_.fixed_shares()) {
    if (worker_set_.is_device(worker)) return ready.take_highest(0, size);
    if (in_order) return ready.take_lowest(0, size);
  }
  const Share share = share_of(worker, stage);
  const auto share_start = [&](Index number) { return tasks::divide_up(size * number, share.count); };
  std::optional<Index> task = ready.take_lowest(share_start(share.place), share_start(share.place + 1));
  if (task || policy_.fixed_shares()) return task;
  for (const auto [first, end] :
       {worker_set_.cores_near(worker), WorkerSet::Range{0, static_cast<int>(share.count)}}) {
    if (task || first == end || end > share.count) continue;
    const Index next_share_end = share_start(first + (share.place - first + 1) % (end - first) + 1);
    task = ready.take_highest(share_start(first), next_share_end);
    if (!task) task = ready.take_highest(next_share_end, share_start(end));
  }
  return task;
}

std::optional<Claim> Dispatcher::claim_from(int worker, const Candidate& candidate, bool anywhere) {
  const Pool::Queue& queue = pool_.queue(candidate.stage, candidate.home);
  const Index size = queue.tasks.size();
  const bool in_order = pool_.graph().stages[candidate.stage].in_order;
  std::optional<Index> task;
  if (anywhere && !worker_set_.is_device(worker))
    task = queue.ready.take_lowest(workers_[worker].random.below(size), size);
  if (!task && candidate.home != pool_.rank() && !in_order) task = queue.ready.take_highest(0, size);
  if (!task) task = take(worker, candidate.stage, queue.ready, size, in_order);
  if (!task) return std::nullopt;
  Claim claim{{candidate.stage, candidate.home, *task}};
  if (worker_set_.is_device(worker)) extend(worker, claim.run, queue.ready, 0, size);

  return claim;
}

void Dispatcher::extend(int worker, TaskRun& run, const ReadySet& ready, Index offset, Index size) {
  // Neighbours' private arrays, and rounded values, go through the worker's staging.
  const bool stays_on_rank = run.home == pool_.rank() && is_local_[run.stage];
  const bool is_staged = (circumstances_.neighbours_need_copies && !stays_on_rank) ||
                         pool_.graph().stages[run.stage].rounded_width > 0;
  const Index most = is_staged ? circumstances_.staged_tasks : size;
  const tasks::Tiling tasks = pool_.graph().stages[run.stage].tasks(run.home);
  const Index own = run.first - offset;
  if (policy_.fixed_shares()) {
    const Share share = share_of(worker, run.stage);
    const Index wanted = tasks.run_from(
        run.first, std::clamp<Index>(tasks::divide_up(size * (share.place + 1), share.count) - own, 1, most));
    while (run.count < wanted && ready.take(own + run.count)) ++run.count;
    const Index taken = std::exchange(run.count, tasks.run_from(run.first, run.count));
    return ready.put_back(own + run.count, taken - run.count);
  }

  // Half of what would let all workers end together, so that a wrong estimate can still be made up for.
  look_at_others(worker, run.stage);
  const double pace = speeds_.recent_pace(worker);
  const double others = workers_[worker].others_speed;
  const int home = pool_.is_member(run.home) ? run.home : pool_.rank();
  const double fair =
      pace > 0 ? cost_left_with(run.stage, home) / task_cost_[run.stage] / (1 + pace * others) : 0;
  const Index end = run.first + 1;
  const Index wanted = tasks.run_until(
      end, std::clamp<Index>(static_cast<Index>(others > 0 ? fair / 2 : fair), 1, std::min(own + 1, most)));
  while (run.count < wanted && ready.take(own - run.count)) ++run.count;
  const Index taken = std::exchange(run.count, tasks.run_until(end, run.count));
  ready.put_back(own + 1 - taken, taken - run.count);
  run.first = end - run.count;
}

void Dispatcher::look_at_others(int worker, int stage) {
  Worker& own = workers_[worker];
  own.best_pace = 0;
  own.others_speed = 0;
  for (int other = 0; other < worker_set_.workers(); ++other) {
    const double theirs = speeds_.recent_pace(other);
    if (other == worker || theirs <= 0 || !is_able(other, stage)) continue;
    own.others_speed += 1 / theirs;
    if (own.best_pace == 0 || theirs < own.best_pace) own.best_pace = theirs;
  }
}

/// Of a home's unclaimed tasks that go before this stage's, or that the stages after it wait for as well.
double Dispatcher::cost_left_with(int stage, int home) const {
  const std::vector<tasks::Stage>& stages = pool_.graph().stages;
  const auto end_of = [&](int index) {
    return stages[index].level + std::ssize(stages[index].operation.steps);
  };
  double cost = 0;
  for (int other = 0; other < pool_.stages(); ++other) {
    if (other <= stage || end_of(other) <= end_of(stage))
      cost += task_cost_[other] * static_cast<double>(pool_.queue(other, home).unclaimed());
  }
  return cost;
}

/// Other nodes wait for the calling thread's answers for as long as its task lasts. On a rank with many
/// workers, or a slow one with a few, that costs them more than the task gains.
bool Dispatcher::should_stay_free(int worker, int stage) const {
  if (worker != 0 || !pool_.spans_nodes() || caller_is_away_ || circumstances_.is_delegated ||
      circumstances_.caller_is_alone || policy_.fixed_shares())
    return false;
  const bool has_plenty = worker_set_.active_cores() >= cores_that_work_for_caller &&
                          is_transferring_.load(std::memory_order_relaxed);
  if (!has_plenty && (worker_set_.workers() < 3 || !is_slow())) return false;
  int equals = 0;
  for (int other = 1; other < worker_set_.workers() && equals < 2; ++other) {
    // A slower one might leave the task to this thread.
    if (is_able(other, stage) && speeds_.recent_pace(other) <= clearly_slower * speeds_.recent_pace(0))
      ++equals;
  }
  return equals >= 2;
}

/// True where the other workers would finish this task, and all else that the next stage waits for, sooner.
/// The fastest worker never declines.
bool Dispatcher::should_decline(int worker, int stage) {
  if (!policy_.balances() || worker_set_.workers() == 1) return false;
  Worker& own = workers_[worker];
  const double pace = speeds_.recent_pace(worker);
  const auto is_slow = [&] { return own.best_pace > 0 && pace > clearly_slower * own.best_pace; };
  const auto is_too_slow = [&] {
    return is_slow() &&
           task_cost_[stage] * pace > std::max(cost_left_with(stage, pool_.rank()) / own.others_speed,
                                               task_cost_[stage] * own.best_pace);
  };
  // Reading all workers' paces costs a cache miss each, so it is done seldom, and before declining.
  if (own.claims % std::max(8, worker_set_.workers()) == 0 || is_too_slow()) look_at_others(worker, stage);
  return is_too_slow();
}

/// True where a slow worker's task might outlast all else that the node has to do with it. Its time is too
/// uncertain to cut that fine. Unlike declining, this relies on nobody, so it holds between ranks too.
bool Dispatcher::should_postpone(int worker, int stage) const {
  if (!policy_.balances() || worker_set_.is_device(worker)) return false;
  const Worker& own = workers_[worker];
  const double pace = speeds_.recent_pace(worker);
  const bool has_faster_neighbours = !neighbours_.empty() && is_slow();
  if (!has_faster_neighbours && (own.best_pace == 0 || pace <= clearly_slower * own.best_pace)) return false;
  const double neighbours_speed = has_faster_neighbours ? static_cast<double>(neighbours_.size()) *
                                                              speeds_.slowness() / speeds_.rank_pace()
                                                        : 0;
  constexpr double margin = 1.5;
  const double done_meanwhile = margin * task_cost_[stage] * pace * (own.others_speed + neighbours_speed);
  double left = cost_left_with(stage, pool_.rank());
  for (std::size_t place = 0; has_faster_neighbours && place < neighbours_.size() && left < done_meanwhile;
       ++place)
    left += cost_left_with(stage, neighbours_[place]);
  return left < done_meanwhile;
}

bool Dispatcher::finish_copy(int worker, const Copy& copy, double seconds) {
  speeds_.record_copy(worker, seconds);
  const bool released = pool_.count_copied(copy.side, copy.portion->piece, copy.box);
  copy.unfinished->fetch_sub(1);
  return released;
}

bool Dispatcher::finish(int worker, const Claim& claim, double seconds) {
  if (claim.copy != nullptr) return finish_copy(worker, *claim.copy, seconds);
  const tasks::Stage& stage = pool_.graph().stages[claim.run.stage];
  const Box region = pool_.region(claim.run);
  // Nothing tells what a user's function should cost.
  if (stage.action == tasks::Action::transform && seconds > 0)
    speeds_.record_task(worker, stage.cost(region), seconds);

  bool released = false;
  for (const int value : std::span{stage.sources}.first(stage.counts_reads ? stage.sources.size() : 0)) {
    for (const tasks::Piece& piece : pool_.pieces(value, claim.run.home, region)) {
      const Index points = intersection(piece.box, region).size();
      if (points > 0) released = pool_.count_read(claim.run.stage, piece.rank, points) || released;
    }
  }
  const Box written = stage.written(region);
  for (const int value : stage.destinations) {
    for (const tasks::Piece& piece : pool_.pieces(value, claim.run.home, written)) {
      const Box stored = intersection(piece.box, written);
      if (!stored.empty()) released = pool_.land(claim.run.stage, value, piece.rank, stored) || released;
    }
  }
  if (claim.slot != Claim::no_wave) waves_[claim.slot].unfinished.fetch_sub(claim.run.count);
  return released;
}

void Dispatcher::retry(int worker, const Claim& claim) {
  for (Index task = claim.run.first; task < claim.run.first + claim.run.count; ++task) {
    retries_.add({{{claim.run.stage, claim.run.home, task}, claim.slot, claim.attempt + 1}, worker, true});
  }
}

bool Dispatcher::has_work_on_node() const {
  for (auto [stage, end] = gates_.window(); stage < end; ++stage) {
    if (!gates_.is_open(stage)) continue;
    for (const int member : pool_.members()) {
      if (candidate_in(pool_.queue(stage, member))) return true;
    }
  }
  return false;
}

}  // namespace poolfft::scheduler
