#include "runtime/memory/segment.hpp"

#include <functional>

namespace poolfft::runtime {

bool Segment::unshare() {
  // A device would go on copying to and from the pages that were there before.
  pins.clear();
  return make_private(own());
}

void SegmentTable::add(const std::shared_ptr<Segment>& segment) {
  const std::lock_guard lock{mutex_};
  std::erase_if(segments_, std::mem_fn(&std::weak_ptr<Segment>::expired));
  segments_.push_back(segment);
}

std::shared_ptr<Segment> SegmentTable::holding(const std::byte* pointer) const {
  const std::lock_guard lock{mutex_};
  for (const std::weak_ptr<Segment>& entry : segments_) {
    std::shared_ptr<Segment> segment = entry.lock();
    if (!segment) continue;
    const auto offset =
        reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(segment->own().data());
    if (offset < segment->own().size()) return segment;
  }
  return nullptr;
}

std::shared_ptr<Segment> SegmentTable::find(std::uint64_t id) const {
  const std::lock_guard lock{mutex_};
  for (const std::weak_ptr<Segment>& entry : segments_) {
    if (std::shared_ptr<Segment> segment = entry.lock(); segment && segment->id == id && id != 0)
      return segment;
  }
  return nullptr;
}

}  // namespace poolfft::runtime
