// A run as its workers see it: claiming tasks, counting them, and what follows when one fails.
#include <cerrno>
#include <system_error>

#include "runtime/driver.hpp"
#include "runtime/run.hpp"
#include "runtime/waiting.hpp"

namespace poolfft::runtime {
namespace {

std::string text_of(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "something that is not a std::exception";
  }
}

}  // namespace

std::optional<scheduler::Claim> Run::claim(int worker) {
  return is_stopped_ ? std::nullopt : bound_.dispatcher->claim(worker);
}

/// Whether a task on the calling thread could outlast other ranks' patience.
bool Run::may_be_long(int stage) const {
  constexpr double unthinkable_slowdown = 1e4;
  const double patience = engine_.settings().patience.silence;
  if (engine_.ranks() == 1 || patience == 0) return false;
  const double longest = variant_->longest_seconds[stage];
  return longest == 0 || longest * unthinkable_slowdown > patience ||
         variant_->graph.stages[stage].calls_function();
}

bool Run::execute(int worker, const scheduler::Claim& claim) noexcept {
  const int stage = claim.run.stage;
  Executor::Outcome outcome;
  const auto work = [&] {
    outcome = program_.executor_->run(bound_, program_.tools_[worker], worker, claim);
  };
  const double start = now();
  worker == 0 && may_be_long(stage) ? engine_.driver().run_aside(std::ref(work)) : work();
  const double end = now();
  if (outcome.is_skipped) return bound_.dispatcher->finish(worker, claim, 0);

  Tally::Worker& tally = program_.tally_.worker(worker);
  const std::size_t column = variant_->columns.of_stage[stage];
  tally.finished_at = end;
  tally.busy_seconds += end - start;
  tally.bytes_copied += outcome.bytes_copied;
  if (retries(worker, claim, outcome)) {
    tally.retried += claim.run.count;
    engine_.trace().add_instant("retry", variant_->columns.names[column], worker, number());
    return true;
  }
  // A spoiled task still counts as landed, so that the call ends in the usual way on all ranks.
  if (outcome.error != 0 || outcome.exception) report_failure(outcome);

  const bool has_moved = claim.run.home != engine_.rank();
  tally.columns[column].tasks += claim.run.count;
  tally.columns[column].moved += has_moved ? claim.run.count : 0;
  tally.columns[column].seconds += end - start;
  // Fading, so that one preemption does not count for ever.
  if (worker == 0)
    variant_->longest_seconds[stage] = std::max(end - start, 0.9 * variant_->longest_seconds[stage]);
  if (Trace& trace = engine_.trace(); trace.is_on()) {
    trace.add_task(variant_->columns.names[column], worker, start, end, number(), claim.run.home,
                   bound_.pool().region(claim.run));
    if (has_moved) trace.add_instant("move", variant_->columns.names[column], worker, number());
  }
  return bound_.dispatcher->finish(worker, claim, end - start - outcome.preparation_seconds);
}

bool Run::retries(int worker, const scheduler::Claim& claim, const Executor::Outcome& outcome) {
  scheduler::Roster& roster = engine_.roster();
  if (outcome.error == ENOMEM && roster.is_device(worker)) {
    bound_.dispatcher->set_form(worker, claim.run.stage, false);
  } else {
    // A neighbour's death is not this worker's fault.
    roster.record(worker, outcome.error != 0 && outcome.error != ESRCH);
  }
  if (outcome.loses_worker) roster.retire(worker);
  if (outcome.error == 0 || outcome.has_committed || claim.is_last_attempt()) return false;
  bound_.dispatcher->retry(worker, claim);
  return true;
}

void Run::report_failure(const Executor::Outcome& outcome) {
  const std::string where = " on rank " + std::to_string(engine_.rank());
  if (outcome.exception && !has_function_failure_.exchange(true)) function_failure_ = outcome.exception;
  bound_.pool().report_failure(outcome.exception
                                   ? "a function threw" + where + ": " + text_of(outcome.exception)
                                   : "a task failed" + where + ", and the output is undefined: " +
                                         std::generic_category().message(outcome.error));
}

}  // namespace poolfft::runtime
