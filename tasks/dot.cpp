#include "tasks/dot.hpp"

#include <iomanip>
#include <ostream>
#include <set>

#include <poolfft/error.hpp>

namespace poolfft::tasks {
namespace {

const char* colour_of(const Stage& stage) {
  if (stage.operation.steps.size() != 1) return "#e5d8f2";
  constexpr std::array<const char*, 3> by_axis{"#f8cfc4", "#fbeab5", "#cde8cf"};
  return by_axis[stage.operation.steps[0].axis];
}

/// Calls `visit(task, joins, owner, join)` for each join of `value` that a task of `rank` reads or writes.
template <class Visit>
void for_each_edge(const Graph& graph, const Stage& stage, int rank, int value, bool is_written,
                   Visit visit) {
  const Tiling tasks = stage.tasks(rank);
  if (tasks.size() == 0 || !graph.has_joins(value)) return;
  const auto touched = [&](const Box& region) { return is_written ? stage.written(region) : region; };
  for (int owner = 0; owner < graph.ranks(); ++owner) {
    const Tiling joins = graph.values[value].joins(owner);
    if (joins.size() == 0 || intersection(joins.box(), touched(tasks.box())).empty()) continue;
    for (Index task = 0; task < tasks.size(); ++task)
      joins.for_each_overlap(touched(tasks.tile(task)),
                             [&](Index join, const Box&) { visit(task, joins, owner, join); });
  }
}

/// Before anything is written. Graphviz gives up long before this limit.
void check_drawing_size(const Graph& graph, int rank) {
  constexpr Index most_parts = 1'000'000;
  Index parts = 0;
  const auto add = [&](Index count) {
    parts += count;
    if (parts <= most_parts) return;
    throw Error(ErrorKind::limit, "the drawing would have more than the limit of " +
                                      std::to_string(most_parts) +
                                      " tasks and edges; choose a smaller shape or a coarser grain");
  };
  for (const Stage& stage : graph.stages) add(stage.tasks(rank).size());
  for (const Stage& stage : graph.stages) {
    for (const bool is_written : {false, true}) {
      for (const int value : is_written ? stage.destinations : stage.sources)
        for_each_edge(graph, stage, rank, value, is_written, [&](auto&&...) { add(1); });
    }
  }
}

}  // namespace

void write_dot(std::ostream& out, const Graph& graph, int rank) {
  check_drawing_size(graph, rank);
  out << "digraph poolfft {\n  rankdir=LR;\n  node [fontname=\"sans-serif\", fontsize=10];\n";
  std::set<std::string> drawn;
  for (std::size_t index = 0; index < graph.stages.size(); ++index) {
    const Stage& stage = graph.stages[index];
    const Tiling tasks = stage.tasks(rank);
    const auto name_of = [&](Index task) {
      return "task_" + std::to_string(index) + "_" + std::to_string(task);
    };
    for (Index task = 0; task < tasks.size(); ++task) {
      out << "  " << name_of(task) << " [shape=box, style=filled, fillcolor=\"" << colour_of(stage)
          << "\", label=\"" << stage.name() << " " << tasks.tile(task) << "\"];\n";
    }
    for (const bool is_written : {false, true}) {
      for (const int value : is_written ? stage.destinations : stage.sources) {
        const auto draw = [&](Index task, const Tiling& joins, int owner, Index join) {
          const std::string name =
              "join_" + std::to_string(value) + "_" + std::to_string(owner) + "_" + std::to_string(join);
          if (drawn.insert(name).second) {
            out << "  " << name << " [shape=ellipse, label=\"" << joins.tile(join)
                << (owner == rank ? "" : "\\non rank " + std::to_string(owner)) << "\"];\n";
          }
          out << "  " << (is_written ? name_of(task) : name) << " -> " << (is_written ? name : name_of(task))
              << ";\n";
        };
        for_each_edge(graph, stage, rank, value, is_written, draw);
      }
    }
  }
  out << "}\n";
}

void write_stages_as_dot(std::ostream& out, const Graph& graph, int rank,
                         std::span<const std::string> node_names) {
  out << "digraph poolfft {\n  node [fontname=\"sans-serif\", fontsize=10, shape=box, style=filled];\n";
  const auto stages = static_cast<int>(graph.stages.size());
  for (int index = 0; index < stages; ++index) {
    const Stage& stage = graph.stages[index];
    out << "  subgraph cluster_" << stage.node << " { label=" << std::quoted(node_names[stage.node])
        << "; stage_" << index << " [fillcolor=\"" << colour_of(stage) << "\", label=\"" << stage.name()
        << "\\n"
        << stage.tasks(rank).size() << " tasks\"]; }\n";
    for (int earlier = 0; earlier < index; ++earlier) {
      const bool feeds = std::ranges::any_of(graph.stages[earlier].destinations,
                                             [&](int value) { return contains(stage.sources, value); });
      if (!feeds && !contains(stage.waits_for, earlier) && !contains(stage.awaited_reductions, earlier))
        continue;
      out << "  stage_" << earlier << " -> stage_" << index << (feeds ? ";\n" : " [style=dashed];\n");
    }
  }
  out << "}\n";
}

}  // namespace poolfft::tasks
