#pragma once

#include <memory>
#include <vector>

#include "codelets/device/device.hpp"
#include "runtime/memory/mapping.hpp"

namespace poolfft::runtime {

/// Buffers that stand between MPI and the caller's arrays.
class StagingBuffers {
 public:
  struct Buffer {
    Mapping memory;
    std::shared_ptr<void> pin;
    bool is_used = false;
  };

  /// Null where that would take the buffers in all beyond `limit` bytes, or where the system has no memory.
  /// They are pinned for `device`, if there is one.
  Buffer* take(Index bytes, Index limit, codelets::Device* device);

 private:
  std::vector<std::unique_ptr<Buffer>> buffers_;
  Index bytes_ = 0;
};

}  // namespace poolfft::runtime
