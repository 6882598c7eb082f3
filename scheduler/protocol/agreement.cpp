#include "scheduler/protocol/agreement.hpp"

namespace poolfft::scheduler {
namespace {

// Nodes differ in size, so rounds have names that do not depend on it.
constexpr int first_round_between_nodes = 31;
constexpr int from_parent = 63;

}  // namespace

AgreementRoutes::AgreementRoutes(const tasks::NodeMap& nodes, int own_rank)
    : rank(own_rank), ranks(static_cast<int>(nodes.size())) {
  std::vector<int> members;
  std::vector<int> firsts;
  std::vector<bool> is_seen(std::ranges::max(nodes) + 1);
  for (int other = 0; other < ranks; ++other) {
    if (nodes[other] == nodes[rank]) members.push_back(other);
    if (!is_seen[nodes[other]]) firsts.push_back(other);
    is_seen[nodes[other]] = true;
  }
  const auto disseminate = [&](const std::vector<int>& group) {
    const std::size_t place = std::ranges::find(group, rank) - group.begin();
    for (std::size_t step = 1; step < group.size(); step *= 2)
      targets.push_back(group[(place + step) % group.size()]);
    return place;
  };
  const std::size_t place = disseminate(members);
  rounds_on_node = static_cast<int>(targets.size());
  if (firsts.size() == 1) return;
  awaits_parent = place > 0;
  if (place == 0) disseminate(firsts);
  constexpr std::size_t branches = 8;
  for (std::size_t child = place * branches + 1; child <= (place + 1) * branches && child < members.size();
       ++child)
    children.push_back(members[child]);
}

void Agreement::vote(const Vote& vote, Messenger& messenger, Among among) {
  merge(vote);
  among_ = among;
  has_voted_ = true;
  proceed(messenger);
}

void Agreement::hear(const AgreementRound& message, Messenger& messenger) {
  merge(message.vote);
  rounds_heard_ |= std::uint64_t{1} << message.round;
  if (has_voted_) proceed(messenger);
}

void Agreement::merge(const Vote& vote) {
  if (heard_) {
    heard_->merge(vote);
  } else {
    heard_ = vote;
  }
}

int Agreement::name_of(int round) const {
  return round < routes_.rounds_on_node ? round : first_round_between_nodes + round - routes_.rounds_on_node;
}

void Agreement::proceed(Messenger& messenger) {
  const int rounds = among_ == Among::all ? static_cast<int>(routes_.targets.size()) : routes_.rounds_on_node;
  for (;; ++rounds_sent_) {
    if (rounds_sent_ > 0 && !has_heard(name_of(rounds_sent_ - 1))) return;
    if (rounds_sent_ == rounds) break;
    messenger.send(routes_.targets[rounds_sent_], AgreementRound{number_, name_of(rounds_sent_), *heard_});
  }
  is_decided_ = among_ == Among::node || !routes_.awaits_parent || has_heard(from_parent);
  if (!is_decided_ || among_ == Among::node) return;
  for (const int child : routes_.children)
    messenger.send(child, AgreementRound{number_, from_parent, *heard_});
}

}  // namespace poolfft::scheduler
