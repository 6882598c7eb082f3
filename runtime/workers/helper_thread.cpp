#include "runtime/workers/helper_thread.hpp"

namespace poolfft::runtime {

HelperThread::HelperThread(const CpuSet& cpus) : thread_(start_thread([this, cpus] { serve(cpus); })) {}

HelperThread::~HelperThread() {
  is_stopping_ = true;
  events_.notify_all();
  thread_.join();
}

void HelperThread::attach(Lease& lease) {
  const std::lock_guard lock{mutex_};
  lease.helper_ = &events_;
  leases_.push_back(&lease);
}

void HelperThread::detach(Lease& lease) {
  if (const std::lock_guard lock{mutex_}; std::erase(leases_, &lease) == 0) return;
  for (Backoff backoff{true}; working_for_ == &lease;) backoff.wait();
}

void HelperThread::serve(const CpuSet& cpus) {
  cpus.bind_this_thread();
  Backoff backoff{true, 0};
  for (std::uint32_t epoch = events_.epoch(); !is_stopping_; epoch = events_.epoch()) {
    std::optional<Lease::Work> work;
    bool must_poll = false;
    {
      const std::lock_guard lock{mutex_};
      for (auto lease = leases_.begin(); lease != leases_.end() && !work; ++lease) {
        must_poll = must_poll || (*lease)->is_caller_replaced_;
        work = (*lease)->acquire_for_helper();
        if (work) working_for_ = *lease;
      }
    }
    if (work) {
      working_for_.load()->help(*work);
      working_for_ = nullptr;
      wakeups.callers.notify_all();
      backoff.reset();
    } else {
      // Other processes can make tasks ready without telling.
      events_.wait(epoch, must_poll ? backoff.spin() : -1);
    }
  }
}

}  // namespace poolfft::runtime
