// The agreement with which a call begins. Its votes can travel with the first data.
#pragma once

#include "scheduler/protocol/agreement.hpp"

namespace poolfft::scheduler {

/// A rank *opens* a call by sending each other rank data with its vote in front. If all do, that is the
/// agreement. If only some do, as where ranks make different calls, all go through both forms: the others
/// send empty openings, so that each receive meets its send.
class Joining {
 public:
  static constexpr int agreement = 0;

  Joining(const AgreementRoutes& routes, Transport& transport)
      : routes_(routes), transport_(transport), rounds_(agreement, routes) {}

  /// With `opens`, the caller starts the openings. `tag` is theirs.
  void vote(const Vote& vote, int tag, bool opens);
  [[nodiscard]] const Vote& own_vote() const { return *own_; }
  /// This rank has opened, and has heard of none that has not.
  [[nodiscard]] bool relies_on_openings() const { return own_ && !rounds_.has_voted(); }

  void hear(const AgreementRound& round);
  /// `vote` is that of a received one.
  void on_opening_done(const Transfer& transfer, const Vote* vote);

  /// All ranks' votes, once all have joined. Where they have all opened, this rank's own openings may
  /// still be on their way.
  [[nodiscard]] const Vote* verdict() const;
  [[nodiscard]] bool has_sent_openings() const { return sent_ == routes_.ranks - 1; }
  [[nodiscard]] bool has_heard(int rank) const { return tasks::contains(heard_, rank); }
  [[nodiscard]] bool has_heard_all() const { return std::ssize(heard_) == routes_.ranks - 1; }

 private:
  void follow_rounds();

  const AgreementRoutes& routes_;
  Transport& transport_;
  Agreement rounds_;
  std::optional<Vote> own_;
  std::optional<Vote> merged_;
  int tag_ = 0;
  bool has_heard_round_ = false;
  bool has_started_openings_ = false;
  int sent_ = 0;
  std::vector<int> heard_;
};

}  // namespace poolfft::scheduler
