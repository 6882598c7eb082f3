#include "runtime/progress_loop.hpp"

#include <utility>

namespace poolfft::runtime {
namespace {

/// Messages move only while the calling thread polls, so it sleeps later than other workers do.
constexpr double spin_seconds = 2e-3;
constexpr std::size_t most_in_flight = 16;

bool conflict(const Request& a, const Request& b) {
  return std::ranges::any_of(a.arrays, [&](const Argument& own) {
    return std::ranges::any_of(b.arrays, [&](const Argument& other) { return own.conflicts_with(other); });
  });
}

}  // namespace

ProgressLoop::~ProgressLoop() {
  is_stopping_ = true;
  has_work_.notify_all();
  if (progress_thread_.joinable()) progress_thread_.join();
}

std::unique_lock<std::recursive_mutex> ProgressLoop::lock_collectives() {
  return context_.ranks() > 1 ? std::unique_lock{mutex_} : std::unique_lock<std::recursive_mutex>{};
}

void ProgressLoop::make_way_for(const CompiledGraph& compiled, const Request& request) {
  if (!has_submitted_) return;
  const std::lock_guard lock{mutex_};
  std::erase_if(in_flight_, std::mem_fn(&Execution::is_finished));
  for (const std::shared_ptr<Execution>& run : Executions{in_flight_}) {
    if (&run->compiled() == &compiled || conflict(run->request(), request) ||
        in_flight_.size() >= most_in_flight)
      drive(in_flight_, *run);
  }
  const auto earlier =
      std::ranges::find(unrecorded_, &compiled, [](const auto& run) { return &run->compiled(); });
  if (earlier != unrecorded_.end()) record_up_to(*std::shared_ptr{*earlier});
}

std::shared_ptr<Execution> ProgressLoop::join(CompiledGraph& compiled, Request request, bool outlasts_call) {
  context_.communicator().check_usable();
  make_way_for(compiled, request);
  context_.communicator().check_usable();
  if (context_.ranks() > 1 && !request.objection) request.objection = std::exchange(untold_, std::nullopt);
  auto run = std::make_shared<Execution>(compiled, std::move(request), outlasts_call);
  if (context_.ranks() == 1 && !outlasts_call) return run;
  in_flight_.push_back(run);
  if (context_.records_statistics()) unrecorded_.push_back(run);
  return run;
}

void ProgressLoop::run(CompiledGraph& compiled, Request request) {
  const std::shared_ptr<Execution> run = join(compiled, std::move(request), false);
  if (context_.ranks() > 1) return wait(*run);
  // In one process, threads run their own plans side by side.
  Executions own{run};
  drive(own, *run);
  if (!run->error() && context_.records_statistics()) context_.record(compiled.statistics());
  after_call(*run);
}

std::shared_ptr<Execution> ProgressLoop::submit(CompiledGraph& compiled, Request request) {
  const std::lock_guard lock{mutex_};
  std::shared_ptr<Execution> run = join(compiled, std::move(request), true);
  if (!has_submitted_.exchange(true) && context_.communicator().allows_threads())
    progress_thread_ = std::thread{&ProgressLoop::progress_in_background, this};
  // WorkerPool can start only once all ranks have joined, which in a balanced job is soon.
  Backoff backoff{context_.is_crowded(), spin_seconds};
  for (const double deadline = now() + spin_seconds / 2;
       communicate(in_flight_), !run->has_joined() && now() < deadline;)
    backoff.wait();
  set_away(true);
  has_work_.notify_all();
  return run;
}

void ProgressLoop::wait(Execution& run) {
  const std::lock_guard lock{mutex_};
  if (!run.is_finished()) context_.communicator().check_usable();
  drive(in_flight_, run);
  record_up_to(run);
  after_call(run);
}

bool ProgressLoop::test(Execution& run) {
  const std::unique_lock lock{mutex_, std::try_to_lock};
  if (!lock) return false;
  if (!run.is_finished()) {
    context_.communicator().check_usable();
    if (step(in_flight_)) communicate(in_flight_);
  }
  if (run.is_finished()) wait(run);
  return run.is_finished();
}

void ProgressLoop::forget_finished() {
  if (const std::unique_lock lock{mutex_, std::try_to_lock}; lock)
    std::erase_if(in_flight_, std::mem_fn(&Execution::is_finished));
}

void ProgressLoop::keep_moving() {
  // A rank that waits for a graph may need this one's tasks before it can come to the collective.
  if (!loss_) step(in_flight_);
  if (loss_) throw Error{loss_->error};
}

void ProgressLoop::after_call(const Execution& run) {
  try {
    run.error() ? context_.trace().flush_quietly() : context_.trace().flush_if_due();
  } catch (const Error& error) {
    if (context_.ranks() == 1) throw;
    untold_ = error;
  }
  if (run.error()) std::rethrow_exception(run.error());
}

void ProgressLoop::record_up_to(const Execution& run) {
  while (!unrecorded_.empty() && unrecorded_.front()->number() <= run.number()) {
    const std::shared_ptr<Execution> oldest = unrecorded_.front();
    unrecorded_.pop_front();
    drive(in_flight_, *oldest);
    if (!oldest->error() && !loss_)
      context_.record_after_call(oldest->compiled(), oldest->request().owner == nullptr);
  }
}

void ProgressLoop::drive(Executions& runs, const Execution& awaited) {
  const bool is_common = &runs == &in_flight_;
  if (is_common) set_away(false);
  // Left free, the caller could stay on the core of a pinned worker for milliseconds. Pinning it takes
  // microseconds, so that waits until it has strayed.
  std::optional<ScopedAffinity> affinity;
  const cpu_set_t& own_cpus = context_.workers().binding().allowed[0];
  Backoff backoff{context_.is_crowded(), spin_seconds};
  communicate(runs);
  while (!awaited.is_finished()) {
    if (!affinity && awaited.is_shared() && !CPU_ISSET(sched_getcpu(), &own_cpus)) affinity.emplace(own_cpus);
    step(runs) ? backoff.reset() : backoff.wait();
  }
  std::erase_if(runs, std::mem_fn(&Execution::is_finished));
  if (is_common) set_away(true);
}

bool ProgressLoop::step(Executions& runs) {
  const bool has_run_task = std::ranges::any_of(runs, &Execution::run_one);
  const bool has_news = communicate(runs);
  for (const std::shared_ptr<Execution>& run : runs) {
    if (run->request().progress != nullptr) run->report_progress(now());
  }
  return has_run_task || has_news;
}

/// Goes on for as long as things happen: peers wait for each answer, and a task can wait for none. Other
/// ranks depend on this one from here on, so that leaving by an exception would let them write to freed
/// arrays.
bool ProgressLoop::communicate(Executions& runs) noexcept {
  context_.injector().obey_stall();
  bool has_news = false;
  bool has_moved_data = false;
  for (double start = now(); !loss_;) {
    const auto transferring = std::ranges::find_if(
        runs, [](const auto& run) { return !run->is_finished() && run->call().is_transferring(); });
    const MpiTransport::Progress progress = context_.transport().poll();
    bool has_advanced = progress.any;
    for (const std::shared_ptr<Execution>& run : runs) has_advanced = run->advance(start) || has_advanced;
    if (context_.ranks() > 1) {
      const double end = now();
      // MPI moves a large message in several polls, and reports only the last. An empty poll is much shorter.
      constexpr double empty_poll_seconds = 10e-6;
      if (transferring != runs.end() &&
          (end - start > empty_poll_seconds || progress.bytes_transferred > 0)) {
        (*transferring)->record_transfer(progress.bytes_transferred, end - start);
        has_moved_data = true;
      }
      detect_failure(start = end);
    }
    if (!has_advanced) break;
    has_news = true;
    std::ranges::for_each(runs, &Execution::wake_workers);
  }
  return has_news || has_moved_data;
}

void ProgressLoop::detect_failure(double time) {
  std::optional<scheduler::Suspicion> suspicion;
  for (const std::shared_ptr<Execution>& run : in_flight_) {
    if (!run->is_finished() && !suspicion) suspicion = run->call().detect_failure(time);
  }
  const MpiTransport& transport = context_.transport();
  if (!suspicion && transport.notices().empty() && transport.failed_ranks().empty()) return;

  Executions unfinished;
  std::ranges::remove_copy_if(in_flight_, std::back_inserter(unfinished), &Execution::is_finished);
  loss_ = agree_on_loss(context_, unfinished, suspicion);
  context_.communicator().give_up(loss_->error);
  context_.trace().add_instant("fault", loss_->error.what(), Trace::calls_row, transport.calls());
  for (const std::shared_ptr<Execution>& run : unfinished) run->fail(loss_->error);
}

void ProgressLoop::set_away(bool is_away) {
  if (context_.ranks() == 1 || progress_thread_.joinable()) return;
  for (const std::shared_ptr<Execution>& run : in_flight_) {
    if (!run->is_finished()) run->call().set_away(is_away, now());
  }
}

void ProgressLoop::run_aside(const std::function<void()>& work) {
  stand_in_.run(work, context_.settings().timeouts.silence / 8, [this] {
    context_.injector().obey_stall();
    context_.transport().poll();
    // What it finds can be acted on only after the task, and is found again then.
    for (const std::shared_ptr<Execution>& run : in_flight_) {
      if (!run->is_finished()) std::ignore = run->call().detect_failure(now());
    }
  });
}

/// It moves messages and runs no task, so that the host keeps its core.
void ProgressLoop::progress_in_background() {
  Backoff backoff{true, 0};
  while (!is_stopping_) {
    const std::uint32_t epoch = has_work_.epoch();
    bool is_needed = true;
    if (const std::unique_lock lock{mutex_, std::try_to_lock}; lock) {
      is_needed = !std::ranges::all_of(in_flight_, &Execution::is_finished);
      if (is_needed && communicate(in_flight_)) backoff.reset();
    }
    if (!is_stopping_) has_work_.sleep(epoch, is_needed ? std::max(backoff.spin(), 50e-6) : -1);
    if (!is_needed) backoff.reset();
  }
}

}  // namespace poolfft::runtime
