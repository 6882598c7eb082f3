#include "tasks/long_line.hpp"

#include <cmath>

namespace poolfft::tasks {
namespace {

/// The axis of the problem's only step, if that is complex and whole.
std::optional<int> axis_of_lines(const Problem& problem) {
  std::optional<int> found;
  for (const std::optional<Step>& step : problem.steps) {
    if (!step || (step->kind == LineKind::forward && step->length == 1)) continue;
    if (found || step->kind != LineKind::forward || step->is_shortened()) return std::nullopt;
    found = step->axis;
  }
  return found;
}

}  // namespace

std::optional<Graph> build_long_lines(const Problem& problem, const Call& call, const Tuning& tuning) {
  constexpr Index shortest = Index{1} << 16;
  constexpr Index fewest_rows = 16;
  const std::optional<int> axis = axis_of_lines(problem);
  if (!axis || problem.ranks() > 1 || problem.packing || tuning.one_task ||
      call.aliasing == Aliasing::unlike || tuning.grain != Tuning::automatic_grain)
    return std::nullopt;
  const Index3& shape = problem.input.shape;
  const Index length = shape[*axis];
  const Index lines = shape.product() / length;
  const auto [slowest, across, fastest] = problem.memory_order();
  if (length < shortest || fastest != *axis || shape[slowest] > 1) return std::nullopt;
  auto rows = static_cast<Index>(std::sqrt(length));
  // 256 rows take butterflies of 16, which at such strides overflow one set of the first cache.
  constexpr Index crowded_rows = 256;
  while (length % rows != 0 || rows == crowded_rows) --rows;
  if (rows < fewest_rows) return std::nullopt;

  const Box all{{}, {lines, rows, length / rows}};
  const auto matrices = [&](Storage storage, Index between_lines, Index between_rows, Index between_columns) {
    return callers_value(
        {all.shape, problem.input.element_bytes, {all}, {{between_lines, between_rows, between_columns}}},
        storage);
  };
  const Index3& from = problem.source(call.backward).strides[0];
  const Index3& to = problem.destination(call.backward).strides[0];
  const Value result = matrices(Storage::destination, to[across], to[*axis], rows * to[*axis]);
  // The first stage stores whole vectors. In place, they would overwrite columns that have yet to be read.
  const bool needs_work = call.aliasing != Aliasing::separate || to[*axis] != 1;
  Graph graph{{matrices(Storage::source, from[across], all.shape[2] * from[*axis], from[*axis]),
               needs_work ? matrices(Storage::work, length, 1, rows) : result, result}};
  const LineKind kind = call.backward ? LineKind::backward : LineKind::forward;
  constexpr AxisOrder by_columns{z_axis, x_axis, y_axis};
  graph.stages = {
      {.operation = {.precision = problem.precision, .steps = {{y_axis, kind, rows}}, .twiddled = length},
       .destinations = {1},
       .homes = {all}},
      {.operation = {problem.precision, {{x_axis, kind, length / rows}}},
       .sources = {1},
       .destinations = {2},
       .level = 1,
       .scales = true,
       .homes = {all},
       .order = by_columns,
       .memory_order = by_columns}};
  for (Stage& stage : graph.stages) cut_into_tasks(stage, graph, tuning, bulk_task_bytes(stage, tuning));
  return graph;
}

}  // namespace poolfft::tasks
