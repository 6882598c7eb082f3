// Starting or joining StarPU as a good guest, and what the linked one can do.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/workers/model_folder.hpp"

namespace poolfft::runtime {

/// One starpu_init and its starpu_shutdown. StarPU counts these, so the host may make its own at any time.
class StarPuReference {
 public:
  /// Joins a running StarPU as it is. Otherwise starts one with `threads` CPU workers, which prints nothing,
  /// binds nothing, touches no GPU, installs no signal handler and leaves no file. Throws Error.
  explicit StarPuReference(int threads);
  StarPuReference(const StarPuReference&) = delete;
  StarPuReference& operator=(const StarPuReference&) = delete;
  ~StarPuReference();

  /// Otherwise the host has configured it, and has placed its threads.
  [[nodiscard]] bool has_started_it() const { return folder_ != nullptr; }

 private:
  std::shared_ptr<ModelFolder> folder_;
};

/// StarPU aborts where it gets no descriptor, memory or thread, so this tries first. Throws Error.
void check_resources_for_starpu(int threads);

bool starpu_runs();
/// Its CPU workers, while it runs.
int starpu_threads();
/// Before version 1.4 it cannot tell.
bool starpu_was_paused();
/// Whether this thread is one of its workers.
bool is_in_starpu_task();

int starpu_worker_limit();
/// Those of StarPU's own policies that can place our tasks.
std::vector<std::string> starpu_policy_names();
std::string starpu_version();

}  // namespace poolfft::runtime
