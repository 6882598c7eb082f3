// A barrier that also merges votes: within each node first, and then between nodes.
#pragma once

#include <cstdint>
#include <vector>

#include "scheduler/protocol/messages.hpp"

namespace poolfft::scheduler {

/// Whom one rank tells what it has heard. Both levels are disseminations: in round k a rank tells the one 2^k
/// ahead. Between nodes only their first ranks take part, and these pass the result down a tree.
struct AgreementRoutes {
  AgreementRoutes(const tasks::NodeMap& nodes, int own_rank);

  int rank = 0;
  int ranks = 1;
  /// One for each round, those within the node first.
  std::vector<int> targets;
  int rounds_on_node = 0;
  bool awaits_parent = false;
  std::vector<int> children;
};

class Agreement {
 public:
  Agreement(int number, const AgreementRoutes& routes) : number_(number), routes_(routes) {}

  [[nodiscard]] bool has_voted() const { return has_voted_; }
  /// All have voted, and `result()` holds all their votes.
  [[nodiscard]] bool is_decided() const { return is_decided_; }
  [[nodiscard]] const Vote& result() const { return *heard_; }

  enum class Among { all, node };
  /// All ranks give the same `among`.
  void vote(const Vote& vote, Messenger& messenger, Among among = Among::all);
  /// May come before this rank's own vote.
  void hear(const AgreementRound& message, Messenger& messenger);

 private:
  void merge(const Vote& vote);
  [[nodiscard]] int name_of(int round) const;
  [[nodiscard]] bool has_heard(int name) const { return ((rounds_heard_ >> name) & 1U) != 0; }
  void proceed(Messenger& messenger);

  int number_;
  const AgreementRoutes& routes_;
  Among among_ = Among::all;
  bool has_voted_ = false;
  bool is_decided_ = false;
  int rounds_sent_ = 0;
  std::uint64_t rounds_heard_ = 0;
  std::optional<Vote> heard_;
};

}  // namespace poolfft::scheduler
