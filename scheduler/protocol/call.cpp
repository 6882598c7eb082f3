#include "scheduler/protocol/call.hpp"

#include <climits>

namespace poolfft::scheduler {
namespace {

constexpr int landed_agreement = Joining::agreement + 1;
constexpr int quiet_agreement = landed_agreement + 1;
constexpr int barrier_agreement(int level) { return quiet_agreement + level; }

/// Work can move only in a call whose waves are announced, which costs a short call more than small
/// differences do.
bool is_planned(const Vote& verdict, const Exchange& exchange) {
  constexpr double most_unevenness = 2;
  if (!exchange.plan() || verdict.has(Vote::lacks_tags)) return false;
  return exchange.plan()->is_tiny || !exchange.dispatcher().policy().balances() ||
         (!verdict.has(Vote::is_unmeasured) && verdict.unevenness(Vote::recent_pace) < most_unevenness);
}

}  // namespace

void add_speeds(Vote& vote, const Speeds& speeds, int rank) {
  if (!speeds.has_history()) vote.traits |= Vote::is_unmeasured;
  vote.set_pace(Vote::pace, speeds.rank_pace(), rank);
  vote.set_pace(Vote::recent_pace, speeds.recent_rank_pace(), rank);
}

bool favours_opening(const Vote& verdict, const Exchange& exchange) {
  return is_planned(verdict, exchange) && exchange.plan()->opening &&
         !exchange.dispatcher().policy().barriers() && !verdict.has(Vote::may_fail | Vote::cannot_open) &&
         verdict.ranges[Vote::expected_graph].is_unanimous();
}

Call::Call(const AgreementRoutes& routes, Transport& transport, int first_tag, const Timeouts& timeouts,
           double now)
    : routes_(routes),
      transport_(transport),
      first_tag_(first_tag),
      joining_(routes, *this),
      landed_(landed_agreement, routes),
      quiet_(quiet_agreement, routes),
      thief_(Random{}.split(routes.rank)),
      detector_(routes.rank, routes.ranks, timeouts, now),
      partner_detector_(routes.rank, routes.ranks, timeouts, now) {}

void Call::join(const Vote& vote, double now) {
  joining_.vote(vote, first_tag_ + ShortCallPlan::opening_tag, false);
  watch_the_ring(now);
}

void Call::watch_the_ring(double now) {
  watches_partners_ = false;
  if (!routes_.targets.empty() && routes_.targets[0] != detector_.watcher()) detector_.greet(now, transport_);
}

void Call::open(const Vote& vote, Exchange& exchange) {
  exchange_ = &exchange;
  transfers_with_.resize(routes_.ranks);
  joining_.vote(vote, first_tag_ + ShortCallPlan::opening_tag, true);
  watches_partners_ = joining_.relies_on_openings();
  exchange.begin_openings(first_tag_, *this);
  dispatcher().open();
  dispatcher().gates().open_up_to(exchange.plan()->opening->harmless_level);
}

bool Call::have_all_opened() const {
  const Vote& votes = *verdict();
  return !votes.has(Vote::has_not_opened) && votes.ranges[Vote::signature].is_unanimous() &&
         votes.ranges[Vote::expected_graph].is_unanimous();
}

void Call::go_on(std::span<ReducedValues> totals, double now) {
  ends_on_node_ = true;
  exchange_->go_on(first_tag_, *this);
  begin_work(totals, now);
}

void Call::start(Exchange& exchange, std::span<ReducedValues> totals, double now) {
  exchange_ = &exchange;
  watches_partners_ = false;
  const Vote& votes = *verdict();
  if (is_planned(votes, exchange)) {
    ends_on_node_ = !votes.has(Vote::may_fail);
    exchange.begin_planned(first_tag_, *this);
  } else {
    exchange.begin_announced();
  }
  if (routes_.ranks > 1) dispatcher().speeds().record_other_rank(votes.best_pace(Vote::pace));
  dispatcher().open();
  if (dispatcher().pool().spans_nodes()) {
    const int slowest = votes.ranges[Vote::pace].highest_rank;
    const bool are_uneven = votes.unevenness(Vote::pace) > clearly_slower;
    if (are_uneven || votes.has(Vote::is_unmeasured))
      thief_.expect_slow_ranks(
          are_uneven && !dispatcher().pool().is_member(slowest) ? slowest : policies::Search::nobody);
  }
  begin_work(totals, now);
}

void Call::begin_work(std::span<ReducedValues> totals, double now) {
  is_working_ = true;
  detector_.note_that_all_have_joined();
  reductions_.emplace(dispatcher().pool(), totals);
  pass_barriers();
  for (const auto& [peer, message] : std::exchange(early_messages_, {})) on_message(peer, message, now);
}

void Call::decline() {
  exchange_ = nullptr;
  watches_partners_ = false;
  detector_.note_that_all_have_joined();
  detector_.send_leave(transport_);
}

Agreement& Call::agreement(int number) {
  if (number > quiet_agreement) return barriers_.try_emplace(number, number, routes_).first->second;
  return number == landed_agreement ? landed_ : quiet_;
}

void Call::on_message(int peer, const Message& message, double now) {
  detector_.hear(peer, message, now);
  if (watches_partners_) partner_detector_.hear(peer, now);
  if (std::holds_alternative<Heartbeat>(message) || std::holds_alternative<Leave>(message)) return;
  if (const auto* round = std::get_if<AgreementRound>(&message)) {
    if (round->agreement != Joining::agreement) return agreement(round->agreement).hear(*round, transport_);
    joining_.hear(*round);
    if (watches_partners_) watch_the_ring(now);
  } else if (!is_working_) {
    early_messages_.emplace_back(peer, message);
  } else if (const auto* notice = std::get_if<WaveNotice>(&message)) {
    exchange_->hear(peer, *notice, now);
  } else if (const auto* request = std::get_if<StealRequest>(&message)) {
    transport_.send(peer, answer(*exchange_, peer, *request, now));
  } else if (const auto* partial = std::get_if<PartialResult>(&message)) {
    reductions_->hear(peer, *partial);
  } else {
    thief_.on_reply(std::get<StealReply>(message), *exchange_, *this, now);
  }
}

void Call::start(const Transfer& transfer) {
  if (!transfers_with_.empty()) ++transfers_with_[transfer.peer];
  transport_.start(transfer);
}

bool Call::start_in_array(const Transfer& transfer, const tasks::WaveSide& side,
                          const tasks::Portion& portion) {
  const bool has_started = transport_.start_in_array(transfer, side, portion);
  if (has_started && !transfers_with_.empty()) ++transfers_with_[transfer.peer];
  return has_started;
}

void Call::on_transfer_done(const Transfer& transfer, const Vote* vote) {
  if (!transfers_with_.empty()) --transfers_with_[transfer.peer];
  if (transfer.is_opening) joining_.on_opening_done(transfer, vote);
  if (transfer.slot != Transfer::no_slot) exchange_->on_transfer_done(transfer);
}

bool Call::advance(double now) {
  if (exchange_ == nullptr) return false;
  if (!is_working_) return exchange_->advance(*this, now);
  bool progress = pass_barriers();
  if (dispatcher().pool().spans_nodes()) {
    progress = exchange_->advance(*this, now) || progress;
    const bool may_steal =
        !exchange_->is_planned() && dispatcher().policy().balances() && !landed_.is_decided();
    progress = (may_steal && thief_.ask_if_due(*exchange_, *this, now)) || progress;
  }
  progress = reductions_->advance(dispatcher().gates(), transport_) || progress;
  return cast_closing_votes() || progress;
}

/// The lowest closed level that must wait for all ranks.
std::optional<int> Call::next_barrier() const {
  std::optional<int> level;
  for (const tasks::Stage& stage : dispatcher().pool().graph().stages) {
    if (stage.level <= std::max(0, dispatcher().gates().open_level()) || (level && *level <= stage.level))
      continue;
    if (stage.after_barrier || dispatcher().policy().barriers()) level = stage.level;
  }
  return level;
}

bool Call::pass_barriers() {
  Gates& gates = dispatcher().gates();
  const int open_before = gates.open_level();
  if (open_before == INT_MAX) return false;
  for (std::optional<int> level = next_barrier(); level; level = next_barrier()) {
    Agreement& barrier = agreement(barrier_agreement(*level));
    if (!barrier.has_voted() && dispatcher().pool().is_done_below(*level)) barrier.vote({}, transport_);
    gates.open_up_to(barrier.is_decided() ? *level : *level - 1);
    if (!barrier.is_decided()) return gates.open_level() != open_before;
  }
  gates.open_up_to(INT_MAX);
  return true;
}

Vote Call::closing_vote() const {
  Vote vote;
  if (const std::optional<Pool::Failure> failure = dispatcher().pool().failure()) {
    vote.object(failure->rank, {ErrorKind::failure, failure->cause});
  }
  return vote;
}

bool Call::cast_closing_votes() {
  if (!landed_.has_voted()) {
    if (dispatcher().gates().open_level() != INT_MAX || !reductions_->is_done() ||
        !dispatcher().pool().is_done_below(INT_MAX) || (exchange_->is_planned() && is_transferring()))
      return false;
    landed_.vote(closing_vote(), transport_, ends_on_node_ ? Agreement::Among::node : Agreement::Among::all);
    return true;
  }
  if (last_agreement().is_decided() && !watches_partners_ && !detector_.has_sent_leave()) {
    detector_.send_leave(transport_);
    return true;
  }
  if (&last_agreement() != &quiet_ || !landed_.is_decided() || quiet_.has_voted() || is_transferring())
    return false;
  quiet_.vote(closing_vote(), transport_);
  return true;
}

const Agreement& Call::last_agreement() const {
  return dispatcher().pool().spans_nodes() && !exchange_->is_planned() ? quiet_ : landed_;
}

double Call::next_attempt(double now) const {
  const bool only_serves = exchange_ != nullptr && exchange_->only_serves_until() > now;
  const double asking = thief_.next_attempt();
  return only_serves && (asking <= now || asking > exchange_->only_serves_until())
             ? exchange_->only_serves_until()
             : asking;
}

bool Call::has_ended() const { return watches_partners_ ? landed_.is_decided() : detector_.is_over(); }

bool Call::has_landed() const {
  return is_working_ && !ends_on_node_ && landed_.is_decided() && !landed_.result().objection();
}

bool Call::awaits_partner(int peer) const {
  return joining_.has_heard_all() ? transfers_with_[peer] > 0 : !joining_.has_heard(peer);
}

// Once others may have left, the ring is enough: a rank's watcher stays until that rank has all it needs.
Call::Need Call::need_of(int rank) const {
  if (watches_partners_) return awaits_partner(rank) ? Need::likely : Need::none;
  if (!is_working_ && !detector_.has_sent_leave()) return Need::likely;
  if (holds_others()) return Need::certain;
  return detector_.awaits(rank) ? Need::likely : Need::none;
}

std::optional<Error> Call::failure() const {
  return is_working_ ? last_agreement().result().objection() : std::nullopt;
}

std::optional<Suspicion> Call::detect_failure(double now) {
  if (!watches_partners_) return detector_.keep(now, transport_);
  if (joining_.has_heard_all()) partner_detector_.note_that_all_have_joined(now);
  return partner_detector_.keep(now, transport_, [this](int peer) { return awaits_partner(peer); });
}

}  // namespace poolfft::scheduler
