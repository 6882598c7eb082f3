// What a compiled graph keeps on the device that holds its arrays.
#pragma once

#include <map>
#include <memory>

#include "codelets/device/device.hpp"

namespace poolfft::runtime {

/// Each part is allocated by the first call that needs it. Where there is no room, the call uses the host's
/// memory instead.
class DeviceStorage {
 public:
  /// Parts are numbered as the graph's storages, but for these.
  static constexpr int exchange = -1;
  static constexpr int spectrum = -2;

  DeviceStorage(std::shared_ptr<codelets::Device> device, Index memory_limit)
      : device_(std::move(device)), memory_limit_(memory_limit) {}

  /// Tries only once.
  void provide(int part, Index bytes) {
    if (bytes > 0 && !parts_.contains(part)) parts_[part] = device_->allocate_workspace(bytes, memory_limit_);
  }
  /// Null unless it is on the device.
  [[nodiscard]] std::byte* find(int part) const {
    const auto known = parts_.find(part);
    return known != parts_.end() ? known->second.get() : nullptr;
  }

 private:
  std::shared_ptr<codelets::Device> device_;
  Index memory_limit_;
  std::map<int, std::shared_ptr<std::byte>> parts_;
};

}  // namespace poolfft::runtime
