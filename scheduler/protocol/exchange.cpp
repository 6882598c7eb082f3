#include "scheduler/protocol/exchange.hpp"

#include <tuple>
#include <utility>

#include "scheduler/protocol/wave_size.hpp"

namespace poolfft::scheduler {

int Exchange::most_waves(int wave_buffers, const std::optional<ShortCallPlan>& plan) {
  return std::max(wave_buffers, plan ? static_cast<int>(plan->waves.size()) : 0);
}

Exchange::Exchange(Dispatcher& dispatcher, int wave_buffers, std::optional<ShortCallPlan> plan)
    : dispatcher_(dispatcher),
      memory_(dispatcher.pool().graph(), wave_buffers),
      plan_(std::move(plan)),
      server_(dispatcher, memory_) {}

void Exchange::reset(bool is_planned) {
  is_planned_ = is_planned;
  if (is_planned) dispatcher_.gates().drop_window();
  only_serves_until_ = pause_after_serving_ = 0;
  server_.reset();
  dispatcher_.waves().reset(is_planned                         ? static_cast<int>(plan_->waves.size())
                            : dispatcher_.pool().spans_nodes() ? memory_.wave_buffers
                                                               : 0);
}

void Exchange::begin_announced() { reset(false); }

void Exchange::begin_planned(int first_tag, Transport& transport) {
  reset(true);
  for (int slot = 0; slot < std::ssize(plan_->waves); ++slot) launch_planned(slot, first_tag, {}, transport);
  for (const ServedMessage& message : plan_->served) {
    Transfer& transfer = server_.add(message);
    transfer.tag += first_tag;
    transfer.is_opening = false;
  }
}

void Exchange::begin_openings(int first_tag, Transport& transport) {
  reset(true);
  launch_planned(0, first_tag, first_tag + ShortCallPlan::opening_tag, transport);
  for (const ServedMessage& message : plan_->served) {
    if (message.transfer.is_opening) server_.add(message).tag = first_tag + ShortCallPlan::opening_tag;
  }
}

void Exchange::go_on(int first_tag, Transport& transport) {
  for (int slot = 1; slot < std::ssize(plan_->waves); ++slot) launch_planned(slot, first_tag, {}, transport);
  for (const ServedMessage& message : plan_->served) {
    if (!message.transfer.is_opening) server_.add(message).tag += first_tag;
  }
}

void Exchange::launch_planned(int slot, int first_tag, std::optional<int> opening_tag, Transport& transport) {
  const ShortCallPlan::Wave& planned = plan_->waves[slot];
  Wave& wave = dispatcher_.waves()[slot];
  wave.run = planned.run;
  wave.fetches = planned.fetches;
  wave.commits = planned.commits;
  wave.has_announced_commits = true;
  for (WaveMessages* messages : {&wave.fetches, &wave.commits}) {
    for (Transfer& transfer : messages->transfers) {
      transfer.is_opening = transfer.is_opening && opening_tag;
      transfer.tag = transfer.is_opening ? *opening_tag : first_tag + transfer.tag;
    }
  }
  start_fetches(wave, transport);
}

void Exchange::start_fetches(Wave& wave, Transport& transport) {
  wave.serial = dispatcher_.waves().count_launch();
  wave.state = Wave::State::fetching;
  wave.transfers_left = wave.fetches.transfers.size();
  for (const Transfer& fetch : wave.fetches.transfers) transport.start(fetch);
}

/// Then the owners can keep room for its commits from the start, without keeping it from what the wave waits
/// for.
bool Exchange::waits_for_no_wave(const Wave& wave) const {
  const Pool& pool = dispatcher_.pool();
  const tasks::Stage& stage = pool.graph().stages[wave.run.stage];
  return (wave.fetches.transfers.empty() && pool.is_member(wave.run.home)) ||
         (!pool.awaits_sources(wave.run.stage) && stage.waits_for.empty() &&
          stage.awaited_reductions.empty());
}

void Exchange::launch(int slot, const TaskRun& run, Transport& transport) {
  const Pool& pool = dispatcher_.pool();
  Wave& wave = dispatcher_.waves()[slot];
  wave.run = run;
  std::ignore = lay_out_wave(pool.graph(), pool.nodes(), {run, pool.rank()}, slot, slot * memory_.slot_bytes,
                             wave.fetches, wave.commits);
  for (WaveMessages* messages : {&wave.fetches, &wave.commits}) {
    for (Transfer& transfer : messages->transfers) transfer.tag = transport.new_tag(transfer.peer);
  }
  start_fetches(wave, transport);
  announce(wave, wave.fetches);
  wave.has_announced_commits = waits_for_no_wave(wave);
  if (wave.has_announced_commits) announce(wave, wave.commits);
}

void Exchange::announce(const Wave& wave, const WaveMessages& messages) {
  for (const Transfer& transfer : messages.transfers) {
    WaveNotice::Entry entry{wave.run};
    (transfer.is_fetch() ? entry.fetch_tag : entry.commit_tag) = transfer.tag;
    unsent_.emplace_back(transfer.peer, entry);
  }
}

void Exchange::send_notices(Transport& transport) {
  const int rank = dispatcher_.pool().rank();
  std::ranges::stable_sort(unsent_, {}, [&](const auto& entry) {
    return std::pair{entry.first < rank, entry.first};
  });
  const double in_hand = seconds_in_hand(dispatcher_);
  for (auto next = unsent_.begin(); next != unsent_.end();) {
    const int peer = next->first;
    WaveNotice notice{.seconds_in_hand = in_hand};
    for (; next != unsent_.end() && next->first == peer; ++next) {
      if (notice.count > 0 && notice.entries[notice.count - 1].run == next->second.run) {
        notice.entries[notice.count - 1].commit_tag = next->second.commit_tag;
      } else if (notice.count < std::ssize(notice.entries)) {
        notice.entries[notice.count++] = next->second;
      } else {
        break;
      }
    }
    transport.send(peer, notice);
  }
  unsent_.clear();
}

void Exchange::hear(int peer, const WaveNotice& notice, double now) {
  server_.hear(peer, notice);
  const Pool& pool = dispatcher_.pool();
  const TaskRun& run = notice.entries[0].run;
  const Pool::Queue& queue = pool.queue(run.stage, pool.rank());
  const bool is_last_to_give = run.home == pool.rank() && run.first > 0 &&
                               queue.ready.contains(run.first - 1) &&
                               queue.unclaimed() <= tasks_kept_at_home(pool, run.stage);
  if (is_last_to_give) {
    only_serves_until_ = pause_after_serving_ = 0;
  } else {
    keep_supplied(run.stage, notice.seconds_in_hand, now);
  }
}

bool Exchange::is_slow() const { return dispatcher_.policy().balances() && dispatcher_.is_slow(); }

void Exchange::keep_supplied(int stage, double peers_seconds_in_hand, double now) {
  const double task_seconds = dispatcher_.task_cost(stage) * dispatcher_.speeds().recent_pace(0);
  pause_after_serving_ = peers_seconds_in_hand < task_seconds && is_slow() ? task_seconds : 0;
  only_serves_until_ = now + pause_after_serving_;
}

std::optional<TaskRun> Exchange::claim_wave_at(int home) const {
  const Pool& pool = dispatcher_.pool();
  std::optional<int> highest_level;
  for (auto [stage, end] = dispatcher_.gates().window(); stage < end; ++stage) {
    const Pool::Queue& queue = pool.queue(stage, home);
    const tasks::Stage& kind = pool.graph().stages[stage];
    if (!queue.crosses_nodes || queue.ready.size() == 0 || (kind.stays_home && home != pool.rank())) continue;
    if (!highest_level) highest_level = highest_launchable_level(dispatcher_);
    if (kind.level > *highest_level || !dispatcher_.gates().is_open(stage)) continue;
    if (const std::optional<TaskRun> run = pool.claim_wave(queue, tasks_to_launch(dispatcher_, queue)))
      return run;
  }
  return std::nullopt;
}

bool Exchange::launch_waves(Transport& transport) {
  const Pool& pool = dispatcher_.pool();
  Waves& waves = dispatcher_.waves();
  // Waves that start together share their notices.
  constexpr int buffers_for_pairs = 4;
  if (waves.slots() >= buffers_for_pairs && waves.room() < 2) return false;
  bool launched = false;
  constexpr int most_in_slow_hands = 2;
  const int most = is_slow() ? most_in_slow_hands : waves.slots();
  while (waves.room() > 0 && waves.in_hand() < most) {
    std::optional<TaskRun> run = claim_wave_at(pool.rank());
    for (const int neighbour : dispatcher_.neighbours()) {
      if (!run && dispatcher_.policy().balances()) run = claim_wave_at(neighbour);
    }
    if (!run) break;
    launch(*waves.reserve(), *run, transport);
    launched = true;
  }
  return launched;
}

/// A planned wave was never claimed, and one from another node was ready there. Neither says anything of its
/// sources on this node.
bool Exchange::may_compute(const TaskRun& wave) const {
  const Pool& pool = dispatcher_.pool();
  if (!is_planned_ && pool.is_member(wave.home)) return true;
  const int source = pool.graph().stages[wave.stage].source();
  const Box region = pool.region(wave);
  return dispatcher_.gates().is_open(wave.stage) &&
         std::ranges::all_of(pool.pieces(source, wave.home, region), [&](const tasks::Piece& piece) {
           return pool.holds(source, piece.rank, region);
         });
}

bool Exchange::advance_waves(Transport& transport) {
  Waves& waves = dispatcher_.waves();
  bool any = false;
  for (int slot = 0; slot < waves.slots(); ++slot) {
    Wave& wave = waves[slot];
    const Wave::State before = wave.state;
    if (wave.state == Wave::State::fetching && wave.transfers_left == 0 && may_compute(wave.run)) {
      wave.state = Wave::State::computing;
      wave.stage = wave.run.stage;
      wave.size = wave.run.count;
      wave.unfinished = wave.run.count;
      wave.ready.insert(0, wave.run.count);
      if (!wave.has_announced_commits) announce(wave, wave.commits);
    }
    if (wave.state == Wave::State::computing && wave.unfinished.load() == 0) {
      wave.state = Wave::State::committing;
      wave.transfers_left = wave.commits.transfers.size();
      for (const Transfer& commit : wave.commits.transfers) transport.start(commit);
    }
    if (wave.state == Wave::State::committing && wave.transfers_left == 0) wave.state = Wave::State::free;
    any = any || wave.state != before;
  }
  return any;
}

void Exchange::on_transfer_done(const Transfer& transfer) {
  transfer.is_of_own_wave() ? dispatcher_.waves().on_transfer_done(transfer)
                            : server_.on_transfer_done(transfer);
}

/// The other workers may all be in long tasks, and waking one takes longer than a tiny call's copies do.
void Exchange::watch_copies(double now) {
  constexpr double longest_wait = 2e-3;
  const CopyQueue& copies = dispatcher_.copies();
  if (std::exchange(copies_taken_, copies.taken()) != copies_taken_ || copies.is_empty())
    copies_moved_at_ = now;
  dispatcher_.set_caller_copies((is_planned_ && plan_->is_small) || now > copies_moved_at_ + longest_wait);
}

bool Exchange::advance(Transport& transport, double now) {
  constexpr double seconds_between_comparisons = 100e-6;
  if (now > compared_at_ + seconds_between_comparisons) {
    compared_at_ = now;
    dispatcher_.compare_speeds();
  }
  watch_copies(now);
  bool progress = server_.advance(transport);
  progress = advance_waves(transport) || progress;
  if (progress && !server_.is_idle()) only_serves_until_ = now + pause_after_serving_;
  const bool only_serves = now < only_serves_until_;
  dispatcher_.set_caller_only_serves(only_serves);
  const bool launches = !is_planned_ && !(only_serves && dispatcher_.speeds().workers() == 1);
  progress = (launches && launch_waves(transport)) || progress;
  if (!unsent_.empty()) send_notices(transport);
  dispatcher_.set_transferring(!is_idle());
  return progress;
}

}  // namespace poolfft::scheduler
