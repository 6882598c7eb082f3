#include "scheduler/pool/ready_set.hpp"

#include <bit>

#include "tasks/tiling.hpp"

namespace poolfft::scheduler {
namespace {

constexpr Index word_bits = 64;

/// The bits of `word` that stand for tasks in [begin, end), which must meet it.
std::uint64_t mask_of(Index word, Index begin, Index end) {
  const Index low = std::max<Index>(begin - word * word_bits, 0);
  const Index high = std::min(end - word * word_bits, word_bits);
  return (~std::uint64_t{0} << low) & (~std::uint64_t{0} >> (word_bits - high));
}

std::uint64_t bit_of(Index task) { return std::uint64_t{1} << (task % word_bits); }

}  // namespace

Index ReadySet::bytes_for(Index tasks) {
  return cache_line_bytes + tasks::round_up(tasks::divide_up(tasks, 8), cache_line_bytes);
}

ReadySet::ReadySet(std::byte* memory)
    : counts_(reinterpret_cast<Counts*>(memory)),
      words_(reinterpret_cast<std::atomic<Word>*>(memory + cache_line_bytes)) {}

bool ReadySet::contains(Index task) const { return (words_[task / word_bits].load() & bit_of(task)) != 0; }

void ReadySet::set_bits(Index begin, Index end) const {
  for (Index word = begin / word_bits; begin < end && word * word_bits < end; ++word)
    words_[word].fetch_or(mask_of(word, begin, end));
}

void ReadySet::insert(Index first, Index count) const {
  if (count > 0) counts_->inserted.fetch_add(count);
  set_bits(first, first + count);
}

void ReadySet::put_back(Index first, Index count) const {
  if (count > 0) counts_->taken.fetch_sub(count);
  set_bits(first, first + count);
}

bool ReadySet::take(Index task) const {
  if ((words_[task / word_bits].fetch_and(~bit_of(task)) & bit_of(task)) == 0) return false;
  counts_->taken.fetch_add(1);
  return true;
}

bool ReadySet::take_all(Index first, Index count) const {
  const Index end = first + count;
  for (Index word = first / word_bits; word * word_bits < end; ++word) {
    const Word mask = mask_of(word, first, end);
    for (Word bits = words_[word].load();;) {
      if ((bits & mask) != mask) {
        set_bits(first, word * word_bits);
        return false;
      }
      if (words_[word].compare_exchange_weak(bits, bits & ~mask)) break;
    }
  }
  counts_->taken.fetch_add(count);
  return true;
}

ReadySet::Word ReadySet::bits_in(Index word, Index begin, Index end) const {
  return words_[word].load(std::memory_order_acquire) & mask_of(word, begin, end);
}

std::optional<Index> ReadySet::lowest(Index begin, Index end) const {
  if (begin >= end) return std::nullopt;
  for (Index word = begin / word_bits; word * word_bits < end; ++word) {
    if (const Word bits = bits_in(word, begin, end)) return word * word_bits + std::countr_zero(bits);
  }
  return std::nullopt;
}

std::optional<Index> ReadySet::highest(Index begin, Index end) const {
  if (begin >= end) return std::nullopt;
  for (Index word = (end - 1) / word_bits; word >= begin / word_bits; --word) {
    if (const Word bits = bits_in(word, begin, end))
      return (word + 1) * word_bits - 1 - std::countl_zero(bits);
  }
  return std::nullopt;
}

std::optional<Index> ReadySet::take_lowest(Index begin, Index end) const {
  std::optional<Index> task = lowest(begin, end);
  while (task && !take(*task)) task = lowest(*task, end);
  return task;
}

std::optional<Index> ReadySet::take_highest(Index begin, Index end) const {
  std::optional<Index> task = highest(begin, end);
  while (task && !take(*task)) task = highest(begin, *task);
  return task;
}

}  // namespace poolfft::scheduler
