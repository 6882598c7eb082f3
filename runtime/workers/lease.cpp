#include "runtime/workers/lease.hpp"

namespace poolfft::runtime {

/// A round through StarPU or MPI costs a tenth of a small task, so a worker runs several in a row. Worker 0
/// has messages to see to meanwhile, and the others the host's tasks.
double Lease::deadline_for(int worker) { return now() + (worker == 0 ? 50e-6 : 2e-3); }

std::optional<scheduler::Claim> Lease::work(int worker, scheduler::Claim claim, double deadline) {
  const FloatingPointMode own_mode;
  const bool modes_differ = mode_ != own_mode;
  if (modes_differ) mode_.apply_to_this_thread();
  std::optional next = claim;
  while (next && next->run.stage == claim.run.stage && (next->copy == nullptr) == (claim.copy == nullptr)) {
    if (source_.execute(worker, *next)) wake_workers();
    next = deadline > 0 && now() < deadline ? source_.claim(worker) : std::nullopt;
  }
  if (modes_differ) own_mode.apply_to_this_thread();
  return next;
}

std::optional<Lease::Work> Lease::acquire(int worker) {
  if (workers_[worker].is_busy.exchange(true)) return std::nullopt;
  if (const std::optional<scheduler::Claim> claim = source_.claim(worker)) return Work{worker, *claim};
  release(worker);
  return std::nullopt;
}

/// A thread of StarPU's may be busy with the host's tasks, or paused, and a policy may keep tasks for its
/// worker.
std::optional<Lease::Work> Lease::acquire_for_absent_thread() {
  constexpr double longest_absence = 50e-3;
  const double time = now();
  for (int worker = 1; worker < workers() && time > started_at_ + longest_absence; ++worker) {
    if (time < workers_[worker].seen_at + longest_absence) continue;
    if (const std::optional<Work> found = acquire(worker)) return found;
  }
  return std::nullopt;
}

std::optional<Lease::Work> Lease::acquire_for_helper() {
  if (is_handed_over_.exchange(false)) return handed_over_;
  return is_caller_replaced_ && !delegate_ ? acquire(0) : std::nullopt;
}

void Lease::help(const Work& first) {
  // Each change of threads on the caller's core costs as much as a small task.
  const double deadline = source_.has_messages() ? now() + 200e-6 : deadline_for(1);
  for (std::optional claim = first.claim; claim;) claim = work(first.worker, *claim, deadline);
  release(first.worker);
  if (first.is_awaited) awaits_helper_ = false;
}

bool Lease::run_one() {
  if (delegate_) return false;
  std::optional<Work> first = acquire(0);
  if (!first && threads_ > 0) first = acquire_for_absent_thread();
  if (!first) return false;
  // A caller that is alone in its process has little to do between tasks, and a tiny call feels the clock.
  const double deadline = threads_ == 0 && helper_ == nullptr ? 0 : deadline_for(0);
  std::optional claim = first->claim;
  while (claim && (helper_ == nullptr || !source_.may_be_long(*claim)))
    claim = work(first->worker, *claim, deadline);
  if (claim) {
    handed_over_ = {first->worker, *claim, true};
    awaits_helper_ = true;
    is_handed_over_ = true;
    helper_->notify_all();
  } else {
    release(first->worker);
  }
  return true;
}

void Lease::wake_workers() const {
  if (helper_ != nullptr && is_caller_replaced_) helper_->notify_all();
  if (threads_ == 0) return;
  wakeups.other_threads.notify_all();
  if (needs_first_thread()) wakeups.first_thread.notify_all();
}

}  // namespace poolfft::runtime
