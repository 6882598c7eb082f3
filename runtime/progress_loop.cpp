#include "runtime/progress_loop.hpp"

#include <utility>

#include "runtime/recovery/loss_agreement.hpp"
#include "runtime/workers/starpu_start.hpp"

namespace poolfft::runtime {
namespace {

/// Messages move only while the calling thread polls, so it sleeps later than other workers do.
constexpr double spin_seconds = 2e-3;
/// While another thread works on its core.
constexpr double seconds_between_polls = 2e-3;
constexpr std::size_t most_in_flight = 16;

bool conflict(std::span<const Argument> a, std::span<const Argument> b) {
  return std::ranges::any_of(a, [&](const Argument& own) {
    return std::ranges::any_of(b, [&](const Argument& other) { return own.conflicts_with(other); });
  });
}

bool conflict(const Request& a, const Request& b) {
  return conflict(a.arrays, b.arrays) || conflict(a.factors, b.arrays) || conflict(a.arrays, b.factors);
}

}  // namespace

ProgressLoop::ProgressLoop(Resources& resources, std::optional<JsonList> statistics_file)
    : resources_(resources), statistics_file_(std::move(statistics_file)) {
  // A rank that waits for a graph may need this one's tasks before it can come to the collective.
  resources.communicator().set_waiting([this] { poll(); },
                                       [this](const Alarm& alarm) { stop_after_loss(alarm); });
}

ProgressLoop::~ProgressLoop() {
  is_stopping_ = true;
  has_work_.notify_all();
  adopt_after_fork();
  if (progress_thread_) progress_thread_->join();
}

void ProgressLoop::adopt_after_fork() {
  if (!origin_.is_inherited()) return;
  origin_ = {};
  std::construct_at(&mutex_);
  keep_for_ever(std::move(progress_thread_));
  for (const std::shared_ptr<Execution>& execution : in_flight_) {
    if (!execution->is_finished())
      execution->fail({ErrorKind::failure,
                       "the process forked while this graph was in flight, and only the parent finishes it"});
  }
}

std::unique_lock<std::recursive_mutex> ProgressLoop::lock() {
  resources_.communicator().check_process();
  adopt_after_fork();
  return std::unique_lock{mutex_};
}

std::unique_lock<std::recursive_mutex> ProgressLoop::lock_collectives() {
  return resources_.ranks() > 1 ? lock() : std::unique_lock<std::recursive_mutex>{};
}

void ProgressLoop::make_way_for(const CompiledGraph& compiled, const Request& request) {
  if (!has_submitted_) return;
  const auto is_in_the_way = [&](const std::shared_ptr<Execution>& execution) {
    if (&execution->compiled() == &compiled) return true;
    // StarPU orders its tasks and the graphs that it holds back, and a held call can wait for others by
    // itself.
    const bool is_ordered = request.may_start || (execution->is_held() && is_in_starpu_task());
    return (!is_ordered && conflict(execution->request(), request)) ||
           ((request.outlasts_call() || resources_.ranks() > 1) && in_flight_.size() >= most_in_flight);
  };
  std::unique_lock own = lock();
  std::erase_if(in_flight_, std::mem_fn(&Execution::is_finished));
  for (const std::shared_ptr<Execution>& execution : Executions{in_flight_}) {
    if (!is_in_the_way(execution)) continue;
    await_start(*execution, own);
    drive(in_flight_, *execution);
  }
  const auto earlier =
      std::ranges::find(unrecorded_, &compiled, [](const auto& execution) { return &execution->compiled(); });
  if (earlier != unrecorded_.end()) record_up_to(*std::shared_ptr{*earlier});
}

void ProgressLoop::finish_all() {
  const std::unique_lock own = lock();
  for (const std::shared_ptr<Execution>& execution : Executions{in_flight_}) drive(in_flight_, *execution);
}

/// The host's tasks before a held call may need the lock, to call plans. On ranks they cannot, and the caller
/// may have to move messages.
void ProgressLoop::await_start(const Execution& execution,
                               std::unique_lock<std::recursive_mutex>& own) const {
  if (resources_.ranks() > 1 || !execution.is_held()) return;
  own.unlock();
  for (Backoff backoff{true}; execution.is_held();) backoff.wait();
  own.lock();
}

std::shared_ptr<Execution> ProgressLoop::start(CompiledGraph& compiled, Request request) {
  resources_.communicator().check_usable();
  make_way_for(compiled, request);
  resources_.communicator().check_usable();
  if (resources_.ranks() > 1 && !request.objection) request.objection = std::exchange(untold_, std::nullopt);
  auto execution = std::make_shared<Execution>(compiled, std::move(request));
  // In one process, threads run their own plans side by side.
  if (resources_.ranks() == 1 && !execution->request().outlasts_call()) return execution;
  in_flight_.push_back(execution);
  if (!resources_.settings().statistics_path.empty()) unrecorded_.push_back(execution);
  return execution;
}

void ProgressLoop::run(CompiledGraph& compiled, Request request) {
  Executions own{start(compiled, std::move(request))};
  const std::shared_ptr<Execution> execution = own[0];
  if (resources_.ranks() > 1) return wait(*execution);
  drive(own, *execution);
  record(*execution);
  after_call(*execution);
}

std::shared_ptr<Execution> ProgressLoop::submit(CompiledGraph& compiled, Request request) {
  if (resources_.ranks() == 1) make_way_for(compiled, request);
  const std::unique_lock own = lock();
  has_submitted_ = true;
  // It is there for those who may wait for a graph while the host does not: other ranks, or the host's own
  // tasks.
  if (!progress_thread_ &&
      (resources_.ranks() > 1 ? resources_.communicator().allows_threads() : request.on_end != nullptr)) {
    try {
      progress_thread_ = std::make_unique<std::thread>(start_thread([this] { progress_in_background(); }));
    } catch (const Error& error) {
      request.objection = error;
    }
  }
  for (const std::shared_ptr<Execution>& earlier : in_flight_) {
    if (!request.may_start || !conflict(earlier->request(), request)) continue;
    request.may_start = [awaited = std::weak_ptr{earlier}, may_start = request.may_start] {
      const std::shared_ptr<Execution> execution = awaited.lock();
      return (!execution || execution->is_finished()) && may_start();
    };
  }
  std::shared_ptr<Execution> execution = start(compiled, std::move(request));
  // Workers can start only once all ranks have joined, which in a balanced job is soon.
  Backoff backoff{resources_.is_crowded(), spin_seconds};
  for (const double deadline = now() + spin_seconds / 2;
       communicate(in_flight_), execution->awaits_other_ranks() && now() < deadline;)
    backoff.wait();
  set_away();
  has_work_.notify_all();
  return execution;
}

void ProgressLoop::wait(Execution& execution) {
  std::unique_lock own = lock();
  await_start(execution, own);
  if (!execution.is_finished()) resources_.communicator().check_usable();
  drive(in_flight_, execution);
  record_up_to(execution);
  after_call(execution);
}

bool ProgressLoop::test(Execution& execution) {
  adopt_after_fork();
  const std::unique_lock own{mutex_, std::try_to_lock};
  if (!own) return false;
  if (!execution.is_finished()) {
    resources_.communicator().check_usable();
    if (poll()) communicate(in_flight_);
  }
  if (execution.is_finished()) wait(execution);
  return execution.is_finished();
}

void ProgressLoop::forget_finished() {
  if (const std::unique_lock own{mutex_, std::try_to_lock}; own)
    std::erase_if(in_flight_, std::mem_fn(&Execution::is_finished));
}

void ProgressLoop::after_call(const Execution& execution) {
  try {
    execution.error() ? resources_.trace().flush_quietly() : resources_.trace().flush_if_due();
  } catch (const Error& error) {
    if (resources_.ranks() == 1) throw;
    untold_ = error;
  }
  if (execution.error()) std::rethrow_exception(execution.error());
}

/// Collective. Where all ranks have just left the call together, one that is silent for too long is lost; the
/// next call tells.
void ProgressLoop::record(const Execution& execution) {
  if (resources_.settings().statistics_path.empty() || execution.error() || has_lost()) return;
  Communicator& communicator = resources_.communicator();
  const scheduler::Timeouts& timeouts = resources_.settings().timeouts;
  try {
    communicator.within(execution.request().outlasts_call() ? timeouts.arrival : timeouts.silence, [&] {
      const Statistics statistics = execution.compiled().statistics();
      communicator.together([&] {
        if (statistics_file_) statistics_file_->append(statistics.to_json());
      });
    });
  } catch (const Error&) {
    if (!has_lost()) throw;
  }
}

void ProgressLoop::record_up_to(const Execution& execution) {
  while (!unrecorded_.empty() && unrecorded_.front()->number() <= execution.number()) {
    const std::shared_ptr<Execution> oldest = unrecorded_.front();
    unrecorded_.pop_front();
    drive(in_flight_, *oldest);
    record(*oldest);
  }
}

void ProgressLoop::drive(Executions& executions, const Execution& awaited) {
  const bool is_common = &executions == &in_flight_;
  if (is_common) set_caller(Execution::Caller::present);
  // Left free, the caller could stay on the core of a pinned worker for milliseconds. Pinning it takes
  // microseconds, so that waits until it has strayed.
  std::optional<ScopedAffinity> affinity;
  const CpuSet& own_cpus = resources_.workers().binding().allowed[0];
  // Under one of StarPU's policies, the caller's core is its first thread's.
  const bool has_nothing_to_poll = resources_.delegates() && resources_.ranks() == 1;
  Backoff backoff{resources_.is_crowded() || resources_.delegates(), spin_seconds};
  communicate(executions, false);
  while (!awaited.is_finished()) {
    if (!affinity && awaited.has_pinned_workers() && !own_cpus.contains(sched_getcpu()))
      affinity.emplace(own_cpus);
    const std::uint32_t epoch = wakeups.callers.epoch();
    if (step(executions)) {
      backoff.reset();
    } else if (const double seconds = has_nothing_to_poll ? seconds_between_polls : backoff.spin();
               seconds > 0) {
      wakeups.callers.wait(epoch, seconds);
    }
  }
  std::erase_if(executions, std::mem_fn(&Execution::is_finished));
  if (is_common) set_away();
}

bool ProgressLoop::step(Executions& executions) {
  const auto working = std::ranges::find_if(executions, &Execution::run_one);
  // While the helper thread runs a long task on this core, this one only keeps the rank from falling
  // silent.
  for (std::uint32_t epoch = wakeups.callers.epoch();
       working != executions.end() && (*working)->has_handed_over(); epoch = wakeups.callers.epoch()) {
    wakeups.callers.wait(epoch, seconds_between_polls);
    communicate(executions);
  }
  const bool has_news = communicate(executions, working == executions.end());
  for (const std::shared_ptr<Execution>& execution : executions) {
    if (execution->request().progress != nullptr) execution->report_progress(now());
  }
  return working != executions.end() || has_news;
}

/// Goes on for as long as things happen: peers wait for each answer, and a task can wait for none. Other
/// ranks depend on this one from here on, so that leaving by an exception would let them write to freed
/// arrays.
bool ProgressLoop::communicate(Executions& executions, bool is_idle) noexcept {
  resources_.injector().obey_stall();
  bool has_news = false;
  bool has_moved_data = false;
  for (double start = now(); !has_lost();) {
    const auto transferring = std::ranges::find_if(executions, [](const auto& execution) {
      return !execution->is_finished() && execution->call().is_transferring();
    });
    // Over TCP a poll is a system call, and a tiny call has many steps.
    constexpr double seconds_between_busy_polls = 20e-6;
    const bool polls = resources_.ranks() > 1 &&
                       (std::exchange(is_idle, false) || start - polled_at_ > seconds_between_busy_polls);
    const MpiTransport::Progress progress = polls ? resources_.transport().poll() : MpiTransport::Progress{};
    bool has_advanced = progress.any;
    for (const std::shared_ptr<Execution>& execution : executions)
      has_advanced = execution->advance(start) || has_advanced;
    if (resources_.ranks() > 1) {
      const double end = now();
      // MPI moves a large message in several polls, and reports only the last. An empty poll is much shorter.
      constexpr double empty_poll_seconds = 10e-6;
      if (transferring != executions.end() &&
          (end - start > empty_poll_seconds || progress.bytes_transferred > 0)) {
        (*transferring)->record_transfer(progress.bytes_transferred, end - start);
        has_moved_data = true;
      }
      start = end;
      if (polls) detect_failure(polled_at_ = end);
    }
    if (!has_advanced) break;
    has_news = true;
    std::ranges::for_each(executions, &Execution::wake_workers);
  }
  return has_news || has_moved_data;
}

void ProgressLoop::detect_failure(double time) {
  std::optional<scheduler::Suspicion> suspicion;
  for (const std::shared_ptr<Execution>& execution : in_flight_) {
    if (!execution->is_finished() && !suspicion) suspicion = execution->call().detect_failure(time);
  }
  Membership& membership = resources_.communicator().membership();
  membership.look(time);
  if (suspicion) {
    const scheduler::Timeouts& timeouts = resources_.settings().timeouts;
    stop_after_loss({suspicion, suspicion->had_joined ? timeouts.silence : timeouts.arrival});
  } else if (membership.is_alarmed() || resources_.transport().has_failed() || misses_a_dead_rank(time)) {
    stop_after_loss({});
  }
}

bool ProgressLoop::misses_a_dead_rank(double time) const {
  using Need = scheduler::Call::Need;
  const Membership& membership = resources_.communicator().membership();
  for (const auto& [first_number, known_at] : membership.deaths()) {
    const std::vector<int>& members = membership.members();
    const auto rank = static_cast<int>(std::ranges::lower_bound(members, first_number) - members.begin());
    for (const std::shared_ptr<Execution>& execution : in_flight_) {
      if (execution->is_finished()) continue;
      const Need need = execution->call().need_of(rank);
      // A message that the rank had sent can have died with it.
      const double limit = need == Need::likely ? seconds_to_outlast_an_exit : membership.patience();
      if (need == Need::certain || (limit > 0 && time - known_at > limit)) return true;
    }
  }
  return false;
}

void ProgressLoop::stop_after_loss(const Alarm& alarm) {
  Executions unfinished;
  std::ranges::remove_copy_if(in_flight_, std::back_inserter(unfinished), &Execution::is_finished);
  agree_on_loss(resources_, unfinished, alarm);
  const Error& error = resources_.communicator().loss()->error;
  resources_.trace().add_instant("fault", error.what(), Trace::calls_row, resources_.transport().calls());
  for (const std::shared_ptr<Execution>& execution : unfinished) execution->fail(error);
}

bool ProgressLoop::poll() {
  set_caller(Execution::Caller::polling);
  const bool has_news = step(in_flight_);
  set_away();
  return has_news;
}

void ProgressLoop::set_caller(Execution::Caller caller) {
  for (const std::shared_ptr<Execution>& execution : in_flight_) execution->set_caller(caller);
}

void ProgressLoop::set_away() {
  set_caller(progress_thread_ ? Execution::Caller::replaced : Execution::Caller::away);
}

/// It runs no task, so that the rank never falls silent.
void ProgressLoop::progress_in_background() {
  Backoff backoff{true, 0};
  while (!is_stopping_) {
    const std::uint32_t epoch = has_work_.epoch();
    bool is_needed = true;
    if (const std::unique_lock own{mutex_, std::try_to_lock}; own) {
      is_needed = !std::ranges::all_of(in_flight_, &Execution::is_finished);
      if (is_needed && communicate(in_flight_)) backoff.reset();
    }
    if (!is_stopping_) has_work_.wait(epoch, is_needed ? std::max(backoff.spin(), 50e-6) : -1);
    if (!is_needed) backoff.reset();
  }
}

}  // namespace poolfft::runtime
