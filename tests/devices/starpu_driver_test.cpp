// A host whose StarPU has an OpenCL worker of its own.
#include <dlfcn.h>
#include <starpu.h>

#include <atomic>
#include <filesystem>
#include <future>

#include "plan_rig.hpp"

#ifdef STARPU_USE_OPENCL
namespace {

std::atomic<int> kernels_from_driver = 0;
std::atomic<int> kernels_from_cpu_workers = 0;

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" POOLFFT_API cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                                                     const size_t* offset, const size_t* threads,
                                                     const size_t* group, cl_uint awaited,
                                                     const cl_event* events, cl_event* event) {
  if (const int worker = starpu_worker_get_id(); worker >= 0)
    ++(starpu_worker_get_type(worker) == STARPU_OPENCL_WORKER ? kernels_from_driver
                                                              : kernels_from_cpu_workers);
  static const auto real = reinterpret_cast<decltype(&clEnqueueNDRangeKernel)>(
      dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), "clEnqueueNDRangeKernel"));
  return real(queue, kernel, axes, offset, threads, group, awaited, events, event);
}

namespace poolfft {
namespace {

class StarPuDriver : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    setenv("STARPU_HOME", home.c_str(), 1);
    setenv("STARPU_SILENT", "1", 1);
    setenv("STARPU_OPENCL_ON_CPUS", "1", 1);
    starpu_conf configuration{};
    starpu_conf_init(&configuration);
    configuration.ncpus = configuration.nopencl = 1;
    configuration.ncuda = configuration.catch_signals = 0;
    ASSERT_EQ(starpu_init(&configuration), 0);
  }
  static void TearDownTestSuite() {
    starpu_shutdown();
    std::filesystem::remove_all(home);
  }
  void SetUp() override {
    if (starpu_opencl_worker_get_count() == 0) GTEST_SKIP() << "StarPU has found no OpenCL device";
  }

  static inline const std::string home = testing::TempDir() + "poolfft-driver-" + std::to_string(getpid());
  const Trial trial{.shape = {5, 12, 17}, .options = {.grain = 7}};
};

TEST_F(StarPuDriver, RunsTheDevicesTasks) {
  for (const char* devices : {"opencl", "cpu,opencl"}) {
    for (const char* policy : {"z-first", "static"}) {
      SCOPED_TRACE(testing::Message{} << devices << " under " << policy);
      kernels_from_driver = 0;
      const TestJob job{{.workers = 2, .devices = devices, .policy = policy}};
      EXPECT_TRUE(is_right_every_way(job, trial));
      EXPECT_GT(kernels_from_driver, 0);
    }
  }
  EXPECT_EQ(kernels_from_cpu_workers, 0);
}

TEST_F(StarPuDriver, ATaskOfTheHostsThereHoldsUpNoTransform) {
  struct Signals {
    std::promise<void> started;
    std::promise<void> may_end;
  } signals;
  starpu_codelet codelet{};
  codelet.opencl_funcs[0] = [](void**, void* argument) {
    static_cast<Signals*>(argument)->started.set_value();
    static_cast<Signals*>(argument)->may_end.get_future().wait();
  };
  const TestJob job{{.workers = 2, .devices = "cpu,opencl"}};
  starpu_task* const task = starpu_task_create();
  task->cl = &codelet;
  task->cl_arg = &signals;
  ASSERT_EQ(starpu_task_submit(task), 0);
  signals.started.get_future().wait();
  EXPECT_TRUE(is_right(job, trial));
  signals.may_end.set_value();
  starpu_task_wait_for_all();
}

}  // namespace
}  // namespace poolfft
#else
TEST(StarPuDriver, NeedsOpenCl) { GTEST_SKIP() << "this StarPU was built without OpenCL"; }
#endif
