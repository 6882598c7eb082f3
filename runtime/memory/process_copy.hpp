// Single-copy access to the private memory of another process of the node.
#pragma once

#include <sys/types.h>

#include "tasks/operation.hpp"
#include "tasks/tiling.hpp"

namespace poolfft::runtime {

enum class CopyDirection { from_there, to_there };

/// Copies between `there`, whose address is that process's, and `here`, which is dense in the same memory
/// order. Returns 0 or an errno.
int copy_between_processes(pid_t process, const tasks::Block& there, std::byte* here, Index element_bytes,
                           CopyDirection direction);

}  // namespace poolfft::runtime
