#include "scheduler/protocol/agreement.hpp"

namespace poolfft::scheduler {

void Agreement::vote(const Vote& vote, Transport& transport) {
  merge(vote);
  has_voted_ = true;
  send_round(transport);
  pass_finished_rounds(transport);
}

void Agreement::hear(const AgreementRound& message, Transport& transport) {
  merge(message.vote);
  rounds_heard_ |= std::uint64_t{1} << message.round;
  pass_finished_rounds(transport);
}

void Agreement::merge(const Vote& vote) {
  if (heard_) {
    heard_->merge(vote);
  } else {
    heard_ = vote;
  }
}

void Agreement::send_round(Transport& transport) const {
  if (is_decided()) return;
  transport.send(static_cast<int>((rank_ + (Index{1} << round_)) % ranks_),
                 AgreementRound{number_, round_, *heard_});
}

void Agreement::pass_finished_rounds(Transport& transport) {
  while (has_voted_ && ((rounds_heard_ >> round_) & 1U) != 0) {
    ++round_;
    send_round(transport);
  }
}

}  // namespace poolfft::scheduler
