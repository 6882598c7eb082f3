#include "tasks/function_graph.hpp"

#include <map>
#include <utility>

#include "tasks/builder.hpp"

namespace poolfft::tasks {
namespace {

class FunctionBuilder {
 public:
  FunctionBuilder(const Problem& problem, const FunctionWork& work, const Tuning& tuning)
      : problem_(problem), work_(work), tuning_(tuning) {
    graph_.storages = graph_.arguments = work.inputs + work.outputs + static_cast<int>(work.arrays.size());
  }

  Graph build() && {
    if (work_.is_on_output && work_.inputs == 1 && work_.outputs == 1 && work_.arrays.empty()) {
      std::optional<Graph> graph = build_convolution(problem_, work_.stays_home, tuning_);
      if (graph && std::ranges::any_of(graph->stages, [&](const Stage& stage) {
            return stage.return_trip && (!work_.whole_axis || stage.needs_lines(*work_.whole_axis));
          }))
        return *std::move(graph);
    }
    choose_middle();
    add_fields_and_arrays();
    cut_middle();
    middle_index_ = static_cast<int>(graph_.stages.size());
    for (const Stage& stage : graph_.stages) middle_.level = std::max(middle_.level, stage.level + 1);
    graph_.stages.push_back(middle_);
    add_ways_back();
    return finished(std::move(graph_), tuning_);
  }

 private:
  [[nodiscard]] const Side& domain() const { return work_.is_on_output ? problem_.output : problem_.input; }
  [[nodiscard]] const Side& far_side() const { return work_.is_on_output ? problem_.input : problem_.output; }
  /// Where the fields lie between the middle and the rest of their transforms.
  [[nodiscard]] Side& near_side() { return work_.is_on_output ? rest_.output : rest_.input; }
  [[nodiscard]] int fields() const { return std::max(work_.inputs, work_.outputs); }
  [[nodiscard]] bool is_fused() const { return middle_.return_trip.has_value(); }
  [[nodiscard]] bool moves_domain() const {
    return work_.whole_axis && !holds_lines(domain().boxes, domain().shape, *work_.whole_axis);
  }

  /// Slabs or pencils that hold whole lines, and as much of the rows as they can.
  [[nodiscard]] Layout boxes_with_lines(int axis) const {
    const int slow = axis == z_axis ? y_axis : z_axis;
    const bool slabs_fit = problem_.allows_slabs && domain().shape[slow] >= problem_.ranks();
    const int other = 3 - axis - slow;
    if (domain().shape[slow] == 1)
      return cut_slabs(domain().shape, other, problem_.ranks(), problem_.weights);
    return cut_grid(domain().shape, slow, other,
                    slabs_fit ? ProcessGrid{problem_.ranks(), 1} : problem_.pencil_grid, problem_.weights);
  }

  /// The axes of the steps that the function's tasks do, in the order of the way back.
  [[nodiscard]] std::vector<int> fused_axes() const {
    const auto is_held = [&](int axis) {
      return problem_.steps[axis] && problem_.steps[axis]->length > 1 &&
             holds_lines(domain().boxes, domain().shape, axis);
    };
    const auto serves = [&](const std::vector<int>& axes) {
      return std::ranges::all_of(axes, is_held) && (!work_.whole_axis || contains(axes, *work_.whole_axis));
    };
    if (work_.inputs == 0 || tuning_.on_device || tuning_.fusion == FusionMode::never || moves_domain())
      return {};
    if (problem_.packing) {
      const std::vector plane{x_axis, y_axis};
      return !work_.is_on_output && serves(plane) ? plane : std::vector<int>{};
    }
    const AxisOrder order = problem_.memory_order();
    const bool halves = problem_.halves_an_axis();
    if (work_.is_on_output) {
      for (const int axis : order) {
        if (serves({axis}) && !(halves && axis == problem_.real_axis)) return {axis};
      }
      return {};
    }
    const int first = halves ? problem_.real_axis : order[2];
    const int second = first == order[2] ? order[1] : order[2];
    constexpr Index most_plane_bytes = Index{4} << 20;
    const Index3 extents = largest_extents(domain().boxes);
    const bool planes_suit =
        extents[3 - first - second] >= (tuning_.workers > 1 ? 2 * tuning_.workers : 1) &&
        extents[first] * extents[second] * domain().element_bytes * fields() <= most_plane_bytes;
    if (serves({first, second}) && (planes_suit || tuning_.fusion == FusionMode::always))
      return {first, second};
    return serves({first}) ? std::vector{first} : std::vector<int>{};
  }

  /// Splits the problem's steps between the middle and `rest_`.
  void choose_middle() {
    middle_.stays_home = work_.stays_home;
    middle_.whole_axis = work_.whole_axis;
    middle_.reduced_values = work_.reduced_values;
    middle_.combination = work_.combination;
    Side& near = near_side();
    if (moves_domain()) near.boxes = boxes_with_lines(work_.whole_axis.value_or(0));

    Operation back{problem_.precision, {}, problem_.stays_real()};
    for (const int axis : fused_axes()) {
      const Step step = std::exchange(rest_.steps[axis], std::nullopt).value();
      back.steps.push_back(work_.is_on_output ? step.inverse() : step);
    }
    if (back.steps.empty()) {
      middle_.action = Action::apply;
      middle_.counts_reads = true;
      middle_.operation = {
          near.element_bytes == 4 ? Precision::float32 : Precision::float64, {}, near.element_bytes < 16};
    } else {
      back.packing = problem_.packing;
      middle_.operation = back;
      middle_.operation.steps.clear();
      for (const Step& step : back.steps)
        middle_.operation.steps.insert(middle_.operation.steps.begin(), step.inverse());
      middle_.return_trip = back;
      middle_.inputs = work_.inputs;
      middle_.outputs = work_.outputs;
      middle_.scales = true;
      middle_.order = middle_.memory_order = problem_.packing ? row_major : problem_.memory_order();
      near.shape = back.destination_region({{}, near.shape}).shape;
      near.boxes = with_shape(near.boxes, domain().shape, near.shape);
      near.element_bytes = back.destination_element_bytes();
      rest_.real = rest_.input.element_bytes == back.scalar_bytes();
      // The rest does not know how much these steps add to an error of rounding.
      rest_tuning_.tolerance = problem_.is_shortened() ? 0 : tuning_.tolerance / 4;
    }
    middle_.homes = near.boxes;
    for (std::size_t rank = 0; rank < near.boxes.size(); ++rank)
      near.strides[rank] = dense_strides_in(middle_.memory_order, near.boxes[rank].shape, 1);
  }

  /// Whether the middle does all that the fields need, so that it works on the caller's arrays.
  [[nodiscard]] bool has_no_rest() const {
    const auto does_nothing = [](const std::optional<Step>& step) {
      return !step || (step->kind == LineKind::forward && step->length == 1);
    };
    return is_fused() && !rest_.packing && std::ranges::all_of(rest_.steps, does_nothing) &&
           same_points(rest_.input.boxes, rest_.output.boxes);
  }

  int add_value(Value value) {
    graph_.values.push_back(std::move(value));
    return static_cast<int>(graph_.values.size()) - 1;
  }
  Storage add_working_array() { return Storage{graph_.storages++}; }

  /// Appends a graph between two storages, and returns its stages. It gets working arrays of its own, since
  /// all fields are under way at once.
  std::span<Stage> append(const Graph& part, Storage source, Storage destination) {
    std::map<Storage, Storage> storages{{Storage::source, source}, {Storage::destination, destination}};
    const auto renumber = [&](Storage& storage) {
      if (!storages.contains(storage)) storages[storage] = add_working_array();
      storage = storages[storage];
    };
    const auto first_value = static_cast<int>(graph_.values.size());
    for (Value value : part.values) {
      if (value.pieces.empty()) value.storage = Storage::source;
      renumber(value.storage);
      for (Piece& piece : value.pieces) renumber(piece.storage);
      add_value(std::move(value));
    }
    for (Stage stage : part.stages) {
      stage.sources[0] += first_value;
      stage.destinations[0] += first_value;
      stage.scales = stage.scales && !is_fused();
      graph_.stages.push_back(std::move(stage));
    }
    graph_.crossings += part.crossings;
    return std::span{graph_.stages}.last(part.stages.size());
  }

  /// For stages that see one array as different points, such as sticks and modes.
  void wait_as_a_whole(Stage& later, int earlier) {
    graph_.stages[earlier].counts_reads = true;
    later.waits_for.push_back(earlier);
  }

  /// Makes the result of `part` a source of the middle, which sees it as `arrival`.
  void add_way_there(const Graph& part, Storage source, const Value& arrival) {
    const std::span<Stage> stages = append(part, source, arrival.storage);
    const int result = static_cast<int>(graph_.values.size()) - 1;
    const bool is_alike = graph_.values[result].is_laid_out_as(arrival);
    for (Stage& stage : stages) {
      stage.precedes_function = true;
      if (!is_alike) wait_as_a_whole(middle_, static_cast<int>(&stage - graph_.stages.data()));
    }
    middle_.sources.push_back(is_alike ? result : add_value(arrival));
  }

  /// From one of the middle's destinations.
  void add_way_back(const Graph& part, int departure, Storage destination) {
    const auto first = static_cast<int>(graph_.values.size());
    const bool is_alike = part.values[0].is_laid_out_as(graph_.values[departure]);
    graph_.values[departure].disposable = part.values[0].disposable;
    for (Stage& stage : append(part, graph_.values[departure].storage, destination)) {
      stage.level += middle_.level + 1;
      if (!is_alike) wait_as_a_whole(stage, middle_index_);
      if (is_alike && stage.source() == first) stage.sources = {departure};
    }
  }

  [[nodiscard]] Side side_of_array(Side side, int array) const {
    side.element_bytes = work_.arrays[array].element_bytes;
    return side;
  }
  [[nodiscard]] Storage storage_of_array(int array) const {
    return Storage{work_.inputs + work_.outputs + array};
  }

  [[nodiscard]] Graph copy_of_array(int array, bool is_back) {
    const Side from = side_of_array(is_back ? near_side() : domain(), array);
    const Side to = side_of_array(is_back ? domain() : near_side(), array);
    return build_copy(callers_value(from, Storage::source), callers_value(to, Storage::destination),
                      from.element_bytes == 4 ? Precision::float32 : Precision::float64, tuning_);
  }

  void add_fields_and_arrays() {
    middle_.sources = middle_.destinations = {};
    const Graph inward = work_.inputs > 0 && !has_no_rest()
                             ? build_graph(rest_, {!work_.is_on_output}, rest_tuning_)
                             : Graph{};
    for (int field = 0; field < fields(); ++field) {
      if (has_no_rest()) {
        if (field < work_.inputs)
          middle_.sources.push_back(add_value(callers_value(far_side(), Storage{field})));
        if (field < work_.outputs)
          middle_.destinations.push_back(add_value(callers_value(far_side(), Storage{work_.inputs + field})));
        continue;
      }
      const Value value = callers_value(near_side(), add_working_array());
      if (field < work_.inputs) {
        add_way_there(inward, Storage{field}, value);
      } else if (!is_fused()) {
        middle_.sources.push_back(add_value(value));
      }
      // The function may use any field's view for its own ends.
      if (field < work_.outputs || !is_fused()) middle_.destinations.push_back(add_value(value));
    }
    for (int array = 0; array < std::ssize(work_.arrays); ++array) {
      if (moves_domain()) {
        add_way_there(copy_of_array(array, false), storage_of_array(array),
                      callers_value(side_of_array(near_side(), array), add_working_array()));
      } else {
        middle_.sources.push_back(add_value(in_middles_points(array)));
      }
      if (work_.arrays[array].is_written)
        middle_.destinations.push_back(add_value(graph_.values[middle_.sources.back()]));
    }
  }

  /// All values of a stage have one system of coordinates, which is that of its fields before their steps.
  [[nodiscard]] Value in_middles_points(int array) const {
    Side side = side_of_array(domain(), array);
    if (same_points(side.boxes, middle_.homes)) return callers_value(side, storage_of_array(array));
    side.boxes = middle_.homes;
    Value value = callers_value(side, storage_of_array(array));
    value.mapping = reinterpret_cast<std::uintptr_t>(&domain());
    return value;
  }

  void cut_middle() {
    const auto operands = static_cast<Index>(middle_.sources.size());
    Index bytes = bulk_task_bytes(middle_, tuning_) / operands;
    // A solver goes along its lines more than once, and should find them in the cache.
    if (middle_.whole_axis && !tuning_.on_device) bytes = std::min(bytes, 2 * small_task_bytes / operands);
    // The user's loops run along x, so tiles hold whole rows.
    if (!is_fused() && !middle_.whole_axis && !(problem_.packing && work_.is_on_output))
      bytes = std::max(bytes, largest_extents(middle_.homes)[x_axis] * domain().element_bytes);
    middle_.tile = tuning_.grain == Tuning::automatic_grain
                       ? tile_of_bytes(middle_, middle_.memory_order, bytes)
                       : tile_of_grain(middle_, middle_.memory_order, tuning_.grain);
  }

  void add_ways_back() {
    const Graph outward = work_.outputs > 0 && !has_no_rest()
                              ? build_graph(rest_, {work_.is_on_output, Aliasing::disposable}, rest_tuning_)
                              : Graph{};
    for (int field = 0; field < work_.outputs && !has_no_rest(); ++field)
      add_way_back(outward, middle_.destinations[field], Storage{work_.inputs + field});
    std::size_t written = fields();
    for (int array = 0; array < std::ssize(work_.arrays) && moves_domain(); ++array) {
      if (work_.arrays[array].is_written)
        add_way_back(copy_of_array(array, true), middle_.destinations[written++], storage_of_array(array));
    }
  }

  const Problem& problem_;
  const FunctionWork& work_;
  const Tuning& tuning_;
  Problem rest_ = problem_;
  Tuning rest_tuning_ = tuning_;
  Stage middle_;
  int middle_index_ = 0;
  Graph graph_;
};

}  // namespace

Graph build_function(const Problem& problem, const FunctionWork& work, const Tuning& tuning) {
  return FunctionBuilder{problem, work, tuning}.build();
}

}  // namespace poolfft::tasks
