// The library leaves the host's process as it found it.
#include <fftw3.h>
#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <set>
#include <sstream>
#include <thread>

#include "meeting.hpp"
#include "separable.hpp"
#include "silent_process.hpp"
#include "support/scoped_variable.hpp"

namespace poolfft {
namespace {

std::vector<int> allowed_cpus() {
  cpu_set_t set;
  sched_getaffinity(0, sizeof set, &set);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
  }
  return cpus;
}

void pin_this_thread(int cpu) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  sched_setaffinity(0, sizeof set, &set);
}

// Whether `observe` gives one answer before, during and after the life of a runtime.
template <class Observe>
bool stays_unchanged(Observe observe) {
  const auto before = observe();
  {
    const TestJob job{{.workers = 2}};
    if (observe() != before || !is_right(job, busy_trial) || observe() != before) return false;
  }
  return observe() == before;
}

TEST(Guest, KeepsTheCallersAffinity) {
  expect_silent_success([] { return stays_unchanged(allowed_cpus); });
}

TEST(Guest, KeepsTheAffinityOfAPinnedCaller) {
  expect_silent_success([] {
    pin_this_thread(allowed_cpus().back());
    return stays_unchanged(allowed_cpus);
  });
}

TEST(Guest, ACallerOnAnotherWorkersCoreMovesToItsOwnForTheCall) {
  if (std::ssize(allowed_cpus()) > Runtime{}.info().worker_limit)
    GTEST_SKIP() << "workers are not pinned where cores may be left over";
  expect_silent_success([] {
    const Runtime runtime;
    const std::vector<int> cpus = runtime.info().worker_cpus;
    const Plan<double> plan{runtime, {64, 64, 64}};
    auto field = plan.make_input();
    auto spectrum = plan.make_output();
    pin_this_thread(cpus.back());
    bool has_moved = false;
    const auto look = [&](double /*share*/) {
      has_moved = std::ranges::count(allowed_cpus(), cpus.front()) == 1;
    };
    // The other worker may take the core, and finish a call before the caller has looked.
    for (int call = 0; call < 1000 && !has_moved; ++call) plan.forward(field, spectrum, {.progress = look});
    return has_moved && allowed_cpus() == std::vector{cpus.back()};
  });
}

TEST(Guest, KeepsSignalHandlers) {
  expect_silent_success([] {
    std::signal(SIGINT, [](int) {});
    return stays_unchanged([] {
      std::vector<void (*)(int)> handlers;
      for (int signal = 1; signal <= SIGSYS; ++signal) {
        struct sigaction action {};
        sigaction(signal, nullptr, &action);
        handlers.push_back(action.sa_handler);
      }
      return handlers;
    });
  });
}

TEST(Guest, NeverChangesTheEnvironment) {
  expect_silent_success([] {
    const auto variables = [] {
      std::vector<char*> all;
      for (char** variable = environ; *variable != nullptr; ++variable) all.push_back(*variable);
      return all;
    };
    std::atomic<bool> has_changed{false};
    const std::jthread host{[&, before = variables()](const std::stop_token& stop) {
      while (!stop.stop_requested()) has_changed = has_changed || variables() != before;
    }};
    return stays_unchanged(variables) && !has_changed;
  });
}

TEST(Guest, IsUnharmedByVariablesForStarPuAndHwloc) {
  for (const char* setting :
       {"STARPU_NTHREADS_PER_CORE=2", "STARPU_MAIN_THREAD_BIND=1", "STARPU_NCPU=1", "STARPU_SCHED=none",
        "STARPU_WORKERS_CPUID=7", "STARPU_RESERVE_NCPU=9", "HWLOC_THISSYSTEM=1", "HWLOC_COMPONENTS=-gl"}) {
    SCOPED_TRACE(setting);
    expect_silent_success([&] {
      putenv(const_cast<char*>(setting));
      return stays_unchanged(allowed_cpus) && works_all_at_once(Runtime{{.workers = 4}});
    });
  }
}

TEST(Guest, NeedsNoWritableHome) {
  // Not even root may write to /proc.
  for (const char* home : {"/proc", "/proc/no-such-folder", ""}) {
    expect_silent_success([&] {
      for (const char* name : {"HOME", "XDG_CACHE_HOME", "STARPU_HOME"}) unsetenv(name);
      if (*home != 0) setenv("HOME", home, 1);
      return static_cast<bool>(is_right(TestJob{}, busy_trial));
    });
  }
}

TEST(Guest, MayStillLiveAtExit) {
  expect_silent_success([] {
    static const TestJob job;
    return static_cast<bool>(is_right(job, busy_trial));
  });
}

TEST(Guest, KeepsItsPolicyDespiteStarPusVariable) {
  const ScopedVariable variable{"STARPU_SCHED", "eager"};
  const Statistics statistics =
      run(TestJob{{.workers = 2, .policy = "owner"}},
          {.shape = {8, 8, 8}, .options = {.grain = grain::line, .fusion = Fusion::unfused}})
          .statistics;
  EXPECT_EQ(statistics.ranks.at(0).workers.at(1).tasks, std::vector<Index>(3, 32));
}

// FFTW exports wisdom in the order of its hash table.
std::multiset<std::string> wisdom_lines() {
  const std::unique_ptr<char, decltype(&std::free)> wisdom{fftw_export_wisdom_to_string(), std::free};
  std::istringstream text{wisdom.get()};
  std::multiset<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.insert(line);
  return lines;
}

TEST(Guest, KeepsTheHostsFftwPlansAndWisdom) {
#ifdef POOLFFT_TEST_FFTW_THREADS
  fftw_init_threads();
  fftw_plan_with_nthreads(3);
#endif
  std::vector<Complex> line(19);
  auto* const data = reinterpret_cast<fftw_complex*>(line.data());
  fftw_plan plan = fftw_plan_dft_1d(19, data, data, FFTW_FORWARD, FFTW_MEASURE);
  EXPECT_TRUE(stays_unchanged(wisdom_lines));
#ifdef POOLFFT_TEST_FFTW_THREADS
  EXPECT_EQ(fftw_planner_nthreads(), 3);
  fftw_plan_with_nthreads(1);
#endif
  std::fill(line.begin(), line.end(), 1);
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  EXPECT_NEAR(line[0].real(), 19, 1e-13);
}

TEST(Lifetime, RuntimesWithTheirOwnPoliciesEndInAnyOrder) {
  const std::array<std::string, 3> policies{"z-first", "static", "mixed"};
  std::array order{0, 1, 2};
  do {
    std::array<std::optional<TestJob>, 3> jobs;
    for (int i = 0; i < 3; ++i) jobs[i].emplace(RuntimeOptions{.policy = policies[i]});
    for (const int ending : order) {
      EXPECT_EQ(run(*jobs[ending], busy_trial).statistics.policy, policies[ending]);
      jobs[ending].reset();
      for (const auto& job : jobs) EXPECT_TRUE(!job || is_right(*job, busy_trial));
    }
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST(Lifetime, ASecondRuntimeGetsItsWorkers) {
  const TestJob first{{.workers = 2}};
  for (const RuntimeOptions& options :
       std::vector<RuntimeOptions>{{.workers = 1}, {.workers = 3}, {.workers = 2, .policy = "lws"}}) {
    const TestJob second{options};
    EXPECT_EQ(second.runtime.workers(), options.workers);
    EXPECT_TRUE(works_all_at_once(second.runtime));
    EXPECT_TRUE(is_right(second, busy_trial));
    EXPECT_TRUE(is_right(first, busy_trial));
  }
}

TEST(Lifetime, ARuntimeMadeDuringAGraphGetsItsThreadsAfterIt) {
  const TestJob first{{.workers = 2}};
  const Plan<Complex> plan{first.runtime, {8, 8, 8}};
  auto field = plan.make_input();
  Graph graph{first.runtime};
  graph.forward(plan, field, field);
  Future future = first.runtime.submit(graph);
  const TestJob second{{.workers = 4, .policy = "static"}};
  EXPECT_TRUE(is_right(second, busy_trial));
  future.wait();
  EXPECT_TRUE(works_all_at_once(second.runtime));
}

void on_three_threads(const std::function<void()>& action) {
  const std::array threads{std::jthread{action}, std::jthread{action}, std::jthread{action}};
}

TEST(Lifetime, ThreadsMakeAndEndRuntimesAtOnce) {
  on_three_threads([] {
    for (int round = 0; round < 5; ++round) EXPECT_TRUE(is_right(TestJob{}, busy_trial));
  });
}

TEST(Lifetime, ThreadsRunTheirOwnPlansOnOneRuntime) {
  const TestJob job;
  on_three_threads([&] {
    for (int round = 0; round < 10; ++round) EXPECT_TRUE(is_right(job, busy_trial));
  });
}

TEST(Lifetime, APlanIsMadeUsedAndEndedOnDifferentThreads) {
  std::optional<TestJob> job;
  std::optional<Plan<Complex>> plan;
  std::thread{[&] { plan.emplace(job.emplace().runtime, busy_trial.shape, busy_trial.options); }}.join();
  std::thread{[&] {
    EXPECT_TRUE(SeparableField{busy_trial.shape}.is_transformed(*job, *plan, Arrays::host));
  }}.join();
  plan.reset();
  job.reset();
}

TEST(Lifetime, PlansAndArraysOutliveTheirRuntime) {
  Array<Complex> field;
  {
    const Plan<Complex> plan{Runtime{}, {8, 8, 8}, {.grain = 4}};
    field = plan.make_input();
    field[0] = 1;
    plan.forward(field, field);
  }
  EXPECT_LE(oracle::relative_error(field, oracle::Grid(512, 1)), oracle::error_bound<Complex>(512));
}

}  // namespace
}  // namespace poolfft
