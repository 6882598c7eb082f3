#include "tasks/batch_graph.hpp"

#include "tasks/route.hpp"

namespace poolfft::tasks {
namespace {

Graph build_whole_grids(const Problem& problem, const Call& call, const EvenBatch& batch,
                        const Tuning& tuning) {
  const Side& source = problem.source(call.backward);
  const Side& destination = problem.destination(call.backward);
  const Box all{{}, {batch.grids, 1, 1}};
  const auto value = [&](const Side& side, Storage storage, Index distance) {
    return Value{.storage = storage,
                 .element_bytes = side.element_bytes,
                 .owners = {all},
                 .pieces = {{0, all, storage, {distance, 0, 0}}},
                 .mapping = reinterpret_cast<std::uintptr_t>(&side)};
  };
  Stage stage{.operation = {problem.precision, {}, problem.stays_real()},
              .destinations = {1},
              .scales = true,
              .homes = {all},
              .memory_order = problem.memory_order()};
  Grids& grids = stage.operation.grids.emplace(Grids{source.shape,
                                                     {},
                                                     source.byte_strides(0),
                                                     destination.byte_strides(0),
                                                     batch.source_distance,
                                                     batch.destination_distance});
  for (const Route::Leg& leg : choose_route(problem, call.backward).legs) grids.steps.push_back(leg.step);
  const Index grid_bytes = source.shape.product() * source.element_bytes;
  const Index most = std::max<Index>(1, worthwhile_task_bytes / grid_bytes);
  stage.tile = {std::clamp<Index>(batch.grids / (Index{4} * tuning.workers),
                                  std::min(batch.grids, divide_up(small_task_bytes, grid_bytes)), most),
                1, 1};
  return finished({{value(source, Storage::source, batch.source_distance),
                    value(destination, Storage::destination, batch.destination_distance)},
                   {std::move(stage)}},
                  tuning);
}

/// Two sweeps. To a plane's task, the fields are the contiguous axis of one grid. To the lines along z, they
/// only make the rows longer.
Graph build_interleaved(const Problem& problem, bool backward, Index fields, const Tuning& tuning) {
  const Side& source = problem.source(backward);
  const Side& destination = problem.destination(backward);
  const Index3& spectrum = problem.output.shape;
  const Box all{{}, {spectrum[z_axis], spectrum[y_axis], spectrum[x_axis] * fields}};
  const auto value = [&](const Side& side, const Index3& strides, Storage storage) {
    Value rows = callers_value(
        {all.shape, side.element_bytes, {all}, {{strides[z_axis], strides[y_axis], 1}}}, storage);
    rows.mapping = reinterpret_cast<std::uintptr_t>(&side);
    return rows;
  };
  // Reals come last, and their array has no room for what comes before.
  const bool z_is_first = backward && problem.halves_an_axis();
  Graph graph{{value(source, source.strides[0], Storage::source),
               z_is_first ? value(source, dense_strides(all.shape), Storage::work)
                          : value(destination, destination.strides[0], Storage::destination),
               value(destination, destination.strides[0], Storage::destination)}};

  const Value& planes_from = graph.values[z_is_first ? 1 : 0];
  const Value& planes_to = graph.values[z_is_first ? 2 : 1];
  const auto in_plane = [&](const Value& rows) {
    return Index3{rows.pieces[0].strides[y_axis], fields * rows.element_bytes, rows.element_bytes};
  };
  Grids grids{{source.shape[y_axis], source.shape[x_axis], fields},
              {},
              in_plane(planes_from),
              in_plane(planes_to),
              planes_from.pieces[0].strides[z_axis],
              planes_to.pieces[0].strides[z_axis],
              true};
  Stage lines{.operation = {problem.precision, {}, problem.stays_real()}, .homes = {all}};
  Stage planes = lines;
  for (const Route::Leg& leg : choose_route(problem, backward).legs)
    (leg.step.axis == z_axis ? lines.operation.steps : grids.steps).push_back(leg.step);
  for (Step& step : grids.steps) --step.axis;
  planes.operation.grids = std::move(grids);
  const Index plane_bytes = all.shape[y_axis] * all.shape[x_axis] * problem.output.element_bytes;
  planes.tile = {std::min(all.shape[z_axis], divide_up(small_task_bytes, plane_bytes)), all.shape[y_axis],
                 all.shape[x_axis]};

  graph.stages = {z_is_first ? lines : planes, z_is_first ? planes : lines};
  graph.stages[0].destinations = graph.stages[1].sources = {1};
  graph.stages[1].destinations = {2};
  graph.stages[1].level = 1;
  graph.stages[1].scales = true;
  for (Stage& stage : graph.stages) cut_into_tasks(stage, graph, tuning, bulk_task_bytes(stage, tuning));
  return finished(std::move(graph), tuning);
}

}  // namespace

bool fills_lanes(const Problem& problem, bool backward, const EvenBatch& batch, const Tuning& tuning) {
  const auto alternates = [&](const Side& side, Index distance) {
    return distance == side.element_bytes && side.strides[0][x_axis] == batch.grids;
  };
  const auto is_transformed = [&](int axis) { return problem.steps[axis] && problem.input.shape[axis] > 1; };
  return alternates(problem.source(backward), batch.source_distance) &&
         alternates(problem.destination(backward), batch.destination_distance) && is_transformed(z_axis) &&
         (is_transformed(y_axis) || is_transformed(x_axis)) && !problem.is_shortened() &&
         !(problem.halves_an_axis() && problem.real_axis == z_axis) &&
         2 * problem.input.shape[z_axis] >= tuning.workers;
}

Graph build_batch(const Problem& problem, const Call& call, const EvenBatch& batch, const Tuning& tuning) {
  return fills_lanes(problem, call.backward, batch, tuning)
             ? build_interleaved(problem, call.backward, batch.grids, tuning)
             : build_whole_grids(problem, call, batch, tuning);
}

}  // namespace poolfft::tasks
