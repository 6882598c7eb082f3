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

  std::array<Range, 3> ranges{};
  /// Set where any rank set them.
  std::uint32_t flags = 0;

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
