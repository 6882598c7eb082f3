#include "runtime/platform/waiting.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <thread>

namespace poolfft::runtime {
namespace {

void relax_core() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

void EventCount::notify_all() {
  epoch_.fetch_add(1);
  if (sleepers_.load() > 0) syscall(SYS_futex, &epoch_, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

// A futex, because std::atomic::wait has no time limit.
void EventCount::wait(std::uint32_t epoch_seen, double seconds) {
  const auto nanoseconds = static_cast<long>(seconds * 1e9);
  const timespec limit{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  sleepers_.fetch_add(1);
  syscall(SYS_futex, &epoch_, FUTEX_WAIT_PRIVATE, epoch_seen, seconds < 0 ? nullptr : &limit, nullptr, 0);
  sleepers_.fetch_sub(1);
}

double Backoff::spin() {
  const double time = now();
  if (idle_since_ == 0) idle_since_ = time;
  const double idle = time - idle_since_;
  // Sleeping for a share of the wait so far bounds what it can add to it.
  if (idle >= spin_seconds_) return std::clamp(idle / 16, 20e-6, 2e-3);
  if (crowded_) {
    sched_yield();
  } else {
    for (int pause = 0; pause < 8; ++pause) relax_core();
  }
  return 0;
}

void Backoff::wait() {
  if (const double seconds = spin(); seconds > 0)
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

}  // namespace poolfft::runtime
