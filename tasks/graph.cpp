#include "tasks/graph.hpp"

#include <cmath>

#include "tasks/problem.hpp"

namespace poolfft::tasks {

bool Value::is_laid_out_as(const Value& other) const {
  return element_bytes == other.element_bytes && mapping == other.mapping &&
         std::ranges::equal(pieces, other.pieces, [](const Piece& a, const Piece& b) {
           return a.rank == b.rank && a.box == b.box && a.strides == b.strides;
         });
}

std::string Stage::name() const {
  if (action == Action::apply) return reduced_values > 0 ? "reduce" : "apply";
  if (return_trip) return operation.name() + "*" + return_trip->name();
  if (action == Action::transform) return operation.name();
  return action == Action::save_rows ? "save" : "shift";
}

double Stage::cost(const Box& region) const {
  // A sweep over memory costs about as much as eight radix-2 passes in cache.
  double passes = 8.0 * static_cast<double>(sources.size());
  for (const Step& step : operation.grids ? operation.grids->steps : operation.steps)
    passes += (return_trip ? inputs + outputs : 1) * std::log2(static_cast<double>(step.length));
  if (operation.grids) {
    return passes * static_cast<double>(region.shape[z_axis] * operation.grids->shape.product() *
                                        operation.source_element_bytes());
  }
  return passes * static_cast<double>(std::max(
                      region.size() * operation.source_element_bytes(),
                      operation.destination_region(region).size() * operation.destination_element_bytes()));
}

bool Graph::has_joins(int value) const {
  return std::ranges::any_of(stages,
                             [&](const Stage& stage) { return contains(stage.destinations, value); }) &&
         std::ranges::any_of(stages, [&](const Stage& stage) { return contains(stage.sources, value); });
}

void choose_joins(Graph& graph) {
  for (int index = 0; index < static_cast<int>(graph.values.size()); ++index) {
    Value& value = graph.values[index];
    value.cell = largest_extents(value.owners);
    for (int axis = 0; axis < 3; ++axis) {
      const bool written_whole = std::ranges::any_of(graph.stages, [&](const Stage& stage) {
        return contains(stage.destinations, index) &&
               (stage.needs_lines(axis) || stage.action == Action::save_rows);
      });
      for (const Stage& reader : graph.stages) {
        if (!contains(reader.sources, index) || written_whole || reader.needs_lines(axis)) continue;
        value.cell[axis] = std::min(value.cell[axis], reader.tile[axis]);
      }
    }
  }
}

}  // namespace poolfft::tasks
