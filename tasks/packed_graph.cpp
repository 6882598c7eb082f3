#include "tasks/packed_graph.hpp"

#include "tasks/packing.hpp"
#include "tasks/placement.hpp"

namespace poolfft::tasks {
namespace {

/// The packed array as its tasks see it. Each stick is a point, and its codelet finds the modes.
Value by_sticks(const Problem& problem, Storage storage) {
  Value value = callers_value(
      {{}, problem.output.element_bytes, problem.packing->stick_boxes, std::vector<Index3>(problem.ranks())},
      storage);
  value.mapping = reinterpret_cast<std::uintptr_t>(problem.packing.get());
  return value;
}

}  // namespace

Graph build_packed(const Problem& problem, bool backward, const Tuning& tuning) {
  const Side& input = problem.input;
  const auto step = [&](int axis) {
    return backward ? problem.steps[axis].value().inverse() : problem.steps[axis].value();
  };
  Graph graph{.values = {callers_value(input, backward ? Storage::destination : Storage::source)},
              .crossings = 1};
  if (problem.steps[x_axis]) {
    const bool holds_planes =
        holds_lines(input.boxes, input.shape, y_axis) && holds_lines(input.boxes, input.shape, x_axis);
    const Layout slabs =
        holds_planes ? input.boxes : cut_slabs(input.shape, z_axis, problem.ranks(), problem.weights);
    const Layout rows =
        with_shape(slabs, input.shape, {input.shape[z_axis], 1, std::ssize(problem.packing->sticks)});
    graph.values.push_back(work_value(problem, rows, problem.output.element_bytes));
    graph.stages.push_back(
        {.operation = {problem.precision, backward ? std::vector{step(y_axis), step(x_axis)}
                                                   : std::vector{step(x_axis), step(y_axis)}},
         .homes = backward ? rows : slabs});
    graph.crossings += holds_planes ? 0 : 1;
  }
  graph.values.push_back(by_sticks(problem, backward ? Storage::source : Storage::destination));
  // Only its own rank knows where a stick's modes lie.
  graph.stages.push_back(
      {.operation = {problem.precision, {step(z_axis)}},
       .homes = with_extent(problem.packing->stick_boxes, z_axis, 1, backward ? 1 : input.shape[z_axis]),
       .stays_home = true});
  if (backward) {
    std::reverse(graph.values.begin(), graph.values.end());
    std::reverse(graph.stages.begin(), graph.stages.end());
  }
  for (int level = 0; level < std::ssize(graph.stages); ++level) {
    Stage& stage = graph.stages[level];
    stage.operation.packing = problem.packing;
    stage.level = level;
    stage.sources = {level};
    stage.destinations = {level + 1};
    stage.scales = stage.stays_home;
    cut_into_tasks(stage, graph, tuning, bulk_task_bytes(stage, tuning));
  }
  return graph;
}

}  // namespace poolfft::tasks
