// The ready tasks of one stage at one home, in memory that other threads and processes may share.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <poolfft/box.hpp>

namespace poolfft::scheduler {

inline constexpr Index cache_line_bytes = 64;

/// Lock-free, and so valid across processes. All zeros is a count of 0.
using Counter = std::atomic<Index>;
static_assert(Counter::is_always_lock_free);

/// A view of a bitmap with a bit for each task. Zeroed memory is an empty set.
class ReadySet {
 public:
  static Index bytes_for(Index tasks);

  ReadySet() = default;
  explicit ReadySet(std::byte* memory);

  /// Never less than the tasks that could be taken.
  [[nodiscard]] Index size() const {
    const Index before = taken();
    return counts_->inserted.load(std::memory_order_acquire) - before;
  }
  [[nodiscard]] Index taken() const { return counts_->taken.load(std::memory_order_acquire); }
  [[nodiscard]] bool contains(Index task) const;

  void insert(Index first, Index count = 1) const;
  /// Of those who try at once, exactly one gets true.
  [[nodiscard]] bool take(Index task) const;
  /// All of them or none.
  [[nodiscard]] bool take_all(Index first, Index count) const;
  /// As if they had never been taken.
  void put_back(Index first, Index count = 1) const;

  /// The lowest and the highest task in [begin, end), which others may take at any moment.
  [[nodiscard]] std::optional<Index> lowest(Index begin, Index end) const;
  [[nodiscard]] std::optional<Index> highest(Index begin, Index end) const;
  [[nodiscard]] std::optional<Index> take_lowest(Index begin, Index end) const;
  [[nodiscard]] std::optional<Index> take_highest(Index begin, Index end) const;

 private:
  using Word = std::uint64_t;
  struct Counts {
    Counter inserted;
    Counter taken;
  };
  void set_bits(Index begin, Index end) const;
  [[nodiscard]] Word bits_in(Index word, Index begin, Index end) const;

  Counts* counts_ = nullptr;
  std::atomic<Word>* words_ = nullptr;
};

}  // namespace poolfft::scheduler
