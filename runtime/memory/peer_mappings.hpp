// Other processes' device memory, as one device of this process has it mapped.
#pragma once

#include <sys/types.h>

#include <list>
#include <memory>
#include <mutex>

#include "codelets/device/device.hpp"

namespace poolfft::runtime {

/// Mapping takes longer than a transform, so mappings stay for later calls. Any thread may use it.
class PeerMappings {
 public:
  /// One for each device, for as long as somebody holds it.
  static std::shared_ptr<PeerMappings> of(const std::shared_ptr<codelets::Device>& device);
  explicit PeerMappings(std::shared_ptr<codelets::Device> device) : device_(std::move(device)) {}

  /// The allocation's start. Null where it cannot be mapped.
  [[nodiscard]] std::shared_ptr<std::byte> map(pid_t owner, const codelets::SharedAllocation& allocation);

 private:
  struct Entry {
    pid_t owner = 0;
    codelets::SharedAllocation allocation;
    std::shared_ptr<std::byte> memory;
  };

  std::shared_ptr<codelets::Device> device_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // The most recently used first.
};

}  // namespace poolfft::runtime
