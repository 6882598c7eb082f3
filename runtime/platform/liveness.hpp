// Whether another process of this machine still runs.
#pragma once

#include <sys/types.h>

namespace poolfft::runtime {

/// This process's PID namespace, within which numbers mean the same. 0 where the system does not tell.
ino_t pid_namespace();

/// False for a frozen process, and wherever the system does not tell.
bool has_exited(pid_t process);

}  // namespace poolfft::runtime
