// Short messages between the ranks of a node, through shared memory.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

namespace poolfft::runtime {

/// Any process posts, and the owner collects, in no particular order. Zeroed memory is an empty one. A sender
/// that freezes holds up nobody else.
template <class Letter>
class Inbox {
 public:
  /// `write` fills a letter in. False where there is no room.
  template <class Write>
  bool post(Write write) {
    for (std::uint64_t used = used_.load(); ~used != 0;) {
      const int slot = std::countr_one(used);
      const std::uint64_t bit = std::uint64_t{1} << slot;
      if (!used_.compare_exchange_weak(used, used | bit)) continue;
      write(letters_[slot]);
      written_.fetch_or(bit);
      return true;
    }
    return false;
  }

  /// True if there was any.
  template <class Read>
  bool collect(Read read) {
    if (written_.load() == 0) return false;
    const std::uint64_t written = written_.exchange(0);
    for (std::uint64_t left = written; left != 0; left &= left - 1) read(letters_[std::countr_zero(left)]);
    used_.fetch_and(~written);
    return true;
  }

 private:
  std::atomic<std::uint64_t> used_;
  std::atomic<std::uint64_t> written_;
  alignas(64) std::array<Letter, 64> letters_;
};

}  // namespace poolfft::runtime
