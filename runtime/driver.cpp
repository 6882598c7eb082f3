#include "runtime/driver.hpp"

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

Driver::~Driver() {
  is_stopping_ = true;
  has_work_.ring();
  if (progress_thread_.joinable()) progress_thread_.join();
}

std::unique_lock<std::recursive_mutex> Driver::take_turn() {
  return engine_.ranks() > 1 ? std::unique_lock{turn_} : std::unique_lock<std::recursive_mutex>{};
}

void Driver::make_way_for(const Program& program, const Request& request) {
  if (!has_submitted_) return;
  const std::lock_guard turn{turn_};
  std::erase_if(in_flight_, std::mem_fn(&Run::is_finished));
  for (const std::shared_ptr<Run>& run : Runs{in_flight_}) {
    if (&run->program() == &program || conflict(run->request(), request) ||
        in_flight_.size() >= most_in_flight)
      drive(in_flight_, *run);
  }
  const auto earlier =
      std::ranges::find(unrecorded_, &program, [](const auto& run) { return &run->program(); });
  if (earlier != unrecorded_.end()) record_up_to(*std::shared_ptr{*earlier});
}

std::shared_ptr<Run> Driver::join(Program& program, Request request, bool outlasts_call) {
  engine_.communicator().check_usable();
  make_way_for(program, request);
  engine_.communicator().check_usable();
  if (engine_.ranks() > 1 && !request.objection) request.objection = std::exchange(untold_, std::nullopt);
  auto run = std::make_shared<Run>(program, std::move(request), outlasts_call);
  if (engine_.ranks() == 1 && !outlasts_call) return run;
  in_flight_.push_back(run);
  if (engine_.records_statistics()) unrecorded_.push_back(run);
  return run;
}

void Driver::run(Program& program, Request request) {
  const std::shared_ptr<Run> run = join(program, std::move(request), false);
  if (engine_.ranks() > 1) return wait(*run);
  // In one process, threads run their own plans side by side.
  Runs own{run};
  drive(own, *run);
  if (!run->error() && engine_.records_statistics()) engine_.record(program.statistics());
  after_call(*run);
}

std::shared_ptr<Run> Driver::submit(Program& program, Request request) {
  const std::lock_guard turn{turn_};
  std::shared_ptr<Run> run = join(program, std::move(request), true);
  if (!has_submitted_.exchange(true) && engine_.communicator().allows_threads())
    progress_thread_ = std::thread{&Driver::progress_in_background, this};
  // Workers can start only once all ranks have joined, which in a balanced job is soon.
  Backoff backoff{engine_.is_crowded(), spin_seconds};
  for (const double deadline = now() + spin_seconds / 2;
       communicate(in_flight_), !run->has_joined() && now() < deadline;)
    backoff.wait();
  set_away(true);
  has_work_.ring();
  return run;
}

void Driver::wait(Run& run) {
  const std::lock_guard turn{turn_};
  if (!run.is_finished()) engine_.communicator().check_usable();
  drive(in_flight_, run);
  record_up_to(run);
  after_call(run);
}

bool Driver::test(Run& run) {
  const std::unique_lock turn{turn_, std::try_to_lock};
  if (!turn) return false;
  if (!run.is_finished()) {
    engine_.communicator().check_usable();
    if (step(in_flight_)) communicate(in_flight_);
  }
  if (run.is_finished()) wait(run);
  return run.is_finished();
}

void Driver::forget_finished() {
  if (const std::unique_lock turn{turn_, std::try_to_lock}; turn)
    std::erase_if(in_flight_, std::mem_fn(&Run::is_finished));
}

void Driver::keep_moving() {
  // A rank that waits for a graph may need this one's tasks before it can come to the collective.
  if (!loss_) step(in_flight_);
  if (loss_) throw Error{loss_->error};
}

void Driver::after_call(const Run& run) {
  try {
    run.error() ? engine_.trace().flush_quietly() : engine_.trace().flush_if_due();
  } catch (const Error& error) {
    if (engine_.ranks() == 1) throw;
    untold_ = error;
  }
  if (run.error()) std::rethrow_exception(run.error());
}

void Driver::record_up_to(const Run& run) {
  while (!unrecorded_.empty() && unrecorded_.front()->number() <= run.number()) {
    const std::shared_ptr<Run> oldest = unrecorded_.front();
    unrecorded_.pop_front();
    drive(in_flight_, *oldest);
    if (!oldest->error() && !loss_)
      engine_.record_after_call(oldest->program(), oldest->request().owner == nullptr);
  }
}

void Driver::drive(Runs& runs, const Run& awaited) {
  const bool is_common = &runs == &in_flight_;
  if (is_common) set_away(false);
  // Left free, the caller could stay on the core of a pinned worker for milliseconds. Pinning it takes
  // microseconds, so that waits until it has strayed.
  std::optional<ScopedAffinity> affinity;
  const cpu_set_t& own_cpus = engine_.workers().binding().allowed[0];
  Backoff backoff{engine_.is_crowded(), spin_seconds};
  communicate(runs);
  while (!awaited.is_finished()) {
    if (!affinity && awaited.is_shared() && !CPU_ISSET(sched_getcpu(), &own_cpus)) affinity.emplace(own_cpus);
    step(runs) ? backoff.reset() : backoff.wait();
  }
  std::erase_if(runs, std::mem_fn(&Run::is_finished));
  if (is_common) set_away(true);
}

bool Driver::step(Runs& runs) {
  const bool has_run_task = std::ranges::any_of(runs, &Run::run_one);
  const bool has_news = communicate(runs);
  for (const std::shared_ptr<Run>& run : runs) {
    if (run->request().progress != nullptr) run->report_progress(now());
  }
  return has_run_task || has_news;
}

/// Goes on for as long as things happen: peers wait for each answer, and a task can wait for none. Other
/// ranks depend on this one from here on, so that leaving by an exception would let them write to freed
/// arrays.
bool Driver::communicate(Runs& runs) noexcept {
  engine_.injector().obey_stall();
  bool has_news = false;
  bool has_moved_data = false;
  for (double start = now(); !loss_;) {
    const auto transferring = std::ranges::find_if(
        runs, [](const auto& run) { return !run->is_finished() && run->call().is_transferring(); });
    const Mailbox::Progress progress = engine_.mailbox().poll();
    bool has_advanced = progress.any;
    for (const std::shared_ptr<Run>& run : runs) has_advanced = run->advance(start) || has_advanced;
    if (engine_.ranks() > 1) {
      const double end = now();
      // MPI moves a large message in several polls, and reports only the last. An empty poll is much shorter.
      constexpr double empty_poll_seconds = 10e-6;
      if (transferring != runs.end() &&
          (end - start > empty_poll_seconds || progress.bytes_transferred > 0)) {
        (*transferring)->record_transfer(progress.bytes_transferred, end - start);
        has_moved_data = true;
      }
      keep_watch(start = end);
    }
    if (!has_advanced) break;
    has_news = true;
    std::ranges::for_each(runs, &Run::wake_workers);
  }
  return has_news || has_moved_data;
}

void Driver::keep_watch(double time) {
  std::optional<scheduler::Suspicion> suspicion;
  for (const std::shared_ptr<Run>& run : in_flight_) {
    if (!run->is_finished() && !suspicion) suspicion = run->call().keep_watch(time);
  }
  const Mailbox& mailbox = engine_.mailbox();
  if (!suspicion && mailbox.notices().empty() && mailbox.failed_ranks().empty()) return;

  Runs unfinished;
  std::ranges::remove_copy_if(in_flight_, std::back_inserter(unfinished), &Run::is_finished);
  loss_ = part(engine_, unfinished, suspicion);
  engine_.communicator().give_up(loss_->error);
  engine_.trace().add_instant("fault", loss_->error.what(), Trace::calls_row, mailbox.calls());
  for (const std::shared_ptr<Run>& run : unfinished) run->fail(loss_->error);
}

void Driver::set_away(bool is_away) {
  if (engine_.ranks() == 1 || progress_thread_.joinable()) return;
  for (const std::shared_ptr<Run>& run : in_flight_) {
    if (!run->is_finished()) run->call().set_away(is_away, now());
  }
}

void Driver::run_aside(const std::function<void()>& work) {
  stand_in_.run(work, engine_.settings().patience.silence / 8, [this] {
    engine_.injector().obey_stall();
    engine_.mailbox().poll();
    // What it finds can be acted on only after the task, and is found again then.
    for (const std::shared_ptr<Run>& run : in_flight_) {
      if (!run->is_finished()) std::ignore = run->call().keep_watch(now());
    }
  });
}

/// It moves messages and runs no task, so that the host keeps its core.
void Driver::progress_in_background() {
  Backoff backoff{true, 0};
  while (!is_stopping_) {
    const std::uint32_t rings = has_work_.rings();
    bool is_needed = true;
    if (const std::unique_lock turn{turn_, std::try_to_lock}; turn) {
      is_needed = !std::ranges::all_of(in_flight_, &Run::is_finished);
      if (is_needed && communicate(in_flight_)) backoff.reset();
    }
    if (!is_stopping_) has_work_.sleep(rings, is_needed ? std::max(backoff.spin(), 50e-6) : -1);
    if (!is_needed) backoff.reset();
  }
}

}  // namespace poolfft::runtime
