#include "tasks/placement.hpp"

#include "tasks/row_shift.hpp"

namespace poolfft::tasks {
namespace {

/// A spectrum in the real array: all but the last value of each line fit there, and that one goes aside.
Value packed_value(const Problem& problem, const Layout& layout) {
  const int axis = problem.real_axis;
  const Index element_bytes = problem.output.element_bytes;
  Value value{Storage::destination, element_bytes, layout};
  for (int rank = 0; rank < problem.ranks(); ++rank) {
    if (layout[rank].empty()) continue;
    Piece packed{rank, layout[rank], Storage::destination, problem.input.byte_strides(rank)};
    packed.box.shape[axis] -= 1;
    packed.strides[axis] = element_bytes;
    if (!packed.box.empty()) value.pieces.push_back(packed);

    Box last = layout[rank];
    last.start[axis] = packed.box.shape[axis];
    last.shape[axis] = 1;
    value.pieces.push_back(
        {rank, last, Storage::side, dense_strides_in(problem.memory_order(), last.shape, element_bytes)});
  }
  return value;
}

Value intermediate(const Problem& problem, const Route& route, const Call& call, std::size_t after_leg) {
  const Layout middle =
      route.boxes(route.legs[1].layout,
                  route.shape_after(static_cast<int>(after_leg) + 1, problem.source(call.backward).shape));
  // The two intermediates differ in shape from each other and from the caller's arrays.
  if (problem.is_shortened())
    return work_value(problem, middle, problem.output.element_bytes,
                      after_leg == 0 ? Storage::work : Storage::side);

  const auto is_adjacent = [&](int layout) {
    return call.aliasing != Aliasing::unlike && !call.spares_arrays &&
           (route.legs[after_leg].layout == layout || route.legs[after_leg + 1].layout == layout);
  };
  const bool source_is_wide = !problem.halves_an_axis() || call.backward;
  const bool destination_is_wide = !problem.halves_an_axis() || !call.backward;
  if (is_adjacent(route.destination_layout) && destination_is_wide) {
    return callers_value(problem.destination(call.backward), Storage::destination);
  }
  if (is_adjacent(route.source_layout) && source_is_wide && call.aliasing == Aliasing::disposable) {
    return callers_value(problem.source(call.backward), Storage::source);
  }
  if (is_adjacent(route.destination_layout) && problem.real_rows_are_contiguous()) {
    return packed_value(problem, route.layouts[route.destination_layout].spectral);
  }
  // The second leg's layout borders on both intermediates, so one work array serves them.
  return work_value(problem, middle, problem.output.element_bytes);
}

}  // namespace

Value callers_value(const Side& side, Storage storage) {
  Value value{storage, side.element_bytes, side.boxes};
  for (int rank = 0; rank < static_cast<int>(side.boxes.size()); ++rank) {
    if (!side.boxes[rank].empty())
      value.pieces.push_back({rank, side.boxes[rank], storage, side.byte_strides(rank)});
  }
  return value;
}

Value work_value(const Problem& problem, const Layout& layout, Index element_bytes, Storage storage) {
  const AxisOrder order = problem.memory_order();
  Value value{storage, element_bytes, layout};
  for (int rank = 0; rank < problem.ranks(); ++rank) {
    const Box& box = layout[rank];
    if (!box.empty())
      value.pieces.push_back({rank, box, storage, dense_strides_in(order, box.shape, element_bytes)});
  }
  return value;
}

std::vector<Value> place_values(const Problem& problem, const Route& route, const Call& call) {
  std::vector<Value> values{callers_value(problem.source(call.backward), Storage::source)};
  values.front().disposable = call.aliasing == Aliasing::disposable && !call.spares_arrays;
  for (std::size_t leg = 0; leg + 1 < route.legs.size(); ++leg) {
    values.push_back(intermediate(problem, route, call, leg));
    values.back().disposable = true;
  }
  values.push_back(callers_value(problem.destination(call.backward), Storage::destination));
  return values;
}

Index storage_bytes(const Graph& graph, int rank, Storage storage) {
  Index bytes = 0;
  for (const Value& value : graph.values) {
    for (const Piece& piece : value.pieces_of(rank)) {
      if (piece.storage != storage) continue;
      bytes = std::max(bytes, reach_of(piece.box.shape, piece.strides).highest + value.element_bytes);
    }
  }
  for (const Stage& stage : graph.stages) {
    if (storage != stage.side || stage.action != Action::shift_rows) continue;
    bytes = std::max(bytes, row_shift_of(stage, rank).saved_bytes());
  }
  return bytes;
}

}  // namespace poolfft::tasks
