#include "tasks/short_call.hpp"

#include <utility>

#include "tasks/grain.hpp"

namespace poolfft::tasks {
namespace {

constexpr int most_opening_ranks = 256;

bool crosses(const Graph& graph, const Stage& stage) {
  return stage.action == Action::transform && !needs_no_other_rank(graph, stage);
}

bool is_harmless(const Graph& graph, const Stage& stage) {
  const auto is_workspace = [&](const Value& value) {
    return std::ranges::all_of(
        value.pieces, [&](const Piece& piece) { return static_cast<int>(piece.storage) >= graph.arguments; });
  };
  const Value& source = graph.source_of(stage);
  return stage.action == Action::transform && !stage.calls_function() &&
         is_workspace(graph.destination_of(stage)) && (!source.disposable || is_workspace(source));
}

bool reaches_all_ranks(const Graph& graph, int stage, bool is_fetch) {
  const NodeMap nodes = separate_nodes(graph.ranks());
  const Stage& own = graph.stages[stage];
  for (int home = 0; home < graph.ranks(); ++home) {
    const std::vector<TaskRun> waves = waves_of(graph, stage, home);
    if (waves.empty() || (!is_fetch && lies_elsewhere(graph.source_of(own), own.homes[home], nodes, home)))
      return false;
    const std::vector<Bundle> bundles = bundles_of(graph, nodes, {waves[0], home, is_fetch});
    if (std::ssize(bundles) + 1 < graph.ranks() ||
        std::ranges::max(bundles, {}, &Bundle::bytes).bytes > opening_capacity(graph.ranks()))
      return false;
  }
  return true;
}

}  // namespace

Index crossing_bytes(const Graph& graph) {
  const auto largest = [](const Value& value) {
    return std::ranges::max(value.owners, {}, &Box::size).size() * value.element_bytes;
  };
  Index bytes = 0;
  for (const Stage& stage : graph.stages) {
    if (crosses(graph, stage))
      bytes += std::max(
          {home_bytes(stage), largest(graph.source_of(stage)), largest(graph.destination_of(stage))});
  }
  return bytes;
}

bool is_short(const Graph& graph, int workers, int wave_buffers) {
  if (crossing_bytes(graph) > short_call_bytes(workers)) return false;
  std::size_t total = 0;
  for (int stage = 0; stage < std::ssize(graph.stages); ++stage) {
    if (!crosses(graph, graph.stages[stage])) continue;
    std::size_t most = 0;
    for (int home = 0; home < graph.ranks(); ++home)
      most = std::max(most, waves_of(graph, stage, home).size());
    total += most;
    if (std::cmp_greater(most, wave_buffers) || total > most_short_call_waves) return false;
  }
  return true;
}

std::optional<Opening> opening_of(const Graph& graph) {
  const auto first =
      std::ranges::find_if(graph.stages, [&](const Stage& stage) { return crosses(graph, stage); });
  if (graph.ranks() > most_opening_ranks || first == graph.stages.end()) return std::nullopt;
  const auto number = static_cast<int>(first - graph.stages.begin());
  for (const bool is_fetch : {true, false}) {
    const int level = is_fetch ? first->level - 1 : first->level;
    const auto is_in_the_way = [&](const Stage& stage) {
      if (stage.level > level && &stage != &*first) return false;
      return stage.after_barrier || !stage.waits_for.empty() ||
             (&stage != &*first && crosses(graph, stage)) ||
             (stage.level <= level && !is_harmless(graph, stage));
    };
    if (std::ranges::none_of(graph.stages, is_in_the_way) && reaches_all_ranks(graph, number, is_fetch))
      return Opening{number, is_fetch, level};
  }
  return std::nullopt;
}

Index opening_capacity(int ranks) { return round_up((Index{5} << 20) / ranks, 4096); }

}  // namespace poolfft::tasks
