#include "scheduler/protocol/wave_size.hpp"

#include <cmath>

#include "tasks/grain.hpp"

namespace poolfft::scheduler {

int highest_launchable_level(const Dispatcher& dispatcher) {
  const Pool& pool = dispatcher.pool();
  int level = dispatcher.gates().open_level();
  for (auto [stage, end] = dispatcher.gates().window(); stage < end; ++stage) {
    const Pool::Queue& queue = pool.queue(stage, pool.rank());
    if (queue.crosses_nodes && queue.unclaimed() > 0)
      level = std::min(level, pool.graph().stages[stage].level);
  }
  return level;
}

Index tasks_to_launch(const Dispatcher& dispatcher, const Pool::Queue& queue) {
  const tasks::Stage& stage = dispatcher.pool().graph().stages[queue.stage];
  if (!dispatcher.policy().balances()) return stage.wave_tasks;
  // A slow rank's wave lasts no longer than this part of the stage does elsewhere.
  const double part = static_cast<double>(queue.tasks.size()) / 8;
  double slowness = dispatcher.speeds().slowness();
  // Until it has heard from others, it may be the slow one. Some policies never ask, so it stops waiting.
  constexpr double feared_slowness = 4;
  if (slowness == 0 && 2 * queue.unclaimed() > queue.tasks.size()) slowness = feared_slowness;
  if (slowness < clearly_slower) return stage.wave_tasks;
  const Index least = tasks::divide_up(tasks::small_task_bytes, tasks::bytes_of(stage, {{}, stage.tile}));
  return std::min(stage.wave_tasks, std::max<Index>(least, std::lround(part / slowness)));
}

double seconds_in_hand(const Dispatcher& dispatcher) {
  const Pool& pool = dispatcher.pool();
  double cost = 0;
  for (auto [stage, end] = dispatcher.gates().window(); stage < end; ++stage) {
    const Pool::Queue& queue = pool.queue(stage, pool.rank());
    if (!queue.crosses_nodes) cost += dispatcher.task_cost(stage) * static_cast<double>(queue.ready.size());
  }
  for (int slot = 0; slot < dispatcher.waves().slots(); ++slot) {
    const Wave& wave = dispatcher.waves()[slot];
    if (wave.state == Wave::State::computing)
      cost += dispatcher.task_cost(wave.run.stage) * static_cast<double>(wave.ready.size());
  }
  return cost * dispatcher.speeds().rank_pace();
}

Index tasks_kept_at_home(const Pool& pool, int stage) {
  return stage + 1 == pool.stages() && pool.graph().stages[stage].in_order ? 1 : 0;
}

}  // namespace poolfft::scheduler
