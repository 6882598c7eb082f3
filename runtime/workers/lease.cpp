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
  while (next && next->run.stage == claim.run.stage) {
    if (source_.execute(worker, *next)) wake_workers();
    next = now() < deadline ? source_.claim(worker) : std::nullopt;
  }
  if (modes_differ) own_mode.apply_to_this_thread();
  return next;
}

bool Lease::run_one() {
  FirstWorker idle = FirstWorker::idle;
  if (delegate_ || !first_worker_.compare_exchange_strong(idle, FirstWorker::busy)) return false;
  std::optional<scheduler::Claim> claim = source_.claim(0);
  const bool has_found_task = claim.has_value();
  const double deadline = claim ? deadline_for(0) : 0;
  while (claim && (threads_ == 0 || !source_.may_be_long(*claim))) claim = work(0, *claim, deadline);
  if (claim) handed_over_ = *claim;
  first_worker_.store(claim ? FirstWorker::handed_over : FirstWorker::idle, std::memory_order_release);
  if (claim) wakeups.first_thread.notify_all();
  return has_found_task;
}

std::optional<scheduler::Claim> Lease::acquire(int worker) {
  if (worker > 0) return source_.claim(worker);
  FirstWorker state = FirstWorker::handed_over;
  if (first_worker_.compare_exchange_strong(state, FirstWorker::busy_for_caller)) return handed_over_;
  if (!is_caller_replaced_ || state != FirstWorker::idle ||
      !first_worker_.compare_exchange_strong(state, FirstWorker::busy))
    return std::nullopt;
  const std::optional<scheduler::Claim> claim = source_.claim(0);
  if (!claim) first_worker_ = FirstWorker::idle;
  return claim;
}

void Lease::release(int worker) {
  if (worker == 0) first_worker_ = FirstWorker::idle;
}

bool Lease::needs_first_thread() const { return delegate_ || is_caller_replaced_ || workers_ > threads_; }

void Lease::wake_workers() const {
  if (threads_ == 0) return;
  if (workers_ > 1) wakeups.other_threads.notify_all();
  if (needs_first_thread()) wakeups.first_thread.notify_all();
}

}  // namespace poolfft::runtime
