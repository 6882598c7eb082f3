#include "scheduler/protocol/reductions.hpp"

#include <cmath>
#include <limits>

namespace poolfft::scheduler {

double neutral_element(tasks::Combination combination) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (combination == tasks::Combination::sum) return 0;
  return combination == tasks::Combination::minimum ? infinity : -infinity;
}

double combine(tasks::Combination combination, double a, double b) {
  if (combination == tasks::Combination::sum || std::isnan(a) || std::isnan(b)) return a + b;
  return combination == tasks::Combination::minimum ? std::min(a, b) : std::max(a, b);
}

Reductions::Reductions(const Pool& pool, std::span<ReducedValues> totals)
    : pool_(pool), totals_(totals), parent_(pool.rank() & (pool.rank() - 1)) {
  for (int stage = 0; stage < pool.stages(); ++stage) {
    if (pool.graph().stages[stage].reduced_values > 0) pending_.push_back({stage});
  }
  if (pending_.empty()) return;
  for (int bit = 1; (pool.rank() & bit) == 0 && pool.rank() + bit < pool.graph().ranks(); bit *= 2)
    children_.push_back(pool.rank() + bit);
  for (Pending& pending : pending_) pending.from_children.resize(children_.size());
}

void Reductions::hear(int peer, const PartialResult& message) {
  Pending& pending = *std::ranges::find(pending_, message.stage, &Pending::stage);
  const auto child = std::ranges::find(children_, peer);
  (child == children_.end() ? pending.total : pending.from_children[child - children_.begin()]) =
      message.values;
}

ReducedValues Reductions::of_subtree(const Pending& pending) const {
  const tasks::Stage& stage = pool_.graph().stages[pending.stage];
  const Pool::Queue& queue = pool_.queue(pending.stage, pool_.rank());
  ReducedValues values{};
  for (int index = 0; index < stage.reduced_values; ++index) {
    double& value = values[index] = neutral_element(stage.combination);
    for (Index task = 0; task < queue.tasks.size(); ++task)
      value = combine(stage.combination, value, queue.partials[task * stage.reduced_values + index]);
    for (const std::optional<ReducedValues>& child : pending.from_children)
      value = combine(stage.combination, value, (*child)[index]);
  }
  return values;
}

bool Reductions::advance(Gates& gates, Transport& transport) {
  bool any = false;
  for (Pending& pending : pending_) {
    if (!pending.is_passed_up && pool_.is_done(pending.stage, pool_.rank()) &&
        std::ranges::count(pending.from_children, std::optional<ReducedValues>{}) == 0) {
      any = pending.is_passed_up = true;
      if (pool_.rank() == 0) {
        pending.total = of_subtree(pending);
      } else {
        transport.send(parent_, PartialResult{pending.stage, of_subtree(pending)});
      }
    }
    if (!pending.total) continue;
    for (const int child : children_) transport.send(child, PartialResult{pending.stage, *pending.total});
    totals_[pool_.graph().stages[pending.stage].node] = *pending.total;
    gates.mark_reduced(pending.stage);
  }
  return std::erase_if(pending_, [](const Pending& pending) { return pending.total.has_value(); }) > 0 || any;
}

}  // namespace poolfft::scheduler
