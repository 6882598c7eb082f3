// Starting StarPU as a good guest, and what the linked one can do.
#pragma once

#include <string>
#include <vector>

struct starpu_sched_policy;
struct starpu_driver;

namespace poolfft::runtime {

/// Starts `workers` CPU workers under `policy`, all but the first on threads of their own. StarPU prints
/// nothing, binds nothing, installs no signal handler and leaves no file. Throws Error.
void start_starpu(int workers, starpu_sched_policy* policy);

/// The first worker, which a calling thread drives.
starpu_driver* callers_driver();

/// Makes the calling thread the first worker.
void become_first_worker();

int starpu_worker_limit();
/// Those of StarPU's own policies that can place our tasks.
std::vector<std::string> starpu_policy_names();
std::string starpu_version();

}  // namespace poolfft::runtime
