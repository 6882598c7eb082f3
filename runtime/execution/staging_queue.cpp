#include "runtime/execution/staging_queue.hpp"

#include <thread>

#include "codelets/cpu/copy.hpp"

namespace poolfft::runtime {
namespace {

/// Each is a range of the pinned buffer, and long enough to hide the lock.
tasks::Tiling slices_of(const codelets::HostCopy& whole) {
  Index3 shape = whole.from.box.shape;
  Index points = (Index{256} << 10) / whole.element_bytes;
  for (int place = 2; place >= 0; --place) {
    Index& extent = shape[whole.order[place]];
    extent = std::clamp<Index>(points, 1, extent);
    points /= whole.from.box.shape[whole.order[place]];
  }
  return {whole.from.box, shape, whole.order};
}

}  // namespace

void StagingQueue::copy(const codelets::HostCopy& whole) {
  const tasks::Tiling slices = slices_of(whole);
  std::atomic<Index> unfinished = slices.size();
  {
    const std::lock_guard lock{mutex_};
    for (Index number = 0; number < slices.size(); ++number) {
      const Box box = slices.tile(number);
      slices_.push_back(
          {{whole.from.within(box), whole.to.within(box), whole.order, whole.element_bytes}, &unfinished});
    }
    waiting_ = slices_.size();
  }
  if (slices.size() > 1) wake_();
  help();
  while (unfinished > 0) std::this_thread::yield();
}

Index StagingQueue::help() {
  Index bytes = 0;
  while (true) {
    std::unique_lock lock{mutex_};
    if (slices_.empty()) return bytes;
    const auto [slice, unfinished] = slices_.back();
    slices_.pop_back();
    waiting_ = slices_.size();
    lock.unlock();
    codelets::copy_block(slice.from, slice.to, slice.order, slice.element_bytes);
    bytes += slice.from.box.size() * slice.element_bytes;
    --*unfinished;
  }
}

}  // namespace poolfft::runtime
