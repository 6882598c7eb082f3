// An execution as its workers see it: claiming tasks, counting them, and what follows when one fails.
#include <cerrno>
#include <system_error>

#include "runtime/execution/execution.hpp"
#include "runtime/platform/waiting.hpp"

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

std::optional<scheduler::Claim> Execution::claim(int worker) {
  if (device_ != nullptr && started_.has_enough() && bound_.dispatcher->copies().is_empty())
    return std::nullopt;
  if (is_stopped_) return std::nullopt;
  if (staging_ && !staging_->is_empty()) help_to_stage(worker);
  const std::optional<scheduler::Claim> claim = bound_.dispatcher->claim(worker);
  if (claim || !count_leaving(worker, false)) return claim;
  wake_workers();
  return bound_.dispatcher->claim(worker);
}

/// It comes before tasks, since a device waits for it.
void Execution::help_to_stage(int worker) {
  if (resources_.worker_set().is_device(worker)) return;
  Counters::Worker& counters = compiled_.counters_.worker(worker);
  const double start = now();
  counters.bytes_packed += staging_->help();
  counters.packing_seconds += now() - start;
}

bool Execution::count_leaving(int worker, bool is_followed) {
  const int device = worker - resources_.worker_set().cores();
  if (device < 0 || !leaving_[device]) return false;
  auto [claim, start, end, outcome] = *std::exchange(leaving_[device], std::nullopt);
  outcome.error = outcome.completion->wait();
  if (outcome.error != 0) outcome.cause = codelets::take_device_error();
  const bool has_released = count_task(worker, claim, outcome, start, is_followed ? end : now());
  wakeups.callers.notify_all();
  return has_released;
}

StageKind& Execution::kind_of(const scheduler::Claim& claim) const {
  return claim.copy != nullptr ? compiled_.copy_kind_ : *variant_->kinds[claim.run.stage];
}

double Execution::cost_of(const scheduler::Claim& claim) const {
  if (claim.copy != nullptr) return static_cast<double>(claim.copy->box.size());
  return variant_->graph.stages[claim.run.stage].cost(bound_.pool().region(claim.run));
}

bool Execution::may_be_long(const scheduler::Claim& claim) const {
  const int stage = claim.run.stage;
  constexpr double unthinkable_slowdown = 1e4;
  const double timeout = resources_.settings().timeouts.silence;
  if (resources_.ranks() == 1 || timeout == 0 || claim.copy != nullptr) return false;
  const double longest = variant_->longest_seconds[stage];
  return longest == 0 || longest * unthinkable_slowdown > timeout ||
         variant_->graph.stages[stage].calls_function();
}

bool Execution::count_copy(int worker, const scheduler::Claim& claim, double seconds) {
  Counters::Worker& counters = compiled_.counters_.worker(worker);
  counters.bytes_packed += claim.copy->bytes(bound_.graph());
  counters.packing_seconds += seconds;
  return bound_.dispatcher->finish(worker, claim, seconds);
}

bool Execution::execute(int worker, const scheduler::Claim& claim) noexcept {
  if (device_ != nullptr) {
    start_on_device(claim);
    return false;
  }
  const int device = worker - resources_.worker_set().cores();
  // Other workers may be waiting for the end of a stage.
  if (device >= 0 && leaving_[device] && leaving_[device]->claim.run.stage != claim.run.stage &&
      count_leaving(worker, false))
    wake_workers();
  const double start = now();
  if (claim.copy != nullptr) {
    if (const int error = bound_.pool().has_failed() ? 0 : bound_.run(*claim.copy)) report_failure({error});
    return count_copy(worker, claim, now() - start);
  }
  Executor::Outcome outcome = compiled_.executor_->run(bound_, compiled_.tools_[worker], worker, claim);
  const double end = now();
  const bool has_released = device >= 0 && count_leaving(worker, true);
  if (!outcome.completion) return count_task(worker, claim, outcome, start, end) || has_released;
  leaving_[device] = {claim, start, end, std::move(outcome)};
  return has_released;
}

bool Execution::count_task(int worker, const scheduler::Claim& claim, const Executor::Outcome& outcome,
                           double start, double end) {
  const int stage = claim.run.stage;
  if (outcome.is_skipped) return bound_.dispatcher->finish(worker, claim, 0);

  Counters::Worker& counters = compiled_.counters_.worker(worker);
  const std::size_t column = variant_->columns.of_stage[stage];
  counters.finished_at = end;
  counters.busy_seconds += end - start;
  counters.bytes_copied += outcome.bytes_copied;
  if (retries(worker, claim, outcome)) {
    counters.retried += claim.run.count;
    resources_.trace().add_instant("retry", variant_->columns.names[column], worker, number());
    return true;
  }
  // A spoiled task still counts as landed, so that the call ends in the usual way on all ranks.
  if (outcome.error != 0 || outcome.exception) report_failure(outcome);

  const bool has_moved = claim.run.home != resources_.rank();
  counters.columns[column].tasks += claim.run.count;
  counters.columns[column].moved += has_moved ? claim.run.count : 0;
  counters.columns[column].seconds += end - start;
  // Fading, so that one preemption does not count for ever.
  if (worker == 0)
    variant_->longest_seconds[stage] = std::max(end - start, 0.9 * variant_->longest_seconds[stage]);
  if (Trace& trace = resources_.trace(); trace.is_on()) {
    trace.add_task(variant_->columns.names[column], worker, start, end, number(), claim.run.home,
                   bound_.pool().region(claim.run));
    if (has_moved) trace.add_instant("move", variant_->columns.names[column], worker, number());
  }
  return bound_.dispatcher->finish(worker, claim, end - start - outcome.preparation_seconds);
}

bool Execution::retries(int worker, const scheduler::Claim& claim, const Executor::Outcome& outcome) {
  scheduler::WorkerSet& worker_set = resources_.worker_set();
  if (outcome.error == ENOMEM && worker_set.is_device(worker)) {
    bound_.dispatcher->set_form(worker, claim.run.stage, false);
  } else {
    // A neighbour's death is not this worker's fault.
    worker_set.record(worker, outcome.error != 0 && outcome.error != ESRCH);
  }
  if (outcome.loses_worker) worker_set.retire(worker);
  if (outcome.error == 0 || outcome.has_committed || claim.is_last_attempt()) return false;
  bound_.dispatcher->retry(worker, claim);
  return true;
}

void Execution::report_failure(const Executor::Outcome& outcome) {
  const std::string where = " on rank " + std::to_string(resources_.rank());
  if (outcome.exception && !has_function_failure_.exchange(true)) function_failure_ = outcome.exception;
  bound_.pool().report_failure(
      outcome.exception
          ? "a function threw" + where + ": " + text_of(outcome.exception)
          : "a task failed" + where + ", and the output is undefined: " +
                (outcome.cause.empty() ? std::generic_category().message(outcome.error) : outcome.cause));
}

}  // namespace poolfft::runtime
