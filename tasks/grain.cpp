#include "tasks/grain.hpp"

#include "tasks/traffic.hpp"

namespace poolfft::tasks {
namespace {

constexpr Index mebibyte = Index{1} << 20;
constexpr Index largest_device_task = 64 * mebibyte;

/// A tile of one line, or of one plane where two axes are fused.
Index3 smallest_tile(const Stage& stage) {
  Index3 tile{1, 1, 1};
  for (const Step& step : stage.operation.steps) tile[step.axis] = step.source_length();
  if (stage.whole_axis) tile[*stage.whole_axis] = largest_extents(stage.homes)[*stage.whole_axis];
  return tile;
}

/// Grows the smallest tile to `count` times its size. With `evenly`, it makes no sliver of the last tile.
Index3 grown_tile(const Stage& stage, const AxisOrder& memory_order, Index count, bool evenly) {
  const Index3 extents = largest_extents(stage.homes);
  Index3 tile = smallest_tile(stage);
  for (int place = 2; place >= 0; --place) {
    const int axis = memory_order[place];
    if (stage.needs_lines(axis) || extents[axis] == 0) continue;
    tile[axis] = std::clamp<Index>(count, 1, extents[axis]);
    if (evenly) {
      const Index tiles = (extents[axis] + tile[axis] / 2) / tile[axis];
      tile[axis] =
          std::min(extents[axis], round_up(divide_up(extents[axis], tiles), place == 2 ? contiguous_cut : 1));
    }
    count /= extents[axis];
  }
  return tile;
}

Index peers_of(const Value& value, const Box& region) {
  return std::ranges::count_if(
      value.owners, [&](const Box& box) { return !box.empty() && !intersection(box, region).empty(); });
}

Index peers_of(const Graph& graph, const Stage& stage) {
  const Box lines{std::ranges::max(stage.homes, {}, &Box::size).start, smallest_tile(stage)};
  return std::max(peers_of(graph.source_of(stage), lines),
                  peers_of(graph.destination_of(stage), stage.written(lines)));
}

/// Tasks and waves keep about their size. Codelets never take more lines at once than a tile is wide.
void cut_into_blocks(Stage& stage, const Tuning& tuning) {
  const int contiguous = stage.memory_order[2];
  if (stage.operation.steps.size() != 1 || stage.needs_lines(contiguous) || stage.in_order) return;
  const int other = 3 - contiguous - stage.operation.steps[0].axis;
  const Index3 extents = largest_extents(stage.homes);
  Index3& tile = stage.tile;
  const Index lines = tile[contiguous] * tile[other];
  const Index widest =
      tuning.grain == Tuning::automatic_grain ? extents[contiguous] : std::min(lines, extents[contiguous]);
  if (std::min(tuning.block, widest) == tile[contiguous]) return;
  tile[contiguous] = std::min(tuning.block, widest);
  tile[other] = std::clamp<Index>(lines / tile[contiguous], 1, extents[other]);
  if (tuning.between_nodes)
    stage.wave_tasks = std::max<Index>(1, stage.wave_tasks * lines / (tile[contiguous] * tile[other]));
}

}  // namespace

/// A wave is a box, so one that is longer than a row of tiles holds whole rows.
Index tasks_in_wave(const Stage& stage, int waves) {
  const Index3 extents = largest_extents(stage.homes);
  const auto tiles_along = [&](int place) {
    return divide_up(extents[stage.order[place]], stage.tile[stage.order[place]]);
  };
  Index tasks = divide_up(tiles_along(0) * tiles_along(1) * tiles_along(2), waves);
  for (const Index whole : {tiles_along(2), tiles_along(2) * tiles_along(1)}) {
    if (tasks > whole) tasks = round_up(tasks, whole);
  }
  return tasks;
}

void align_to_rounding(Stage& stage) {
  const int contiguous = stage.memory_order[2];
  if (stage.rounded_width == 0 || stage.operation.transforms(contiguous)) return;
  Index& width = stage.tile[contiguous];
  const Index before = width;
  width = std::min(round_up(width, Rounding::block_elements), largest_extents(stage.homes)[contiguous]);
  stage.wave_tasks = divide_up(stage.wave_tasks * before, width);
}

Index bytes_of(const Stage& stage, const Box& region) {
  const Operation& operation = stage.operation;
  const bool grows =
      std::ranges::any_of(operation.steps, [](const Step& step) { return step.short_source > 0; });
  return grows ? operation.destination_region(region).size() * operation.destination_element_bytes()
               : region.size() * operation.source_element_bytes();
}

Index home_bytes(const Stage& stage) {
  const Box largest = std::ranges::max(stage.homes, {}, &Box::size);
  return largest.empty() ? 0 : bytes_of(stage, largest);
}

Index bulk_task_bytes(const Stage& stage, const Tuning& tuning) {
  // On ranks a task is a wave, and 16 of those and its scratch should be less than an array.
  if (tuning.on_device && tuning.between_nodes)
    return std::clamp(home_bytes(stage) / 24, 2 * mebibyte, largest_device_task);
  if (tuning.on_device) return 32 * mebibyte;
  if (tuning.task_bytes > 0) return tuning.task_bytes;
  constexpr Index tasks_per_worker = 16;
  constexpr Index fewest_tasks_per_worker = 4;
  // The calling thread serves other nodes only between tasks.
  const Index largest = tuning.between_nodes ? mebibyte / 2 : 2 * mebibyte;
  const Index share = home_bytes(stage) / tuning.workers;
  const Index least = std::clamp(share / fewest_tasks_per_worker, small_task_bytes, worthwhile_task_bytes);
  return std::clamp(share / tasks_per_worker, least, largest);
}

Index3 tile_of_bytes(const Stage& stage, const AxisOrder& memory_order, Index bytes) {
  const Index smallest_bytes = bytes_of(stage, {{}, smallest_tile(stage)});
  return grown_tile(stage, memory_order, bytes / smallest_bytes, true);
}

Index3 tile_of_grain(const Stage& stage, const AxisOrder& memory_order, Index grain) {
  const Index3 smallest = smallest_tile(stage);
  if (stage.operation.steps.size() > 1) {
    const Index lines = smallest.product() / stage.operation.steps.back().source_length();
    return grown_tile(stage, memory_order, grain / lines, false);
  }
  const int across = stage.operation.transforms(memory_order[2]) ? memory_order[1] : memory_order[2];
  const Index plane_lines = largest_extents(stage.homes)[across];
  if (stage.operation.steps.empty()) {
    // A copy has no lines of its own, so rows stand in for them.
    const Index rows = grain == Tuning::plane_grain ? largest_extents(stage.homes)[memory_order[1]] : grain;
    return grown_tile(stage, memory_order, std::min(rows, INT64_MAX / plane_lines) * plane_lines, false);
  }
  return grown_tile(stage, memory_order, grain == Tuning::plane_grain ? plane_lines : grain, false);
}

void cut_into_tasks(Stage& stage, const Graph& graph, const Tuning& tuning, Index task_bytes) {
  const Index wave =
      tuning.on_device ? device_wave_bytes(graph, stage, tuning) : wave_bytes(graph, stage, tuning.workers);
  if (tuning.between_nodes) {
    task_bytes =
        tuning.on_device ? wave : std::min(task_bytes, std::max(small_task_bytes, wave / tuning.workers));
  }
  if (stage.tile.product() == 0) {
    stage.tile = tuning.grain == Tuning::automatic_grain
                     ? tile_of_bytes(stage, stage.memory_order, task_bytes)
                     : tile_of_grain(stage, stage.memory_order, tuning.grain);
  }
  if (!tuning.between_nodes) return;
  stage.wave_tasks = std::max<Index>(1, wave / bytes_of(stage, {{}, stage.tile}));
  // A stage makes up to two of the crossings.
  if (!needs_no_other_rank(graph, stage) &&
      home_bytes(stage) * divide_up(graph.crossings, 2) <= short_call_bytes(tuning.workers)) {
    stage.wave_tasks = std::max(
        stage.wave_tasks, tasks_in_wave(stage, waves_of_good_messages(graph, stage, short_stage_waves)));
  }
}

Index wave_bytes(const Graph& graph, const Stage& stage, int workers) {
  constexpr Index good_message = Index{256} << 10;
  constexpr Index least_message = Index{64} << 10;
  const Index peers = peers_of(graph, stage);
  const Index home = home_bytes(stage);
  const Index wanted = std::max({mebibyte, workers * good_message, peers * good_message});
  const Index leaves_overlap = std::max(home / 4, peers * least_message);
  // A rank has room for 16 waves by default.
  const Index fits_memory = home / 112 + 5 * mebibyte / 2 + workers * (Index{96} << 10);
  return std::min({wanted, leaves_overlap, fits_memory});
}

Index device_wave_bytes(const Graph& graph, const Stage& stage, const Tuning& tuning) {
  const Index worth_launches = peers_of(graph, stage) * mebibyte / 2;
  return std::max(bulk_task_bytes(stage, tuning),
                  std::min({worth_launches, home_bytes(stage) / 4, largest_device_task}));
}

int waves_of_good_messages(const Graph& graph, const Stage& stage, int most) {
  return static_cast<int>(
      std::clamp<Index>(home_bytes(stage) / (peers_of(graph, stage) * mebibyte / 2), 1, most));
}

void order_waves_for_readers(Graph& graph, const Tuning& tuning) {
  constexpr Index ranges = 4;
  for (std::size_t number = 0; number + 1 < graph.stages.size(); ++number) {
    Stage& stage = graph.stages[number];
    Stage& reader = graph.stages[number + 1];
    const auto [slow, middle, fast] = stage.memory_order;
    const auto is_along = [](const Stage& lines, int axis) {
      return lines.action == Action::transform && lines.operation.steps.size() == 1 &&
             lines.operation.transforms(axis);
    };
    if (!is_along(stage, slow) || !is_along(reader, middle) || reader.source() != stage.destination() ||
        needs_no_other_rank(graph, stage) || !needs_no_other_rank(graph, reader) ||
        home_bytes(stage) < 2 * ranges * wave_side_bytes(stage) || tuning.grain != Tuning::automatic_grain)
      continue;
    Tuning narrow = tuning;
    narrow.block = std::min(stage.tile[fast],
                            round_up(divide_up(largest_extents(stage.homes)[fast], ranges), contiguous_cut));
    cut_into_blocks(stage, narrow);
    cut_into_blocks(reader, narrow);
    stage.order = {slow, fast, middle};
  }
}

Graph finished(Graph graph, const Tuning& tuning) {
  if (tuning.between_nodes && !tuning.on_device) order_waves_for_readers(graph, tuning);
  choose_joins(graph);
  if (tuning.between_nodes) fit_wave_buffers(graph);
  for (Stage& stage : graph.stages) stage.on_device = tuning.on_device;
  return graph;
}

Graph with_block_and_waves(Graph graph, const Tuning& tuning) {
  if (tuning.block == 0 && tuning.waves == 0) return graph;
  for (Stage& stage : graph.stages) {
    if (stage.action != Action::transform || stage.operation.grids) continue;
    if (tuning.block > 0) cut_into_blocks(stage, tuning);
    if (!tuning.between_nodes) continue;
    align_to_rounding(stage);
    if (tuning.waves > 0 && !needs_no_other_rank(graph, stage))
      stage.wave_tasks = tasks_in_wave(stage, tuning.waves);
  }
  if (tuning.between_nodes) fit_wave_buffers(graph);
  choose_joins(graph);
  return graph;
}

}  // namespace poolfft::tasks
