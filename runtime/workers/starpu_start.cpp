#include "runtime/workers/starpu_start.hpp"

#include <fcntl.h>
#include <starpu.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <future>
#include <map>
#include <string_view>
#include <system_error>
#include <thread>

#include <poolfft/error.hpp>

#include "runtime/platform/libraries.hpp"

namespace poolfft::runtime {
namespace {

/// Never destroyed, since StarPU may keep what it has read.
auto& start_variables = *new std::map<std::string, std::string, std::less<>>;
thread_local bool is_starting = false;

/// Of a StarPU that we started and the host still uses. It goes when the process ends.
std::shared_ptr<ModelFolder>& lasting_folder() {
  // Its destructor runs after the host's exit handlers, which may end StarPU.
  static auto& folder = *new std::shared_ptr<ModelFolder>;
  return folder;
}
[[gnu::destructor]] void remove_lasting_folder() { lasting_folder().reset(); }

/// The environment as a starting StarPU and its hwloc see it. Of the user's settings for these, only those of
/// StarPU's tools get through: others would have it bind the caller, ignore its configuration, or abort.
char* variable_for_start(const char* text) {
  const std::string_view name = text;
  const auto is_for_tools = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  const bool is_hidden = name.starts_with("STARPU_")
                             ? std::ranges::none_of(std::array{"FXT", "TRACE", "PROF", "STATS"}, is_for_tools)
                             : name.starts_with("HWLOC_") && is_starting;
  if (!is_hidden) return std::getenv(text);
  const auto own = start_variables.find(name);
  return own != start_variables.end() ? own->second.data() : nullptr;
}

int find_no_device() { return -1; }

int start(int threads, const std::string& folder) {
  // StarPU takes these only from the environment. Changing that would race with the host's threads.
  start_variables = {
      {"STARPU_SILENT", "1"},
      {"STARPU_HOME", folder},
      {"STARPU_PERF_MODEL_DIR", folder},
      // Each runtime has its own binding, so workers bind themselves.
      {"STARPU_WORKERS_NOBIND", "1"},
      // With 0, StarPU 1.4 frees a set twice if it has run before. The machine below has no binding to get.
      {"STARPU_WORKERS_GETBIND", "1"},
      // Shown the real machine, StarPU would spend seconds on timing copies between its NUMA nodes.
      {"HWLOC_SYNTHETIC", "core:" + std::to_string(threads) + " pu:1"},
  };
  auto* const variables = reinterpret_cast<void*>(&variable_for_start);
  auto* const no_device = reinterpret_cast<void*>(&find_no_device);
  // StarPU times every device that it finds, even if it is to use none. That resets CUDA's, with the host's
  // memory on them, and loads OpenCL platforms that install signal handlers.
  const std::array imports{RedirectedImport{"libstarpu", "getenv", variables},
                           RedirectedImport{"libhwloc", "getenv", variables},
                           RedirectedImport{"libstarpu", "cudaGetDeviceCount", no_device},
                           RedirectedImport{"libstarpu", "hipGetDeviceCount", no_device},
                           RedirectedImport{"libstarpu", "clGetPlatformIDs", no_device}};
  is_starting = true;
  starpu_conf configuration{};
  starpu_conf_init(&configuration);
  // For the host's tasks. Unlike the default, it costs an idle worker no look at every other one.
  configuration.sched_policy_name = "prio";
  configuration.ncpus = threads;
  configuration.reserve_ncpus = 0;
  configuration.ncuda = 0;
  configuration.nopencl = 0;
  configuration.catch_signals = 0;
  // Idle workers wait in our hook.
  configuration.driver_spinning_backoff_min = 1;
  configuration.driver_spinning_backoff_max = 1;
  const int status = starpu_init(&configuration);
  is_starting = false;
  return status;
}

}  // namespace

void check_resources_for_starpu(int threads) {
  const auto refuse = [](const std::string& lack, int error) {
    throw Error(ErrorKind::unavailable, "StarPU cannot start, because the system refuses " + lack + ": " +
                                            std::generic_category().message(error));
  };
  std::array<Descriptor, 8> files;
  for (Descriptor& file : files) {
    file = Descriptor{open("/", O_PATH | O_CLOEXEC)};
    if (file.number() < 0) refuse("more open files", errno);
  }
  constexpr std::size_t heap_bytes = std::size_t{16} << 20;
  void* const heap = mmap(nullptr, heap_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (heap == MAP_FAILED) refuse("it memory", errno);
  int error = 0;
  {
    std::vector<std::jthread> started;
    std::promise<void> all_have_started;
    const std::shared_future<void> end = all_have_started.get_future();
    try {
      // A thread's first allocation takes address space too.
      while (std::ssize(started) < threads)
        started.emplace_back([end] { std::make_unique<std::shared_future<void>>(end)->wait(); });
    } catch (const std::system_error& failure) {
      error = failure.code().value();
    }
    all_have_started.set_value();
  }
  munmap(heap, heap_bytes);
  if (error != 0) refuse(std::to_string(threads) + " threads", error);
}

StarPuReference::StarPuReference(int threads) {
  int status = 0;
  if (starpu_runs()) {
    status = starpu_init(nullptr);
  } else {
    check_resources_for_starpu(threads);
    // The largest is a table with an entry for each pair of memory nodes.
    folder_ = std::make_shared<ModelFolder>(4 * STARPU_MAXNODES * STARPU_MAXNODES + 8192);
    status = start(threads, folder_->path());
  }
  if (folder_) folder_->remove();
  if (status != 0)
    throw Error(ErrorKind::unavailable, "StarPU did not start: " + std::generic_category().message(-status));
}

StarPuReference::~StarPuReference() {
  // A StarPU that could not save its models has to stay, and need not spin.
  if (folder_ && !folder_->create()) {
    starpu_pause();
    return;
  }
  starpu_shutdown();
  if (folder_ && starpu_runs()) lasting_folder() = folder_;
}

bool starpu_runs() { return starpu_is_initialized() != 0; }

int starpu_threads() { return static_cast<int>(starpu_cpu_worker_get_count()); }

bool starpu_was_paused() {
#if STARPU_MAJOR_VERSION > 1 || STARPU_MINOR_VERSION > 3
  return starpu_is_paused() != 0;
#else
  return false;
#endif
}

bool is_in_starpu_task() { return starpu_worker_get_id() >= 0; }

int starpu_worker_limit() { return STARPU_MAXCPUS; }

std::vector<std::string> starpu_policy_names() {
  // These need parallel tasks, a whole graph up front, or priorities set by hand.
  constexpr std::array<std::string_view, 6> unsuitable{"pheft",      "peager",        "graph_test",
                                                       "heteroprio", "modular-pheft", "modular-gemm"};
  std::vector<std::string> names;
  for (starpu_sched_policy** policy = starpu_sched_get_predefined_policies(); *policy != nullptr; ++policy) {
    if (std::ranges::find(unsuitable, (*policy)->policy_name) == unsuitable.end())
      names.emplace_back((*policy)->policy_name);
  }
  return names;
}

std::string starpu_version() {
  int major = 0;
  int minor = 0;
  int release = 0;
  starpu_get_version(&major, &minor, &release);
  return std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(release);
}

}  // namespace poolfft::runtime
