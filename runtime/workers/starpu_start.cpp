#include "runtime/workers/starpu_start.hpp"

#include <pthread.h>
#include <starpu.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string_view>
#include <system_error>

#include <poolfft/error.hpp>

namespace poolfft::runtime {
namespace {

/// StarPU takes these settings only from the environment, and reads them only while it starts.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::optional<std::string>& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    set(value);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { set(before_); }

 private:
  void set(const std::optional<std::string>& value) const {
    value ? setenv(name_, value->c_str(), 1) : unsetenv(name_);
  }

  const char* name_;
  std::optional<std::string> before_;
};

/// StarPU aborts unless it can write its measurements, and ranks that share a folder for them can collide.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    const std::array<const char*, 5> parents{std::getenv("TMPDIR"), "/tmp", "/dev/shm", "/var/tmp", "."};
    for (const char* parent : parents) {
      if (parent == nullptr) continue;
      path_ = std::string{parent} + "/poolfft-XXXXXX";
      if (mkdtemp(path_.data()) != nullptr) return;
    }
    throw Error(ErrorKind::unavailable, "StarPU needs a writable folder to start: set TMPDIR to one");
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace

starpu_driver* callers_driver() {
  static starpu_driver driver = [] {
    starpu_driver first{};
    first.type = STARPU_CPU_WORKER;
    first.id.cpu_id = 0;
    return first;
  }();
  return &driver;
}

void start_starpu(int workers, starpu_sched_policy* policy) {
  if (starpu_is_initialized() != 0) {
    throw Error(
        ErrorKind::unavailable,
        "this program has started StarPU itself, and poolfft cannot share it: call starpu_shutdown first");
  }
  const TemporaryFolder folder;
  const std::array variables{
      ScopedVariable{"STARPU_SILENT", "1"},
      ScopedVariable{"STARPU_SCHED", std::nullopt},
      ScopedVariable{"STARPU_HOME", folder.path()},
      ScopedVariable{"STARPU_PERF_MODEL_DIR", folder.path()},
      // Each runtime has its own binding, so workers bind themselves.
      ScopedVariable{"STARPU_WORKERS_NOBIND", "1"},
      // With 0, StarPU 1.4 frees a set twice if the host has run it before. The machine below has no binding
      // to get.
      ScopedVariable{"STARPU_WORKERS_GETBIND", "1"},
      // Shown the real machine, StarPU would spend seconds on timing copies between its NUMA nodes.
      ScopedVariable{"HWLOC_SYNTHETIC", "core:" + std::to_string(workers) + " pu:1"},
      ScopedVariable{"HWLOC_XMLFILE", std::nullopt},
      // A StarPU with OpenCL loads every platform even if it has no use for them, and some install signal
      // handlers.
      ScopedVariable{"OCL_ICD_VENDORS", folder.path()},
  };

  starpu_conf configuration{};
  starpu_conf_init(&configuration);
  configuration.precedence_over_environment_variables = 1;
  configuration.sched_policy_name = nullptr;
  configuration.sched_policy = policy;
  configuration.ncpus = workers;
  configuration.reserve_ncpus = 0;
  configuration.ncuda = 0;
  configuration.nopencl = 0;
  configuration.catch_signals = 0;
  // The first worker has messages to look after, and the others wait in our policy.
  configuration.driver_spinning_backoff_min = 1;
  configuration.driver_spinning_backoff_max = 1;
  configuration.not_launched_drivers = callers_driver();
  configuration.n_not_launched_drivers = 1;
  if (const int status = starpu_init(&configuration); status != 0) {
    throw Error(ErrorKind::unavailable, "StarPU did not start: " + std::generic_category().message(-status));
  }
}

void become_first_worker() {
  // StarPU renames the thread.
  std::array<char, 16> name{};
  pthread_getname_np(pthread_self(), name.data(), name.size());
  starpu_driver_init(callers_driver());
  pthread_setname_np(pthread_self(), name.data());
}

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
