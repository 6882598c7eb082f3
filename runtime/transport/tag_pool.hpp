// The tags of the transfers that this rank starts with one peer.
#pragma once

#include <cassert>
#include <vector>

namespace poolfft::runtime {

/// A tag is given out again only after it was released, so no two transfers in flight share one.
class TagPool {
 public:
  /// For each of the two ranks, within the 32,767 that every MPI offers.
  static constexpr int capacity = 12000;

  [[nodiscard]] int take() {
    assert(used() < capacity);
    if (released_.empty()) return fresh_++;
    const int tag = released_.back();
    released_.pop_back();
    return tag;
  }
  /// Only once the message is known to have met its receive.
  void release(int tag) { released_.push_back(tag); }

  /// From here on, each transfer has to release its tag when it ends. What is left then suffices for all that
  /// can be in flight: 16 calls of 64 waves, each with a few pieces of the peer's.
  [[nodiscard]] bool is_scarce() const { return used() > capacity / 4; }

 private:
  [[nodiscard]] int used() const { return fresh_ - static_cast<int>(released_.size()); }

  int fresh_ = 0;
  std::vector<int> released_;
};

}  // namespace poolfft::runtime
