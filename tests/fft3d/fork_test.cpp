// A child of fork has the parent's plans, and none of its threads.
#include <sys/wait.h>

#include "meeting.hpp"
#include "separable.hpp"
#include "silent_process.hpp"

namespace poolfft {
namespace {

constexpr Index3 shape{64, 64, 64};

/// The child leaves through `exit`, with its handlers and static destructors.
bool succeeds_in_child(const std::function<bool()>& action) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
#ifdef POOLFFT_SANITIZED
    // What the parent's threads held would count as leaked.
    std::_Exit(action() ? 0 : 1);
#else
    std::exit(action() ? 0 : 1);
#endif
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST(Fork, AChildCallsDestroysOrIgnoresThePlansOfItsParent) {
  for (const char* policy : {"z-first", "static", "lws"}) {
    SCOPED_TRACE(policy);
    expect_silent_success([&] {
      static std::optional<TestJob> job{RuntimeOptions{.workers = 2, .policy = policy}};
      static std::optional<Plan<Complex>> plan{std::in_place, job->runtime, shape};
      const auto transforms = [] {
        return static_cast<bool>(SeparableField{shape}.is_transformed(*job, *plan, Arrays::host));
      };
      const auto starts_anew = [&] {
        plan.reset();
        job.emplace(RuntimeOptions{.workers = 3, .policy = policy});
        plan.emplace(job->runtime, shape);
        return transforms();
      };
      return transforms() && succeeds_in_child(transforms) && succeeds_in_child([] { return true; }) &&
             succeeds_in_child([&] { return starts_anew() && succeeds_in_child(starts_anew); }) &&
             transforms();
    });
  }
}

TEST(Fork, AChildHasWorkersWhereItsParentHadNone) {
  expect_silent_success([] {
    const Runtime alone{{.workers = 1}};
    return succeeds_in_child([] { return works_all_at_once(Runtime{{.workers = 3}}); });
  });
}

TEST(Fork, OnlyTheParentFinishesAGraphInFlight) {
  expect_silent_success([] {
    const Runtime runtime{{.workers = 2}};
    std::atomic<int> entered{0};
    std::atomic<bool> is_released{false};
    TileLoop loop{runtime, [&] {
                    ++entered;
                    eventually([&] { return is_released.load(); });
                  }};
    Future future = runtime.submit(loop.graph);
    // It holds the runtime's lock.
    std::jthread waiter{[&] { future.wait(); }};
    const bool is_refused = eventually([&] { return entered == 2; }) && succeeds_in_child([&] {
                              return static_cast<bool>(refuses(
                                  ErrorKind::failure, [&] { future.wait(); }, "forked"));
                            });
    is_released = true;
    waiter.join();
    return is_refused && entered == 256;
  });
}

}  // namespace
}  // namespace poolfft
