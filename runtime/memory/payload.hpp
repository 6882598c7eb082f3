// Array data on its way through MPI.
#pragma once

#include "codelets/device/device.hpp"

namespace poolfft::runtime {

/// Memory to send or receive, in the order of the stage's axes.
struct Payload {
  tasks::Block block;
  Index element_bytes = 1;
  tasks::AxisOrder order = tasks::row_major;
  codelets::Device* device = nullptr;  ///< Where it lies, if not on the host.

  [[nodiscard]] Index bytes() const { return block.box.size() * element_bytes; }
  /// The same points, side by side from `memory` on.
  [[nodiscard]] Payload packed_at(std::byte* memory) const;

  static Payload of_bytes(void* memory, Index bytes) {
    return {{{{}, {1, 1, bytes}}, static_cast<std::byte*>(memory), {bytes, bytes, 1}}};
  }
};

/// Between payloads of one box. Returns 0 or an errno.
int copy(const Payload& from, const Payload& to);

}  // namespace poolfft::runtime
