// How the parts of a chunk that lie in host memory reach the device, or come back.
#pragma once

#include <vector>

#include "codelets/device/workspace.hpp"

namespace poolfft::codelets::device {

/// The copies by which a device moves a block of its own to or from dense, pinned memory. None where they
/// would be slow or impossible.
std::vector<Rows> direct_transfers(Backend& backend, const tasks::Block& on_host,
                                   const tasks::Block& on_device, Index element_bytes);

/// One side of one chunk. Each part in host memory has a dense twin in a slot. The device copies wide rows of
/// pinned memory by itself, and the host packs all else in the slot's staging buffer.
class HostPieces {
 public:
  /// The twins start `offset` bytes into the slot.
  void assign(Workspace& workspace, int slot, Index offset, tasks::View view, const Box& region,
              Index element_bytes);

  /// The region, in twins and in the blocks that were on the device already.
  [[nodiscard]] tasks::View on_device() const { return on_device_; }
  [[nodiscard]] Index bytes() const { return bytes_; }

  [[nodiscard]] bool uses_staging() const { return !staged_.empty(); }
  /// The device itself touches the host's blocks.
  [[nodiscard]] bool has_direct_transfers() const { return transfers_.size() > staged_.size(); }

  /// This thread copies where there is no `stage`.
  void pack(const HostCopier* stage) const;
  void upload(Backend& backend, Queue queue) const;
  void download(Backend& backend, Queue queue) const;
  /// After the download has ended.
  void unpack(const HostCopier* stage) const;

 private:
  struct StagedPiece {
    tasks::Block original;
    tasks::Block packed;
    tasks::AxisOrder order;
  };

  Index element_bytes_ = 0;
  Index bytes_ = 0;
  std::vector<tasks::Block> on_device_;
  std::vector<Rows> transfers_;
  std::vector<StagedPiece> staged_;
};

}  // namespace poolfft::codelets::device
