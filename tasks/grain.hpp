// How large tasks and waves are.
#pragma once

#include "tasks/graph.hpp"

namespace poolfft::tasks {

enum class FusionMode { by_region, always, never };

/// The choices of a plan that change its speed and never its meaning. The same on all ranks.
struct Tuning {
  static constexpr Index automatic_grain = 0;
  static constexpr Index plane_grain = -1;

  Index grain = automatic_grain;  ///< Lines in a task.
  FusionMode fusion = FusionMode::by_region;
  int workers = 1;  ///< Of the rank that has the most.
  /// Some data may have to travel by messages.
  bool between_nodes = false;
  /// The arrays lie on devices, which want large tasks.
  bool on_device = false;
  /// One task does all, where that is possible: the grid then stays on the device that runs it.
  bool one_task = false;
  /// No two ranks share a node.
  bool ranks_are_nodes = false;
  /// The relative L2 error that rounding between nodes may cause: the one choice that changes the result.
  double tolerance = 0;
  // For these, 0 leaves the choice to the rules here.
  Index task_bytes = 0;  ///< Of most tasks, where the grain is automatic.
  Index block = 0;       ///< Strided lines side by side in a task.
  int waves = 0;         ///< Of a home, in a stage that changes ranks.
};

/// The least that is worth a task: some tens of microseconds.
inline constexpr Index small_task_bytes = Index{128} << 10;

/// The least whose claiming and counting no longer show: those take a few cache lines from other cores.
inline constexpr Index worthwhile_task_bytes = Index{512} << 10;

/// Tiles are cut along the contiguous axis only at multiples of this, which suits cache lines and SIMD lanes.
inline constexpr Index contiguous_cut = 16;

/// The most that the stages of a short call take across nodes, for each rank.
constexpr Index short_call_bytes(int workers) { return (Index{15} + workers) << 19; }
inline constexpr int short_stage_waves = 4;

/// The bytes that a task reads, or those that it writes where it pads its lines.
Index bytes_of(const Stage& stage, const Box& region);

/// The same for the stage's largest home.
Index home_bytes(const Stage& stage);

/// The size of a task that keeps overhead low and still gives each worker many.
Index bulk_task_bytes(const Stage& stage, const Tuning& tuning);

/// A tile of whole lines and about `bytes` bytes, which extends along the fastest of the other axes first.
Index3 tile_of_bytes(const Stage& stage, const AxisOrder& memory_order, Index bytes);

/// The same for the grain that the caller asked for.
Index3 tile_of_grain(const Stage& stage, const AxisOrder& memory_order, Index grain);

/// Gives a stage of `graph` its waves, and tasks of about `task_bytes` unless it has its tile or the caller
/// chose the grain.
void cut_into_tasks(Stage& stage, const Graph& graph, const Tuning& tuning, Index task_bytes);

/// The size of a wave whose messages are large enough, while several fit a small part of the array.
Index wave_bytes(const Graph& graph, const Stage& stage, int workers);

/// The same for arrays on devices, where it is one task, and each peer's part of it costs several launches.
Index device_wave_bytes(const Graph& graph, const Stage& stage, const Tuning& tuning);

/// The waves of a home, up to `most`, whose messages are large enough to hide the handshake of each.
int waves_of_good_messages(const Graph& graph, const Stage& stage, int most);

/// The tasks in a wave, where a home is to be that many waves.
Index tasks_in_wave(const Stage& stage, int waves);

/// Makes a stage's tiles hold whole blocks of rounded values. Its waves keep about their size.
void align_to_rounding(Stage& stage);

/// Where a stage's waves would each bring some of all the next stage's lines, makes them bring a few lines
/// whole. Those then run while the other waves travel.
void order_waves_for_readers(Graph& graph, const Tuning& tuning);

/// Gives a graph whose stages are cut its joins and its wave buffers.
Graph finished(Graph graph, const Tuning& tuning);

/// Cuts a built graph's tasks and waves again, where `tuning` has a block or a number of waves.
Graph with_block_and_waves(Graph graph, const Tuning& tuning);

}  // namespace poolfft::tasks
