#include "fft3d/planning/planner.hpp"

namespace poolfft::detail {

static_assert(grain::automatic == tasks::Tuning::automatic_grain &&
              grain::plane == tasks::Tuning::plane_grain);

Spread spread_of(int ranks, int nodes, bool needs_messages) {
  if (ranks == 1 || (nodes == 1 && !needs_messages)) return Spread::shared_memory;
  return nodes == ranks ? Spread::messages : Spread::some_messages;
}

tasks::Tuning tuning_for(const PlanOptions& options, const Settings& settings, int workers, Spread spread,
                         const PlanChoice& choice) {
  constexpr std::array modes{tasks::FusionMode::by_region, tasks::FusionMode::always,
                             tasks::FusionMode::never};
  const Fusion fusion = settings.fusion.resolve(options.fusion, Fusion::automatic);
  const Index block = settings.block.resolve(options.block, 0);
  const int waves = settings.waves.resolve(options.waves, 0);
  return {.grain = settings.grain.resolve(options.grain, grain::automatic),
          .fusion = modes[static_cast<std::size_t>(fusion != Fusion::automatic ? fusion : choice.fusion)],
          .workers = workers,
          .between_nodes = spread != Spread::shared_memory,
          .ranks_are_nodes = spread == Spread::messages,
          .tolerance = options.tolerance > 0 ? options.tolerance : settings.tolerance,
          .task_bytes = choice.task_bytes,
          .block = block > 0 ? block : choice.block,
          .waves = waves > 0 ? waves : choice.waves};
}

tasks::Tuning tuning_on_devices(const PlanOptions& options, const Settings& settings, int ranks) {
  // The tuner has timed arrays on the host only, so it has no choice for these.
  tasks::Tuning tuning =
      tuning_for(options, settings, 1, ranks > 1 ? Spread::some_messages : Spread::shared_memory);
  tuning.tolerance = 0;
  tuning.on_device = tuning.one_task = true;
  return tuning;
}

tasks::Graph plan_graph(const tasks::Problem& problem, const tasks::Call& call, const tasks::Tuning& tuning) {
  return tasks::with_block_and_waves(tasks::build_graph(problem, call, tuning), tuning);
}

tasks::Aliasing aliasing_of(const tasks::Problem& problem, bool in_place, bool overwrite_input) {
  if (in_place && !problem.sides_coincide()) return tasks::Aliasing::unlike;
  return in_place || overwrite_input ? tasks::Aliasing::disposable : tasks::Aliasing::separate;
}

Index buffer_elements(const tasks::Problem& problem, int rank) {
  const auto bytes = [rank](const tasks::Side& side) { return side.extent(rank) * side.element_bytes; };
  return tasks::divide_up(std::max(bytes(problem.input), bytes(problem.output)), problem.input.element_bytes);
}

GraphTable::GraphTable(const tasks::Problem& problem, const tasks::Tuning& tuning,
                       std::vector<tasks::Graph>& graphs) {
  for (const tasks::Aliasing aliasing :
       {tasks::Aliasing::separate, tasks::Aliasing::disposable, tasks::Aliasing::unlike}) {
    if (aliasing == tasks::Aliasing::unlike && problem.sides_coincide()) continue;
    for (const bool backward : {false, true}) {
      tasks::Graph graph = plan_graph(problem, {backward, aliasing}, tuning);
      const auto known =
          aliasing == tasks::Aliasing::separate ? graphs.end() : std::ranges::find(graphs, graph);
      graphs_[static_cast<std::size_t>(aliasing)][backward ? 1 : 0] = known - graphs.begin();
      if (known == graphs.end()) graphs.push_back(std::move(graph));
    }
  }
}

}  // namespace poolfft::detail
