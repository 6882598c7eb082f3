// What ranks must agree on before a call starts and when it ends.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include <poolfft/error.hpp>

namespace poolfft::scheduler {

/// Plain bytes. Merging is idempotent, so a vote may reach a rank along several paths.
struct Vote {
  /// The range of a number that should be the same on all ranks, and a rank at each of its ends.
  struct Range {
    std::uint64_t lowest = 0;
    std::uint64_t highest = 0;
    int lowest_rank = 0;
    int highest_rank = 0;

    static Range of(std::uint64_t number, int rank) { return {number, number, rank, rank}; }
    [[nodiscard]] bool is_unanimous() const { return lowest == highest; }
  };

  enum Number { signature, segments, expected_graph, pace, recent_pace, numbers };
  enum Trait : std::uint32_t {
    /// A task may fail here, so no rank can leave before it has heard from this one.
    may_fail = 1U << 0U,
    /// An earlier call in flight has the tags of this one's planned messages.
    lacks_tags = 1U << 1U,
    is_unmeasured = 1U << 2U,
    /// This rank could not send its vote with its first data, or it has, or it has not.
    cannot_open = 1U << 3U,
    has_opened = 1U << 4U,
    has_not_opened = 1U << 5U,
  };

  std::array<Range, numbers> ranges{};
  /// Both are set where any rank set them. The flags are the caller's.
  std::uint32_t traits = 0;
  std::uint32_t flags = 0;

  [[nodiscard]] bool has(std::uint32_t any_trait) const { return (traits & any_trait) != 0; }
  /// 0 is a pace that is not known.
  void set_pace(Number number, double seconds, int rank);
  /// Of the fastest rank, or 0.
  [[nodiscard]] double best_pace(Number number) const;
  /// How many times as long the slowest rank takes; 1 where that is not known.
  [[nodiscard]] double unevenness(Number number) const;

  void object(int rank, const Error& error);
  /// The error of the lowest rank that objected, which also names the first few of the others.
  [[nodiscard]] std::optional<Error> objection() const;
  void merge(const Vote& other);

 private:
  int objectors_ = 0;
  std::array<int, 8> ranks_{};
  ErrorKind kind_ = ErrorKind::argument;
  std::array<char, 240> text_{};
};

}  // namespace poolfft::scheduler
