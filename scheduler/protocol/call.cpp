#include "scheduler/protocol/call.hpp"

#include <climits>
#include <tuple>

#include "scheduler/protocol/wave_transfers.hpp"

namespace poolfft::scheduler {
namespace {

constexpr int joining_agreement = 0;
constexpr int landed_agreement = 1;
constexpr int quiet_agreement = 2;
constexpr int barrier_agreement(int level) { return quiet_agreement + level; }

}  // namespace

Call::Call(int rank, int ranks, Transport& transport, const Timeouts& timeouts, double now)
    : rank_(rank),
      ranks_(ranks),
      transport_(transport),
      joining_(joining_agreement, rank, ranks),
      landed_(landed_agreement, rank, ranks),
      quiet_(quiet_agreement, rank, ranks),
      thief_(Random{}.split(rank)),
      detector_(rank, ranks, timeouts, now) {}

Agreement& Call::agreement(int number) {
  if (number > quiet_agreement) return barriers_.try_emplace(number, number, rank_, ranks_).first->second;
  return number == joining_agreement ? joining_ : number == landed_agreement ? landed_ : quiet_;
}

const Vote* Call::verdict() const { return joining_.is_decided() ? &joining_.result() : nullptr; }

void Call::start(Dispatcher& dispatcher, std::span<ReducedValues> totals, double now) {
  dispatcher_ = &dispatcher;
  reductions_.emplace(dispatcher.pool(), totals);
  dispatcher.open();
  pass_barriers();
  for (const auto& [peer, message] : std::exchange(early_messages_, {})) on_message(peer, message, now);
}

void Call::on_message(int peer, const Message& message, double now) {
  detector_.hear(peer, message, now);
  if (std::holds_alternative<Heartbeat>(message) || std::holds_alternative<Leave>(message)) return;
  if (const auto* round = std::get_if<AgreementRound>(&message)) {
    agreement(round->agreement).hear(*round, transport_);
  } else if (dispatcher_ == nullptr) {
    early_messages_.emplace_back(peer, message);
  } else if (const auto* fetch = std::get_if<FetchRequest>(&message)) {
    waiting_transfers_.push_back({Transfer::Kind::fetch_send, peer, *fetch});
  } else if (const auto* commit = std::get_if<CommitNotice>(&message)) {
    waiting_transfers_.push_back({Transfer::Kind::commit_receive, peer, *commit});
  } else if (const auto* request = std::get_if<StealRequest>(&message)) {
    transport_.send(peer, answer(*dispatcher_, peer, *request));
  } else if (const auto* partial = std::get_if<PartialResult>(&message)) {
    reductions_->hear(peer, *partial);
  } else {
    thief_.on_reply(std::get<StealReply>(message), *dispatcher_, transport_, now);
  }
}

void Call::on_transfer_done(const Transfer& transfer) {
  if (transfer.uses_buffer()) return dispatcher_->waves().on_transfer_done(transfer);
  --transfers_served_;
  const Pool& pool = dispatcher_->pool();
  const Portion& portion = transfer.portion;
  std::ignore =
      transfer.is_fetch()
          ? pool.count_read(portion.stage, rank_, portion.box.size())
          : pool.land(portion.stage, pool.graph().stages[portion.stage].destination(), rank_, portion.box);
}

bool Call::advance(double now) {
  if (dispatcher_ == nullptr) return false;
  bool progress = pass_barriers();
  if (dispatcher_->pool().spans_nodes()) {
    progress = serve_peers() || progress;
    progress =
        advance_waves(
            dispatcher_->waves(), [this](const TaskRun& wave) { return may_start(wave); }, transport_) ||
        progress;
    progress = launch_waves() || progress;
    const bool may_steal = dispatcher_->policy().balances() && !landed_.is_decided();
    progress = (may_steal && thief_.ask_if_due(*dispatcher_, transport_, now)) || progress;
  }
  progress = reductions_->advance(dispatcher_->gates(), transport_) || progress;
  return cast_closing_votes() || progress;
}

/// A wave from another node was ready there, which says nothing of its sources on this one.
bool Call::may_start(const TaskRun& wave) const {
  const Pool& pool = dispatcher_->pool();
  if (pool.is_member(wave.home)) return true;
  const int source = pool.graph().stages[wave.stage].source();
  return dispatcher_->gates().is_open(wave.stage) && std::ranges::all_of(pool.members(), [&](int member) {
           return pool.holds(source, member, pool.region(wave));
         });
}

/// The lowest closed level that must wait for all ranks.
std::optional<int> Call::next_barrier() const {
  std::optional<int> level;
  for (const tasks::Stage& stage : dispatcher_->pool().graph().stages) {
    if (stage.level <= dispatcher_->gates().open_level() || (level && *level <= stage.level)) continue;
    if (stage.after_barrier || dispatcher_->policy().barriers()) level = stage.level;
  }
  return level;
}

bool Call::pass_barriers() {
  const int open_before = dispatcher_->gates().open_level();
  if (open_before == INT_MAX) return false;
  for (std::optional<int> level = next_barrier(); level; level = next_barrier()) {
    Agreement& barrier = agreement(barrier_agreement(*level));
    if (!barrier.has_voted() && dispatcher_->pool().is_done_below(*level)) barrier.vote({}, transport_);
    dispatcher_->gates().open_up_to(barrier.is_decided() ? *level : *level - 1);
    if (!barrier.is_decided()) return dispatcher_->gates().open_level() != open_before;
  }
  dispatcher_->gates().open_up_to(INT_MAX);
  return true;
}

/// Needs no buffer, so it never waits for this rank's own waves.
bool Call::serve_peers() {
  const Pool& pool = dispatcher_->pool();
  const std::size_t served = std::erase_if(waiting_transfers_, [&](const Transfer& transfer) {
    const Portion& portion = transfer.portion;
    if (!dispatcher_->gates().is_clear(portion.stage)) return false;
    if (transfer.is_fetch() && !pool.holds(pool.graph().stages[portion.stage].source(), rank_, portion.box))
      return false;
    ++transfers_served_;
    transport_.start(transfer);
    return true;
  });
  return served > 0;
}

bool Call::launch_waves() {
  const Pool& pool = dispatcher_->pool();
  Waves& waves = dispatcher_->waves();
  const auto claim_at = [&](int home) -> std::optional<TaskRun> {
    const int level = highest_launchable_level(*dispatcher_);
    for (int stage = 0; stage < pool.stages(); ++stage) {
      const Pool::Queue& queue = pool.queue(stage, home);
      const tasks::Stage& kind = pool.graph().stages[stage];
      if (!queue.crosses_nodes || kind.level > level || queue.ready.size() == 0) continue;
      if ((kind.stays_home && home != rank_) || !dispatcher_->gates().is_open(stage)) continue;
      if (const std::optional<TaskRun> run = pool.claim_wave(queue, tasks_to_launch(*dispatcher_, queue)))
        return run;
    }
    return std::nullopt;
  };

  bool launched = false;
  while (const std::optional<int> slot = waves.reserve()) {
    std::optional<TaskRun> run = claim_at(rank_);
    for (const int neighbour : pool.members()) {
      if (!run && neighbour != rank_ && dispatcher_->policy().balances()) run = claim_at(neighbour);
    }
    if (!run) {
      waves.release(*slot);
      break;
    }
    launch_wave(waves, *slot, *run, pool, transport_);
    launched = true;
  }
  return launched;
}

Vote Call::closing_vote() const {
  Vote vote;
  if (const std::optional<Pool::Failure> failure = dispatcher_->pool().failure()) {
    vote.object(failure->rank, {ErrorKind::failure, failure->cause});
  }
  return vote;
}

bool Call::cast_closing_votes() {
  const Pool& pool = dispatcher_->pool();
  if (!landed_.has_voted()) {
    if (dispatcher_->gates().open_level() != INT_MAX || !reductions_->is_done() ||
        !pool.is_done_below(INT_MAX))
      return false;
    landed_.vote(closing_vote(), transport_);
    return true;
  }
  if (last_agreement().is_decided() && !detector_.has_sent_leave()) {
    detector_.send_leave(transport_);
    return true;
  }
  if (!pool.spans_nodes() || !landed_.is_decided() || quiet_.has_voted() || is_transferring()) return false;
  quiet_.vote(closing_vote(), transport_);
  return true;
}

const Agreement& Call::last_agreement() const { return dispatcher_->pool().spans_nodes() ? quiet_ : landed_; }

bool Call::has_ended() const { return detector_.is_over(); }

bool Call::is_complete() const { return landed_.is_decided(); }

bool Call::others_may_have_left() const { return dispatcher_ != nullptr && last_agreement().has_voted(); }

std::optional<Error> Call::failure() const {
  return dispatcher_ != nullptr ? last_agreement().result().objection() : std::nullopt;
}

bool Call::is_transferring() const {
  return transfers_served_ > 0 || (dispatcher_ != nullptr && !dispatcher_->waves().is_idle());
}

}  // namespace poolfft::scheduler
