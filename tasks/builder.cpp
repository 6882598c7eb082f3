#include "tasks/builder.hpp"

#include <optional>

#include "tasks/long_line.hpp"
#include "tasks/packed_graph.hpp"
#include "tasks/row_shift.hpp"
#include "tasks/short_call.hpp"

namespace poolfft::tasks {
namespace {

/// Takes up to `count` layers along `axis` off the end of each box, and returns them.
Layout split_off_tail(Layout& layout, int axis, Index count) {
  Layout tail = layout;
  for (std::size_t rank = 0; rank < layout.size(); ++rank) {
    if (layout[rank].empty()) continue;
    tail[rank].shape[axis] = std::min(count, layout[rank].shape[axis]);
    layout[rank].shape[axis] -= tail[rank].shape[axis];
    tail[rank].start[axis] = layout[rank].end(axis);
  }
  return tail;
}

class Builder {
 public:
  Builder(const Problem& problem, const Call& call, const Tuning& tuning)
      : problem_(problem),
        call_(call),
        tuning_(tuning),
        route_(choose_route(problem, call.backward)),
        source_shape_(problem.source(call.backward).shape) {
    graph_.values = place_values(problem, route_, call);
  }

  /// A convolution goes down its backward route in reverse, through the same places, and reverses in the
  /// first leg.
  Builder(const Problem& problem, const Route& backward, const Tuning& tuning)
      : problem_(problem),
        tuning_(tuning),
        route_(backward),
        source_shape_(problem.input.shape),
        middle_(legs() - 1) {
    const std::vector<Value> places = place_values(problem, backward, {true, Aliasing::separate});
    graph_.values = {callers_value(problem.input, Storage::source)};
    graph_.values.insert(graph_.values.end(), places.rbegin() + 1, places.rend() - 1);
    graph_.values.insert(graph_.values.end(), places.begin() + 1, places.end());
    for (const Route::Leg& leg : std::span{backward.legs}.subspan(1))
      route_.legs.insert(route_.legs.begin(), {leg.step.inverse(), leg.layout});
    route_.legs[middle_].step = route_.legs[middle_].step.inverse();
    route_.source_layout = route_.destination_layout;
    route_.crossings *= 2;
  }

  /// The stages, without their joins.
  Graph build() && {
    graph_.crossings = route_.crossings;
    // Only a result that waits for all of the source is sure to overwrite nothing that has yet to be read.
    const bool needs_detour =
        call_.aliasing == Aliasing::unlike && (legs() < 2 || !problem_.mixes_all_points());
    if (needs_detour) {
      const Side& result = problem_.destination(call_.backward);
      graph_.values.insert(graph_.values.end() - 1, work_value(problem_, result.boxes, result.element_bytes,
                                                               legs() < 2 ? Storage::work : Storage::side));
    }
    if (legs() == 0) {
      add_copy(0, true);
    } else if (is_tiny()) {
      add(stage_of(0, legs()), INT64_MAX);
    } else {
      add_legs(0, middle_ < 0 ? legs() : middle_);
      if (middle_ >= 0) {
        add_lines(middle_);
        add_legs(middle_ + 1, legs());
      }
    }
    if (needs_detour) {
      add_copy(std::max(legs(), 1), false);
      graph_.stages.back().after_barrier = true;
    }
    free_unwritten_values();
    if (tuning_.on_device && middle_ < 0) scale_while_crossing();
    return std::move(graph_);
  }

 private:
  [[nodiscard]] int legs() const { return static_cast<int>(route_.legs.size()); }
  [[nodiscard]] bool grain_is_automatic() const { return tuning_.grain == Tuning::automatic_grain; }
  /// Whether somebody could be left waiting for a long last task.
  [[nodiscard]] bool is_shared() const { return tuning_.workers > 1 || problem_.ranks() > 1; }

  [[nodiscard]] bool is_tiny() const {
    return problem_.ranks() == 1 && grain_is_automatic() && tuning_.fusion != FusionMode::never &&
           middle_ < 0 && call_.aliasing != Aliasing::unlike &&
           (tuning_.one_task || home_bytes(stage_of(0, legs())) <= small_task_bytes);
  }

  /// What lies between fused steps needs no place.
  void free_unwritten_values() {
    for (int value = 1; value + 1 < static_cast<int>(graph_.values.size()); ++value) {
      if (!graph_.has_joins(value)) graph_.values[value].pieces.clear();
    }
  }

  /// A device scales for nothing only while it copies, which a stage that changes ranks does anyway. On
  /// devices each stage takes the whole grid.
  void scale_while_crossing() {
    const auto crossing = std::ranges::find_if(
        graph_.stages, [&](const Stage& stage) { return !needs_no_other_rank(graph_, stage); });
    if (crossing == graph_.stages.end()) return;
    for (Stage& stage : graph_.stages) stage.scales = &stage == &*crossing;
  }

  void add_legs(int first, int end) {
    const std::optional<int> plane = fusable_legs(first, end);
    for (int leg = first; leg < end; leg += plane == leg ? 2 : 1)
      plane == leg ? add_planes(leg) : add_lines(leg);
  }

  /// The first of two legs that may run as one task on a plane.
  [[nodiscard]] std::optional<int> fusable_legs(int first, int end) const {
    if (tuning_.fusion == FusionMode::never || (call_.aliasing == Aliasing::unlike && legs() == 2)) return {};
    std::optional<int> found;
    for (int leg = first; leg + 1 < end; ++leg) {
      if (route_.legs[leg].layout != route_.legs[leg + 1].layout) continue;
      const Operation plane = stage_of(leg, 2).operation;
      // Without the contiguous axis, a plane would use one element of each cache line.
      if (!plane.transforms(memory_order_[2])) continue;
      if (!found || plane.transforms(memory_order_[1])) found = leg;
    }
    return found;
  }

  /// A stage from one value to a later one, without its steps and homes.
  [[nodiscard]] Stage stage_between(int source, int destination) const {
    Stage stage;
    stage.operation = {problem_.precision, {}, problem_.stays_real()};
    stage.sources = {source};
    stage.destinations = {destination};
    stage.level = source;
    stage.order = stage.memory_order = memory_order_;
    return stage;
  }

  /// Of the grid that a leg reads.
  [[nodiscard]] Index3 shape_before(int leg) const {
    // The middle leaves the shape as it was, and so does each pair of legs around it.
    return route_.shape_after(middle_ >= 0 && leg > middle_ ? legs() - leg : leg, source_shape_);
  }

  [[nodiscard]] Stage stage_of(int first_leg, int count) const {
    Stage stage = stage_between(first_leg, first_leg + count);
    stage.homes = route_.boxes(route_.legs[first_leg].layout, shape_before(first_leg));
    for (const Route::Leg& leg : std::span{route_.legs}.subspan(first_leg, count))
      stage.operation.steps.push_back(leg.step);
    stage.scales = stage.destination() == legs();
    if (first_leg == middle_) {
      stage.return_trip = stage.operation;
      stage.return_trip->steps[0] = stage.operation.steps[0].inverse();
    }
    return stage;
  }

  void add(Stage stage, Index task_bytes) {
    if (home_bytes(stage) == 0) return;
    cut_into_tasks(stage, graph_, tuning_, task_bytes);
    if (tuning_.between_nodes && !needs_no_other_rank(graph_, stage)) {
      stage.rounded_width = rounded_width(problem_, route_.crossings, tuning_.tolerance);
      align_to_rounding(stage);
    }
    graph_.stages.push_back(std::move(stage));
  }

  void add_bulk(const Stage& stage) { add(stage, bulk_task_bytes(stage, tuning_)); }

  void add_copy(int source, bool scales) {
    Stage stage = stage_between(source, source + 1);
    stage.operation.on_reals = graph_.values[source].element_bytes == stage.operation.scalar_bytes();
    stage.scales = scales;
    stage.homes = graph_.values[source + 1].owners;
    add_bulk(stage);
  }

  /// Lines along one axis. The last of them are small tasks, one range of the fastest other axis after the
  /// other, so that the next stage can start on the first ranges while the last are being done.
  void add_lines(int leg) {
    Stage bulk = stage_of(leg, 1);
    const Index task_bytes = bulk_task_bytes(bulk, tuning_);
    const int line_axis = bulk.operation.steps[0].axis;
    std::vector<int> across;
    std::ranges::remove_copy(memory_order_, std::back_inserter(across), line_axis);
    const Index layers = largest_extents(bulk.homes)[across[0]];
    const Index layer_bytes = home_bytes(bulk) / layers;
    const Index tail_layers = divide_up(tuning_.workers * task_bytes, std::max<Index>(layer_bytes, 1));
    // Between nodes, a tail would make small messages.
    if (!grain_is_automatic() || !is_shared() || tuning_.between_nodes ||
        task_bytes <= worthwhile_task_bytes || 4 * tail_layers > layers) {
      return add_bulk(bulk);
    }
    Stage tail = bulk;
    tail.homes = split_off_tail(bulk.homes, across[0], tail_layers);
    tail.order = {line_axis, across[1], across[0]};
    tail.in_order = true;
    add(bulk, task_bytes);
    add(tail, small_task_bytes);
  }

  /// Fused planes, and then a few unfused ones. Their first lines fill the wait for the stage before, and
  /// their second lines are the small tasks on which the run ends.
  void add_planes(int leg) {
    Stage fused = stage_of(leg, 2);
    const int plane_axis = 3 - fused.operation.steps[0].axis - fused.operation.steps[1].axis;
    const Index planes = largest_extents(fused.homes)[plane_axis];
    const Index unfused = unfused_planes(fused, planes);
    if (unfused >= planes) {
      add_lines(leg);
      add_lines(leg + 1);
      return;
    }
    split_off_tail(fused.homes, plane_axis, unfused);
    add_bulk(fused);
    for (const int half : {leg, leg + 1}) {
      Stage lines = stage_of(half, 1);
      lines.homes = split_off_tail(lines.homes, plane_axis, unfused);
      lines.in_order = true;
      add(lines, small_task_bytes);
    }
  }

  [[nodiscard]] Index unfused_planes(const Stage& fused, Index planes) const {
    if (tuning_.fusion == FusionMode::always) return 0;
    const Index plane_bytes = home_bytes(fused) / planes;
    if (!grain_is_automatic()) {
      const Index lines =
          plane_bytes / fused.operation.source_element_bytes() / fused.operation.steps.back().source_length();
      return tuning_.grain == Tuning::plane_grain || tuning_.grain >= lines ? 0 : planes;
    }
    const Index task_bytes = bulk_task_bytes(fused, tuning_);
    const bool tasks_are_small = plane_bytes <= 2 * small_task_bytes && task_bytes <= worthwhile_task_bytes;
    if (!is_shared() || tasks_are_small || tuning_.on_device) return 0;
    if (planes < Index{2} * tuning_.workers) return plane_bytes <= 2 * small_task_bytes ? 0 : planes;
    // A few unfused planes would need a whole array between their steps.
    if (problem_.is_shortened()) return 0;
    // Unfused lines that fetch from or commit to other ranks would do so in small pieces.
    const auto is_local = [&](int value, const Layout& homes) {
      return same_points(graph_.values[value].owners, homes);
    };
    const auto boxes_before = [&](int leg) {
      return route_.boxes(route_.legs[fused.level].layout, shape_before(leg));
    };
    const bool stays_home = std::ranges::all_of(std::array{0, 1, 2}, [&](int step) {
      return is_local(fused.source() + step, boxes_before(fused.level + step));
    });
    if (!stays_home) return 0;
    // The tail must last while the last fused tasks end, but each of its planes costs another sweep.
    const Index as_long_as_tasks = divide_up(tuning_.workers * task_bytes, plane_bytes);
    return std::max<Index>(tuning_.workers, std::min(as_long_as_tasks, planes / 16));
  }

  const Problem& problem_;
  Call call_;
  Tuning tuning_;
  Route route_;
  Index3 source_shape_;
  int middle_ = -1;  // The leg of a convolution that goes to the spectrum and back.
  AxisOrder memory_order_ = problem_.memory_order();
  Graph graph_;
};

/// As many chunks as the workers can use, while the saved rows stay a small part of the array.
Index planes_per_shift(const Problem& problem, const Tuning& tuning, bool widens) {
  const Box largest = std::ranges::max(problem.input.boxes, {}, &Box::size);
  const Index scalar_bytes = problem.input.element_bytes;
  const Index bytes = largest.size() * scalar_bytes;
  const Index budget = bytes / 50 + (Index{16} << 20);
  Index chunks =
      std::clamp<Index>(bytes / (2 * small_task_bytes), 1, tuning.workers > 1 ? 2 * tuning.workers : 1);
  const auto planes = [&] { return divide_up(largest.shape[z_axis], chunks); };
  while (plan_row_shift(largest, planes(), scalar_bytes, widens).saved_bytes() > budget)
    chunks = chunks * 3 / 4;
  return planes();
}

/// A real transform in place on dense rows: the one on padded rows, and a shift of the rows before or after
/// it.
Graph build_with_row_shift(const Problem& problem, bool backward, const Tuning& tuning) {
  Problem padded = problem;
  for (int rank = 0; rank < problem.ranks(); ++rank) {
    const Index3& spectrum = problem.output.strides[rank];
    padded.input.strides[rank] = {2 * spectrum[z_axis], 2 * spectrum[y_axis], 1};
  }
  Graph graph = Builder{padded, {backward, Aliasing::disposable}, tuning}.build();

  Stage save;
  save.action = Action::save_rows;
  save.stays_home = true;
  save.operation = {problem.precision, {}, true};
  save.widens_rows = !backward;
  save.homes = problem.input.boxes;
  save.tile = largest_extents(save.homes);
  save.tile[z_axis] = planes_per_shift(problem, tuning, !backward);
  save.level = backward ? static_cast<int>(graph.values.size()) - 1 : 0;
  save.sources = {save.level};
  save.destinations = {save.level + 1};
  const auto postpone = [](Stage& stage, int values) {
    for (int* number : {&stage.sources[0], &stage.destinations[0], &stage.level}) *number += values;
  };
  Stage shift = save;
  shift.action = Action::shift_rows;
  postpone(shift, 1);

  if (backward) {
    graph.values.push_back(graph.values.back());
    graph.values.push_back(callers_value(problem.input, Storage::destination));
    graph.stages.insert(graph.stages.end(), {save, shift});
  } else {
    for (Stage& stage : graph.stages) postpone(stage, 2);
    graph.values.front() = callers_value(padded.input, Storage::destination);
    graph.values.insert(graph.values.begin(), 2, callers_value(problem.input, Storage::source));
    graph.stages.insert(graph.stages.begin(), {save, shift});
  }
  return graph;
}

}  // namespace

Graph build_graph(const Problem& problem, const Call& call, const Tuning& tuning) {
  if (problem.packing) return finished(build_packed(problem, call.backward, tuning), tuning);
  if (std::optional<Graph> graph = build_long_lines(problem, call, tuning))
    return finished(*std::move(graph), tuning);
  const bool shifts_rows =
      call.aliasing == Aliasing::unlike && problem.differs_by_row_padding() && !tuning.on_device;
  if (shifts_rows) return finished(build_with_row_shift(problem, call.backward, tuning), tuning);
  Graph graph = Builder{problem, call, tuning}.build();
  // A small work array lets the first steps run before the ranks have agreed on the call.
  if (tuning.ranks_are_nodes && is_short(graph, tuning.workers, short_stage_waves) && !opening_of(graph)) {
    Graph sparing = Builder{problem, {call.backward, call.aliasing, true}, tuning}.build();
    if (opening_of(sparing)) graph = std::move(sparing);
  }
  return finished(std::move(graph), tuning);
}

std::optional<Graph> build_convolution(const Problem& problem, bool function_stays_home,
                                       const Tuning& tuning) {
  if (problem.packing) return std::nullopt;
  const std::optional<Route> route = choose_return_route(problem, function_stays_home);
  if (!route) return std::nullopt;
  Graph graph = Builder{problem, *route, tuning}.build();
  for (Stage& stage : graph.stages) stage.stays_home = stage.return_trip && function_stays_home;
  return finished(std::move(graph), tuning);
}

Graph build_copy(Value source, Value destination, Precision precision, const Tuning& tuning) {
  Stage stage{.operation = {precision}, .destinations = {1}, .homes = destination.owners};
  stage.operation.on_reals = source.element_bytes == stage.operation.scalar_bytes();
  stage.tile = tile_of_bytes(stage, row_major, bulk_task_bytes(stage, tuning));
  const int storages =
      1 + std::max(static_cast<int>(destination.storage),
                   static_cast<int>(std::ranges::max(source.pieces, {}, &Piece::storage).storage));
  return finished({{std::move(source), std::move(destination)}, {std::move(stage)}, storages, storages},
                  tuning);
}

}  // namespace poolfft::tasks
