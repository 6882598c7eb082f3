// A barrier that also merges votes, with no coordinator.
#pragma once

#include <cstdint>

#include "scheduler/protocol/messages.hpp"

namespace poolfft::scheduler {

/// Dissemination: in round k a rank tells the one 2^k ahead all that it has heard.
class Agreement {
 public:
  Agreement(int number, int rank, int ranks) : number_(number), rank_(rank), ranks_(ranks) {}

  [[nodiscard]] bool has_voted() const { return has_voted_; }
  /// All ranks have voted, and `result()` holds all their votes.
  [[nodiscard]] bool is_decided() const { return has_voted_ && (Index{1} << round_) >= ranks_; }
  [[nodiscard]] const Vote& result() const { return *heard_; }

  void vote(const Vote& vote, Transport& transport);
  /// May come before this rank's own vote.
  void hear(const AgreementRound& message, Transport& transport);

 private:
  void merge(const Vote& vote);
  void send_round(Transport& transport) const;
  void pass_finished_rounds(Transport& transport);

  int number_;
  int rank_;
  int ranks_;
  bool has_voted_ = false;
  int round_ = 0;
  std::uint64_t rounds_heard_ = 0;
  std::optional<Vote> heard_;
};

}  // namespace poolfft::scheduler
