#include "scheduler/protocol/vote.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <string_view>
#include <utility>

namespace poolfft::scheduler {

void Vote::object(int rank, const Error& error) {
  objectors_ = 1;
  ranks_[0] = rank;
  kind_ = error.kind();
  text_.fill(0);
  std::string_view{error.what()}.copy(text_.data(), text_.size() - 1);
}

std::optional<Error> Vote::objection() const {
  if (objectors_ == 0) return std::nullopt;
  return Error{kind_, text_.data(), {ranks_.begin(), ranks_.begin() + objectors_}};
}

// Positive numbers are in the order of their bits.
void Vote::set_pace(Number number, double seconds, int rank) {
  ranges[number] = Range::of(std::bit_cast<std::uint64_t>(seconds), rank);
  if (seconds == 0) ranges[number].lowest = UINT64_MAX;
}

double Vote::best_pace(Number number) const {
  return ranges[number].highest == 0 ? 0 : std::bit_cast<double>(ranges[number].lowest);
}

double Vote::unevenness(Number number) const {
  return best_pace(number) == 0 ? 1 : std::bit_cast<double>(ranges[number].highest) / best_pace(number);
}

void Vote::merge(const Vote& other) {
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    Range& own = ranges[i];
    const Range& theirs = other.ranges[i];
    if (std::pair{theirs.lowest, theirs.lowest_rank} < std::pair{own.lowest, own.lowest_rank}) {
      own.lowest = theirs.lowest;
      own.lowest_rank = theirs.lowest_rank;
    }
    if (std::pair{theirs.highest, -theirs.highest_rank} > std::pair{own.highest, -own.highest_rank}) {
      own.highest = theirs.highest;
      own.highest_rank = theirs.highest_rank;
    }
  }
  traits |= other.traits;
  flags |= other.flags;

  if (other.objectors_ == 0) return;
  if (objectors_ == 0 || std::pair{other.ranks_[0], other.text_} < std::pair{ranks_[0], text_}) {
    kind_ = other.kind_;
    text_ = other.text_;
  }
  std::array<int, 2 * std::tuple_size_v<decltype(ranks_)>> both{};
  const auto* const end = std::ranges::set_union(std::span{ranks_}.first(objectors_),
                                                 std::span{other.ranks_}.first(other.objectors_), both.data())
                              .out;
  objectors_ = std::min(static_cast<int>(end - both.data()), static_cast<int>(ranks_.size()));
  std::copy_n(both.begin(), objectors_, ranks_.begin());
}

}  // namespace poolfft::scheduler
