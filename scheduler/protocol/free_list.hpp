#pragma once

#include <optional>
#include <vector>

#include <poolfft/box.hpp>

namespace poolfft::scheduler {

/// The unused ranges of some memory. It gives the lowest that fits, which is the likeliest to be in the
/// cache.
class FreeList {
 public:
  FreeList(Index offset, Index bytes) : ranges_{{offset, offset + bytes}} {}

  [[nodiscard]] std::optional<Index> take(Index bytes) {
    const auto range =
        std::ranges::find_if(ranges_, [&](const Range& own) { return own.end - own.start >= bytes; });
    if (range == ranges_.end()) return std::nullopt;
    const Index offset = range->start;
    range->start += bytes;
    if (range->start == range->end) ranges_.erase(range);
    return offset;
  }

  void release(Index offset, Index bytes) {
    auto range = ranges_.insert(std::ranges::upper_bound(ranges_, offset, {}, &Range::start),
                                {offset, offset + bytes});
    if (range + 1 != ranges_.end() && range[1].start == range->end) {
      range->end = range[1].end;
      ranges_.erase(range + 1);
    }
    if (range != ranges_.begin() && range[-1].end == range->start) {
      range[-1].end = range->end;
      ranges_.erase(range);
    }
  }

 private:
  struct Range {
    Index start;
    Index end;
  };
  std::vector<Range> ranges_;
};

}  // namespace poolfft::scheduler
