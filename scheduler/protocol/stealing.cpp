#include "scheduler/protocol/stealing.hpp"

#include <climits>
#include <limits>
#include <utility>

#include "scheduler/protocol/wave_size.hpp"

namespace poolfft::scheduler {
namespace {

constexpr double shortest_pause = 100e-6;
constexpr double longest_idle_pause = 2e-3;

double cost_of(const tasks::Stage& stage, Index tasks) {
  return stage.cost({{}, stage.tile}) * static_cast<double>(tasks);
}

/// Many ranks can share what a slow one gives up only if it comes in small parts.
Index tasks_to_give(const Pool& pool, int stage) {
  constexpr Index parts = 16;
  return std::clamp<Index>(pool.queue(stage, pool.rank()).tasks.size() / parts, 1,
                           pool.graph().stages[stage].wave_tasks);
}

/// The lowest level of which this rank has tasks to start or waves in hand. With none it is INT_MAX.
int current_level(const Dispatcher& dispatcher) {
  const Pool& pool = dispatcher.pool();
  const std::vector<tasks::Stage>& stages = pool.graph().stages;
  int level = INT_MAX;
  for (auto [stage, end] = dispatcher.gates().window(); stage < end; ++stage) {
    if (pool.queue(stage, pool.rank()).unclaimed() > 0) level = std::min(level, stages[stage].level);
  }
  for (int slot = 0; slot < dispatcher.waves().slots(); ++slot) {
    const Wave& wave = dispatcher.waves()[slot];
    if (wave.is_in_hand()) level = std::min(level, stages[wave.run.stage].level);
  }
  return level;
}

/// The cost of the tasks of a level that this rank has yet to compute.
double backlog(const Dispatcher& dispatcher, int level) {
  const Pool& pool = dispatcher.pool();
  const std::vector<tasks::Stage>& stages = pool.graph().stages;
  double cost = 0;
  for (auto [stage, end] = dispatcher.gates().window(); stage < end; ++stage) {
    if (stages[stage].level == level)
      cost += cost_of(stages[stage], pool.queue(stage, pool.rank()).unclaimed());
  }
  for (int slot = 0; slot < dispatcher.waves().slots(); ++slot) {
    const Wave& wave = dispatcher.waves()[slot];
    if (!wave.is_in_hand() || stages[wave.run.stage].level != level) continue;
    cost += cost_of(stages[wave.run.stage],
                    wave.state == Wave::State::computing ? wave.unfinished.load() : wave.run.count);
  }
  return cost;
}

/// The bytes of a wave's source and destination that cross the network.
struct Crossing {
  double if_kept = 0;
  double from_here_if_given = 0;
  double at_asker = 0;
};

Crossing crossing_of(const Pool& pool, const tasks::Stage& stage, const Box& region, int asker) {
  Crossing crossing;
  const auto add = [&](const tasks::Value& value, const Box& box) {
    for (const tasks::Piece& piece : value.pieces) {
      const auto bytes = static_cast<double>(intersection(piece.box, box).size() * value.element_bytes);
      if (bytes == 0) continue;
      if (!pool.is_member(piece.rank)) crossing.if_kept += bytes;
      if (piece.rank == pool.rank()) crossing.from_here_if_given += bytes;
      if (!pool.same_node(piece.rank, asker)) crossing.at_asker += bytes;
    }
  };
  add(pool.graph().source_of(stage), region);
  add(pool.graph().destination_of(stage), stage.written(region));
  return crossing;
}

policies::Move estimate(const Dispatcher& dispatcher, const TaskRun& run, int asker, double backlog_there,
                        const StealRequest& request) {
  const Pool& pool = dispatcher.pool();
  const tasks::Stage& stage = pool.graph().stages[run.stage];
  const Box region = pool.region(run);
  const double cost = stage.cost(region);
  const double pace = dispatcher.speeds().rank_pace();
  const double wire = dispatcher.speeds().seconds_per_byte();
  const Crossing bytes = crossing_of(pool, stage, region, asker);

  const double asker_pace = request.pace > 0 ? request.pace : pace;
  return {cost * pace, (bytes.from_here_if_given - bytes.if_kept) * wire,
          (backlog_there / cost + 1) * (cost * asker_pace + bytes.at_asker * request.seconds_per_byte),
          backlog(dispatcher, stage.level) / cost * (cost * pace + bytes.if_kept * wire)};
}

}  // namespace

StealReply answer(Exchange& exchange, int asker, const StealRequest& request, double now) {
  const Dispatcher& dispatcher = exchange.dispatcher();
  const Pool& pool = dispatcher.pool();
  Speeds& speeds = dispatcher.speeds();
  speeds.record_other_rank(request.pace);
  const double pace = speeds.rank_pace();
  // Somebody faster will ask soon.
  const bool asker_is_slow = request.pace * speeds.slowness() > clearly_slower * pace;
  for (int index = 0; index < pool.stages() && !asker_is_slow; ++index) {
    const tasks::Stage& stage = pool.graph().stages[index];
    const Pool::Queue& queue = pool.queue(index, pool.rank());
    if (stage.level > request.highest_level || queue.ready.size() == 0) continue;
    // On another node, other values would be rounded.
    if (!stage.fits_wave_buffer || stage.stays_home || stage.rounded_width > 0 ||
        !dispatcher.gates().is_open(index))
      continue;
    // The asker is done with lower levels, and all else that it has waits for those.
    const double backlog_there = stage.level == request.highest_level ? request.backlog : 0;
    const Index count = tasks_to_give(pool, index);
    const bool asker_has_plenty = backlog_there > cost_of(stage, dispatcher.waves().slots() * count);
    if (asker_has_plenty && pace < clearly_slower * request.pace) continue;
    const Index spare = queue.unclaimed() - tasks_kept_at_home(pool, index);
    const std::optional<TaskRun> run =
        spare > 0 ? Pool::last_ready(queue, std::min(count, spare)) : std::nullopt;
    if (!run || !dispatcher.policy().accept(estimate(dispatcher, *run, asker, backlog_there, request)))
      continue;
    if (!pool.claim(*run)) continue;
    exchange.keep_supplied(index, request.seconds_in_hand, now);
    return {*run, pace};
  }
  return {.pace = pace};
}

/// A busy rank asks about as often as a slow one can give. Replies count only as they cover the other ranks.
double Thief::pause(const Dispatcher& dispatcher) const {
  // What a slow rank has left may wait for the waves that it has just given, and then be gone in a moment.
  const int prompt_retries = refusals_ > 0 && replies_of_equals_ == 0 ? 16 : 0;
  if (!is_busy_ && (has_given_ || refusals_ < prompt_retries)) return 0;
  const Pool& pool = dispatcher.pool();
  // The first stage stands for all.
  const double wave_cost = pool.stages() > 0 ? cost_of(pool.graph().stages[0], tasks_to_give(pool, 0)) : 0;
  const double wave_seconds = wave_cost * dispatcher.speeds().rank_pace();
  const double first = std::max(shortest_pause, wave_seconds / (is_busy_ ? 4 : 8));
  constexpr int most_doublings = 6;
  const int in_vain = is_busy_ ? replies_of_equals_ : refusals_ - prompt_retries;
  const double pause = first * (1 << std::min(in_vain / pool.graph().ranks(), most_doublings));
  return is_busy_ ? pause : std::min(pause, longest_idle_pause);
}

bool Thief::ask_if_due(Exchange& exchange, Transport& transport, double now) {
  if (slot_ || now < exchange.only_serves_until()) return false;
  const Dispatcher& dispatcher = exchange.dispatcher();
  Waves& waves = dispatcher.waves();
  const bool is_busy =
      (asks_while_busy_ ? waves.is_computing() : !waves.is_idle()) || dispatcher.has_work_on_node();
  const bool was_busy = std::exchange(is_busy_, is_busy);
  if (was_busy != is_busy) refusals_ = 0;
  // Among equal ranks, a short wait is no sign of a slow one.
  if (!asks_while_busy_ && (is_busy || was_busy)) last_reply_ = now;
  next_attempt_ = is_busy && !asks_while_busy_ ? std::numeric_limits<double>::infinity()
                                               : last_reply_ + pause(dispatcher);
  if (now < next_attempt_) return false;
  const double pace = dispatcher.speeds().rank_pace();
  const int level = std::min(current_level(dispatcher), highest_launchable_level(dispatcher));
  const double own_work = backlog(dispatcher, level);
  // Until it has run a task, it cannot say how long its own will take.
  if (pace == 0 && own_work > 0) return false;
  slot_ = waves.reserve();
  if (!slot_) return false;
  const Pool& pool = dispatcher.pool();
  const int ranks = pool.graph().ranks();
  victim_ = dispatcher.policy().choose_whom_to_ask(
      {pool.rank(), ranks, pool.nodes().data(), victim_, has_given_}, random_);
  if (victim_ < 0 || victim_ >= ranks || pool.is_member(victim_)) {
    on_reply({}, exchange, transport, now);
    return false;
  }
  transport.send(victim_, StealRequest{level, own_work, pace, dispatcher.speeds().seconds_per_byte(),
                                       seconds_in_hand(dispatcher)});
  return true;
}

void Thief::on_reply(const StealReply& reply, Exchange& exchange, Transport& transport, double now) {
  const Dispatcher& dispatcher = exchange.dispatcher();
  const int slot = *std::exchange(slot_, std::nullopt);
  dispatcher.speeds().record_other_rank(reply.pace);
  has_given_ = reply.wave.count > 0;
  const bool is_slower = reply.pace > clearly_slower * dispatcher.speeds().rank_pace();
  asks_while_busy_ = asks_while_busy_ || (has_given_ && is_slower);
  replies_of_equals_ = is_slower ? 0 : replies_of_equals_ + 1;
  has_given_ ? exchange.launch(slot, reply.wave, transport) : dispatcher.waves().release(slot);
  refusals_ = has_given_ ? 0 : refusals_ + 1;
  last_reply_ = now;
  next_attempt_ = now + pause(dispatcher);
}

}  // namespace poolfft::scheduler
