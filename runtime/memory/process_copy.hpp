// Single-copy access to the private memory of another process of the node.
#pragma once

#include <sys/types.h>

#include "runtime/memory/payload.hpp"

namespace poolfft::runtime {

enum class CopyDirection { from_there, to_there };

/// Copies between `there`, whose address is that process's, and `here`, which is dense in `there.order`.
/// Returns 0 or an errno.
int copy_between_processes(pid_t process, const Payload& there, std::byte* here, CopyDirection direction);

}  // namespace poolfft::runtime
