#include "scheduler/protocol/joining.hpp"

#include <utility>

namespace poolfft::scheduler {

void Joining::vote(const Vote& vote, int tag, bool opens) {
  own_ = vote;
  own_->traits |= opens ? Vote::has_opened : Vote::has_not_opened;
  tag_ = tag;
  has_started_openings_ = opens;
  if (opens) merged_ = own_;
  follow_rounds();
}

void Joining::hear(const AgreementRound& round) {
  has_heard_round_ = true;
  rounds_.hear(round, transport_);
  if (own_) follow_rounds();
}

void Joining::follow_rounds() {
  if (!rounds_.has_voted() && (has_heard_round_ || !has_started_openings_)) rounds_.vote(*own_, transport_);
  if (!rounds_.is_decided() || !rounds_.result().has(Vote::has_opened) ||
      std::exchange(has_started_openings_, true))
    return;
  for (int peer = 0; peer < routes_.ranks; ++peer) {
    if (peer == routes_.rank) continue;
    for (const Transfer::Kind kind : {Transfer::Kind::fetch_receive, Transfer::Kind::commit_send})
      transport_.start({.kind = kind, .peer = peer, .tag = tag_, .is_opening = true});
  }
}

void Joining::on_opening_done(const Transfer& transfer, const Vote* vote) {
  if (transfer.is_send()) {
    ++sent_;
    return;
  }
  heard_.push_back(transfer.peer);
  if (merged_) merged_->merge(*vote);
}

const Vote* Joining::verdict() const {
  if (relies_on_openings()) return has_heard_all() ? &*merged_ : nullptr;
  const bool awaits_openings = has_started_openings_ && !(has_heard_all() && has_sent_openings());
  return rounds_.is_decided() && !awaits_openings ? &rounds_.result() : nullptr;
}

}  // namespace poolfft::scheduler
