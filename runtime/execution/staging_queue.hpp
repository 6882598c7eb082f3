// Copies between unpinned memory and a device's pinned buffers. One thread cannot keep a bus busy with them.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "codelets/device/device.hpp"

namespace poolfft::runtime {

class StagingQueue {
 public:
  /// `wake` has sleeping cores call `help`.
  explicit StagingQueue(std::function<void()> wake) : wake_(std::move(wake)) {}

  /// For a device's worker: offers the copy in slices, takes part, and returns when all have ended.
  void copy(const codelets::HostCopy& whole);
  /// Copies slices for as long as there are any. Returns their bytes.
  Index help();
  [[nodiscard]] bool is_empty() const { return waiting_.load(std::memory_order_relaxed) == 0; }

 private:
  struct Slice {
    codelets::HostCopy copy;
    std::atomic<Index>* unfinished = nullptr;
  };

  std::function<void()> wake_;
  std::mutex mutex_;
  std::vector<Slice> slices_;
  std::atomic<std::size_t> waiting_{0};
};

}  // namespace poolfft::runtime
