// Array data on its way through MPI.
#pragma once

#include "codelets/device/device.hpp"
#include "tasks/rounding.hpp"

namespace poolfft::runtime {

/// Memory to send or receive, in the order of the stage's axes.
struct Payload {
  tasks::Block block;
  Index element_bytes = 1;
  tasks::AxisOrder order = tasks::row_major;
  codelets::Device* device = nullptr;  ///< Where it lies, if not on the host.
  tasks::Rounding rounding{};

  [[nodiscard]] Index bytes() const { return block.box.size() * element_bytes; }
  /// The same points, exact and side by side from `memory` on.
  [[nodiscard]] Payload packed_at(std::byte* memory) const;

  /// The part in `region` of a portion that a message holds at `memory`.
  static Payload in_message(std::byte* memory, const Box& portion, const Box& region,
                            const tasks::AxisOrder& order, const tasks::Rounding& rounding);
  static Payload of_bytes(void* memory, Index bytes) {
    return {{{{}, {1, 1, bytes}}, static_cast<std::byte*>(memory), {bytes, bytes, 1}}};
  }
};

/// Between payloads of one box, of which one at most is rounded. Returns 0 or an errno.
int copy(const Payload& from, const Payload& to);

}  // namespace poolfft::runtime
