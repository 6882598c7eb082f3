// A host that uses StarPU itself. Each test has a process of its own, as the order of starts matters.
#include <filesystem>

#include <poolfft/starpu.hpp>

#include "meeting.hpp"
#include "silent_process.hpp"

namespace poolfft {
namespace {

class HostStarPu {
 public:
  explicit HostStarPu(int threads = 2) {
    setenv("STARPU_HOME", home.c_str(), 1);
    setenv("STARPU_SILENT", "1", 1);
    setenv("OCL_ICD_VENDORS", home.c_str(), 1);
    starpu_conf configuration{};
    starpu_conf_init(&configuration);
    configuration.ncpus = threads;
    configuration.ncuda = configuration.nopencl = configuration.catch_signals = 0;
    configuration.calibrate = 1;
    EXPECT_EQ(starpu_init(&configuration), 0);
  }
  HostStarPu(const HostStarPu&) = delete;
  HostStarPu& operator=(const HostStarPu&) = delete;
  ~HostStarPu() { starpu_shutdown(); }

  /// After StarPU's end, which may be the runtime's.
  static void clean_up() { std::filesystem::remove_all(home); }

 private:
  static inline const std::string home = testing::TempDir() + "poolfft-host-" + std::to_string(getpid());
};

void in_own_process(const std::function<void()>& action) {
  expect_silent_success([&] {
    action();
    HostStarPu::clean_up();
    return true;
  });
}

/// A task with a history model, which StarPU saves as it ends.
void submit_task(std::function<void()> action, starpu_data_handle_t data = nullptr,
                 unsigned context = STARPU_NMAX_SCHED_CTXS) {
  static starpu_perfmodel model{};
  static starpu_codelet codelet = [] {
    model.type = STARPU_HISTORY_BASED;
    model.symbol = "host";
    starpu_codelet made{};
    made.cpu_funcs[0] = [](void**, void* argument) {
      (*std::unique_ptr<std::function<void()>>{static_cast<std::function<void()>*>(argument)})();
    };
    made.nbuffers = STARPU_VARIABLE_NBUFFERS;
    made.model = &model;
    return made;
  }();
  starpu_task* const task = starpu_task_create();
  task->cl = &codelet;
  task->cl_arg = new std::function<void()>{std::move(action)};
  task->nbuffers = data != nullptr ? 1 : 0;
  task->handles[0] = data;
  task->modes[0] = STARPU_RW;
  task->sched_ctx = context;
  EXPECT_EQ(starpu_task_submit(task), 0);
}

/// Runs tasks of the host's while `meanwhile` runs.
void expect_host_tasks_to_run(
    const std::function<void()>& meanwhile = [] {}, unsigned context = STARPU_NMAX_SCHED_CTXS) {
  std::atomic<int> count{0};
  for (int task = 0; task < 50; ++task) submit_task([&] { ++count; }, nullptr, context);
  meanwhile();
  starpu_task_wait_for_all();
  EXPECT_EQ(count, 50);
}

TEST(HostStarPu, StartsAndEndsInAnyOrder) {
  for (const bool host_starts : {true, false}) {
    for (const bool host_ends : {true, false}) {
      for (const char* policy : {"z-first", "static", "dmda"}) {
        SCOPED_TRACE(testing::Message{} << host_starts << host_ends << policy);
        in_own_process([&] {
          std::optional<HostStarPu> host;
          if (host_starts) host.emplace();
          std::optional<TestJob> job{RuntimeOptions{.workers = 2, .policy = policy}};
          if (!host_starts) host.emplace();
          expect_host_tasks_to_run([&] { EXPECT_TRUE(is_right(*job, busy_trial)); });
          if (host_ends) {
            job.reset();
            expect_host_tasks_to_run();
            EXPECT_TRUE(is_right(TestJob{{.workers = 2}}, busy_trial));
            host.reset();
          } else {
            host.reset();
            EXPECT_TRUE(is_right(*job, busy_trial));
            job.reset();
          }
          EXPECT_EQ(starpu_is_initialized(), 0);
          EXPECT_TRUE(is_right(TestJob{{.workers = 2}}, busy_trial));
        });
      }
    }
  }
}

TEST(HostStarPu, MakesContextsOfItsOwn) {
  in_own_process([] {
    const TestJob job{{.workers = 2}};
    const HostStarPu host;
    std::array workers{0, 1};
    const unsigned context =
        starpu_sched_ctx_create(workers.data(), 2, "host", STARPU_SCHED_CTX_POLICY_NAME, "eager", 0);
    expect_host_tasks_to_run([&] { EXPECT_TRUE(is_right(job, busy_trial)); }, context);
    starpu_sched_ctx_delete(context);
  });
}

TEST(HostStarPu, ServesMoreWorkersThanItHasThreads) {
  in_own_process([] {
    const HostStarPu host{1};
    EXPECT_LE(Runtime{}.workers(), 2);
    for (const char* policy : {"static", "lws"})
      EXPECT_TRUE(is_right(TestJob{{.workers = 4, .policy = policy}}, busy_trial));
    EXPECT_EQ(starpu_cpu_worker_get_count(), 1U);
  });
}

TEST(HostStarPu, CallsAPlanFromItsOwnTasks) {
  in_own_process([] {
    const HostStarPu host;
    const TestJob job{{.workers = 2, .policy = "static"}};
    for (int task = 0; task < 4; ++task) submit_task([&] { EXPECT_TRUE(is_right(job, busy_trial)); });
    starpu_task_wait_for_all();
  });
}

TEST(HostStarPu, MakesAndEndsRuntimesInItsTasks) {
  in_own_process([] {
    const HostStarPu host;
    std::optional<TestJob> job{RuntimeOptions{.workers = 2, .policy = "dmda"}};
    submit_task([&] {
      job.reset();
      EXPECT_TRUE(is_right(TestJob{{.workers = 3}}, busy_trial));
    });
    starpu_task_wait_for_all();
    EXPECT_TRUE(is_right(TestJob{{.workers = 2}}, busy_trial));
  });
}

TEST(HostStarPu, MayKeepAllThreadsBusy) {
  in_own_process([] {
    const HostStarPu host;
    const TestJob job{{.workers = 2, .policy = "static"}};
    std::atomic<int> started{0};
    std::atomic<bool> is_done{false};
    for (int task = 0; task < 2; ++task) {
      submit_task([&] {
        ++started;
        EXPECT_TRUE(eventually([&] { return is_done.load(); }));
      });
    }
    EXPECT_TRUE(eventually([&] { return started == 2; }));
    EXPECT_TRUE(is_right(job, busy_trial));
    is_done = true;
    starpu_task_wait_for_all();
  });
}

#if STARPU_MINOR_VERSION > 3  // Before, C++ cannot link the functions for disks.
TEST(HostStarPu, FetchesItsTasksDataDuringCalls) {
  in_own_process([] {
    const HostStarPu host;
    const TestJob job{{.workers = 2}};
    const int disk =
        starpu_disk_register(&starpu_disk_unistd_ops, getenv("STARPU_HOME"), STARPU_DISK_SIZE_MIN);
    std::vector<char> bytes(4 << 20);
    starpu_data_handle_t handle = nullptr;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, reinterpret_cast<uintptr_t>(bytes.data()),
                                bytes.size(), 1);
    const std::jthread transforms{[&](const std::stop_token& stop) {
      const Plan<Complex> plan{job.runtime, {48, 48, 48}, {.grain = 16}};
      for (auto field = plan.make_input(); !stop.stop_requested();) plan.forward(field, field);
    }};
    for (int round = 0; round < 20; ++round) {
      starpu_data_acquire_on_node(handle, disk, STARPU_RW);
      starpu_data_release_on_node(handle, disk);
      submit_task([] {}, handle);
    }
    starpu_data_unregister(handle);
  });
}
#endif

TEST(HostStarPu, CallsPlansInTasksThatGraphsWaitFor) {
  in_own_process([] {
    const HostStarPu host;
    const Runtime runtime{{.workers = 2}};
    const Plan<Complex> plan{runtime, {8, 8, 8}};
    std::vector<Complex> field(plan.buffer_size(), 1);
    starpu_data_handle_t handle = nullptr;
    starpu_void_data_register(&handle);
    std::atomic<bool> is_submitted{false};
    submit_task(
        [&] {
          EXPECT_TRUE(eventually([&] { return is_submitted.load(); }));
          std::this_thread::sleep_for(std::chrono::milliseconds{50});  // The host begins to wait.
          plan.forward(field, field);
        },
        handle);
    Graph backward{runtime};
    backward.backward(plan, field, field);
    Graph forward{runtime};
    forward.forward(plan, field, field);
    const Future first = starpu::submit(runtime, backward, {{handle, STARPU_RW}});
    // Only its array ties it to the first.
    Future second = starpu::submit(runtime, forward, {});
    is_submitted = true;
    second.wait();
    EXPECT_EQ(field[0], 512.0);
    EXPECT_EQ(field[1], 0.0);
    starpu_data_unregister(handle);
  });
}

TEST(HostStarPu, SeesStagesByNameAndKeepsTheirModels) {
  in_own_process([] {
    {
      const HostStarPu host;
      const TestJob job{{.workers = 2, .policy = "dmda"}};
      EXPECT_TRUE(is_right(job, {.shape = {16, 16, 16}, .options = {.grain = 4, .fusion = Fusion::unfused}}));
    }
    const HostStarPu later;
    for (const char* symbol : {"poolfft_Z", "poolfft_Y", "poolfft_X"}) {
      starpu_perfmodel model{};
      ASSERT_EQ(starpu_perfmodel_load_symbol(symbol, &model), 0) << symbol;
      const starpu_perfmodel_per_arch* const times = starpu_perfmodel_get_model_per_arch(
          &model, starpu_worker_get_perf_archtype(0, STARPU_NMAX_SCHED_CTXS), 0);
      EXPECT_TRUE(times != nullptr && times->list != nullptr && times->list->entry->nsample > 0) << symbol;
      starpu_perfmodel_unload_model(&model);
    }
    const Runtime runtime{{.workers = 2}};
    std::atomic<int> named{0};
    TileLoop loop{runtime,
                  [&] { named += starpu_task_get_current()->cl->name == std::string{"apply"} ? 1 : 0; }};
    const Future future = runtime.submit(loop.graph);
    EXPECT_TRUE(eventually([&] { return named == 256; }));
  });
}

// The host never waits for a graph here, so the progress thread has to start and end each.
TEST(HostStarPu, OrdersGraphsAmongItsTasks) {
  for (const RuntimeOptions& options : std::vector<RuntimeOptions>{{.workers = 1},
                                                                   {.workers = 3},
                                                                   {.workers = 2, .policy = "static"},
                                                                   {.workers = 2, .policy = "dmda"}}) {
    SCOPED_TRACE(options.policy);
    in_own_process([&] {
      const HostStarPu host;
      const Runtime runtime{options};
      const Plan<Complex> plan{runtime, {12, 12, 12}, {.grain = 8}};
      std::vector<Complex> field(plan.buffer_size());
      const std::vector<Complex> values = oracle::random_values<Complex>(std::ssize(field), 1);
      starpu_data_handle_t handle = nullptr;
      starpu_vector_data_register(&handle, STARPU_MAIN_RAM, reinterpret_cast<uintptr_t>(field.data()),
                                  field.size(), sizeof(Complex));
      Graph graph{runtime};
      graph.forward(plan, field, field);
      for (int round = 0; round < 3; ++round) {
        std::atomic<bool> is_submitted{false};
        submit_task(
            [&] {
              if (eventually([&] { return is_submitted.load(); })) std::ranges::copy(values, field.begin());
            },
            handle);
        Future future = starpu::submit(runtime, graph, {{handle, STARPU_R}, {handle, STARPU_W}});
        std::vector<Complex> seen;
        submit_task([&] { seen = field; }, handle);
        EXPECT_FALSE(future.test());
        is_submitted = true;
        starpu_task_wait_for_all();
        EXPECT_LE(oracle::relative_error(
                      seen, oracle::transform(oracle::exact(values), plan.shape(), oracle::Sign::forward)),
                  oracle::error_bound<Complex>(std::ssize(field)));
      }
      starpu_data_unregister(handle);
    });
  }
}

TEST(HostStarPu, GetsItsDataBackFromEmptyFailedAndRefusedGraphs) {
  in_own_process([] {
    const HostStarPu host;
    const Runtime runtime;
    starpu_data_handle_t handle = nullptr;
    starpu_void_data_register(&handle);
    Graph empty{runtime};
    starpu::submit(runtime, empty, {{handle, STARPU_RW}}).wait();
    TileLoop failing{runtime, [] { throw std::runtime_error{"on purpose"}; }};
    Future future = starpu::submit(runtime, failing.graph, {{handle, STARPU_RW}});
    EXPECT_TRUE(refuses(
        ErrorKind::argument,
        [&] {
          std::ignore = starpu::submit(runtime, empty, {{handle, STARPU_REDUX}});
        },
        "STARPU_RW"));
    starpu_data_unregister(handle);
    EXPECT_TRUE(refuses(
        ErrorKind::failure, [&] { future.wait(); }, "on purpose"));
  });
}

}  // namespace
}  // namespace poolfft
