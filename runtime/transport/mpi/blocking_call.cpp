#include "runtime/transport/mpi/blocking_call.hpp"

#include <dlfcn.h>
#include <ucontext.h>

#include <cstdio>
#include <future>
#include <memory>
#include <tuple>

#include "runtime/platform/waiting.hpp"

namespace poolfft::runtime {
namespace {

class Watchdog {
 public:
  explicit Watchdog(double seconds) {
    if (seconds == 0) return;
    thread_ = std::async(std::launch::async, [seconds, done = done_.get_future()] {
      for (AttendedTime waited; waited() < seconds;) {
        if (done.wait_for(std::chrono::milliseconds{20}) == std::future_status::ready) return;
      }
      std::fputs(
          "poolfft: ending this rank, because another was lost while MPI made a communicator for the "
          "survivors of a first loss\n",
          stderr);
      std::_Exit(1);
    });
  }
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() { done_.set_value(); }

 private:
  std::promise<void> done_;
  std::future<void> thread_;
};

/// A call on a stack of its own, which MPI's pending requests may point to for as long as they like.
class Coroutine {
 public:
  explicit Coroutine(std::function<void()> call) : call_(std::move(call)) {
    getcontext(&own_);
    own_.uc_stack = {stack_.get(), 0, stack_bytes};
    own_.uc_link = &caller_;
    makecontext(
        &own_,
        [] {
          Coroutine& self = *running;
          self.call_();
          self.has_returned_ = true;
        },
        0);
  }

  /// True once the call has returned.
  bool resume() {
    constexpr double seconds_for_a_turn = 10e-3;
    turn_ends_at_ = now() + seconds_for_a_turn;
    running = this;
    swapcontext(&caller_, &own_);
    running = nullptr;
    return has_returned_;
  }

  /// For Open MPI's progress loop.
  static int suspend_if_due() {
    if (running != nullptr && now() > running->turn_ends_at_) swapcontext(&running->own_, &running->caller_);
    return 0;
  }

 private:
  static constexpr std::size_t stack_bytes = 8U << 20U;
  static inline thread_local Coroutine* running = nullptr;

  std::function<void()> call_;
  std::unique_ptr<std::byte[]> stack_ = std::make_unique_for_overwrite<std::byte[]>(stack_bytes);
  ucontext_t caller_{};
  ucontext_t own_{};
  double turn_ends_at_ = 0;
  bool has_returned_ = false;
};

}  // namespace

bool run_blocking_call(std::function<void()> call, const std::function<bool()>& goes_on, double seconds) {
  if (!goes_on()) return false;
  const Watchdog watchdog{seconds};
  using Hook = int (*)(int (*)());
  const auto add = reinterpret_cast<Hook>(dlsym(RTLD_DEFAULT, "opal_progress_register"));
  const auto remove = reinterpret_cast<Hook>(dlsym(RTLD_DEFAULT, "opal_progress_unregister"));
  // With threads, a suspended wait would keep the right to make progress from all later ones.
  const auto* const uses_threads = static_cast<const bool*>(dlsym(RTLD_DEFAULT, "opal_uses_threads"));
  if (add == nullptr || remove == nullptr || uses_threads == nullptr || *uses_threads) {
    call();
    return true;
  }
  auto coroutine = std::make_unique<Coroutine>(std::move(call));
  add(Coroutine::suspend_if_due);
  bool has_returned = coroutine->resume();
  while (!has_returned && goes_on()) has_returned = coroutine->resume();
  remove(Coroutine::suspend_if_due);
  if (!has_returned) std::ignore = coroutine.release();
  return has_returned;
}

}  // namespace poolfft::runtime
