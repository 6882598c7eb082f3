// The tasks of one call, and what each waits for.
//
// A graph lists no task. A stage gives each rank a home box and a tile shape, and its tasks are the tiles.
// Dependencies go through joins: the cells of a value, each of which counts the points that have landed in
// it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "tasks/layout.hpp"
#include "tasks/operation.hpp"
#include "tasks/tiling.hpp"

namespace poolfft::tasks {

/// The memory that a rank brings to a call. These are a transform's; other graphs have other numbers.
enum class Storage : int {
  source,
  destination,
  work,  ///< The plan's array, for layouts that the caller has no array for.
  side,  ///< The plan's second array, for what does not fit the others.
};

/// A box of a value that starts at the first byte of one rank's storage.
struct Piece {
  int rank = 0;
  Box box;
  Storage storage = Storage::source;
  Index3 strides;  ///< In bytes.
  bool operator==(const Piece&) const = default;
};

/// The grid after some of the steps.
struct Value {
  Storage storage = Storage::source;
  Index element_bytes = 0;
  Layout owners;
  std::vector<Piece> pieces;  ///< In order of their ranks. None is empty.
  Index3 cell;                ///< The shape of a join.
  bool disposable = false;    ///< Its reader may overwrite it.
  /// Where not 0, its boxes count what its tasks take as points, and not the elements of the array. Values
  /// with the same number agree in what a point stands for.
  std::uintptr_t mapping = 0;

  [[nodiscard]] Tiling joins(int rank) const { return {owners[rank], cell}; }
  [[nodiscard]] std::span<const Piece> pieces_of(int rank) const {
    return {std::ranges::lower_bound(pieces, rank, {}, &Piece::rank),
            std::ranges::upper_bound(pieces, rank, {}, &Piece::rank)};
  }
  /// Whether both, at one address, have each point in the same place.
  [[nodiscard]] bool is_laid_out_as(const Value& other) const;
  bool operator==(const Value&) const = default;
};

enum class Action {
  transform,
  save_rows,   ///< Copies to the side array the rows that a neighbour's shift will overwrite.
  shift_rows,  ///< Moves rows to another pitch within one buffer.
  apply,       ///< Calls the user's function on its sources, and may write those that are also destinations.
};

enum class Combination { sum, minimum, maximum };

/// Tasks of one kind.
struct Stage {
  Action action = Action::transform;
  Operation operation;
  /// Values. Only a stage that calls a function has other than one of each, and then all lie at its home.
  std::vector<int> sources{0};
  std::vector<int> destinations{0};
  /// A task depends only on tasks of lower levels.
  int level = 0;
  /// Its tasks overwrite what others may still read, so all lower levels must end first, on all ranks.
  bool after_barrier = false;
  /// Applies the call's scale.
  bool scales = false;
  /// Its tasks release others soonest if all workers take them in order.
  bool in_order = false;
  /// For the actions on rows: from the dense pitch to the spectrum's, and not the other way.
  bool widens_rows = false;
  Layout homes;  ///< In the source's coordinates.
  Index3 tile;
  AxisOrder order = row_major;
  /// The most tasks that travel between nodes as one wave.
  Index wave_tasks = 1;
  /// Its tasks can run on another node.
  bool fits_wave_buffer = false;
  /// Its arrays may lie on devices, which pack a portion of a message best in one go.
  bool on_device = false;
  /// Where not 0, what it fetches from other nodes and commits to them is rounded to this many bytes a
  /// scalar.
  int rounded_width = 0;

  /// The axes of its arrays, from the longest stride to the shortest.
  AxisOrder memory_order = row_major;
  Storage side = Storage::side;  ///< Where rows are saved.

  /// Which of a composed graph's operations it belongs to: that one has its scale and its function.
  int node = 0;
  /// Where set, a task calls the user's function on what `operation` gives, and then does this.
  std::optional<Operation> return_trip;
  /// With that, the sources and the destinations that are transformed. The others are arrays of the function.
  int inputs = 1;
  int outputs = 1;
  /// The function needs whole lines along this axis.
  std::optional<int> whole_axis;
  /// Its scale is that of the way to the function, and not that of the way back.
  bool precedes_function = false;
  /// Its tasks run only on their home rank.
  bool stays_home = false;
  /// Its tasks go first, while what they read is still in the cache.
  bool follows_closely = false;
  /// The numbers that each task adds to a reduction.
  int reduced_values = 0;
  Combination combination = Combination::sum;
  /// It touches no memory of a node before these stages are done with that node's memory.
  std::vector<int> waits_for;
  /// Stages whose reductions it needs.
  std::vector<int> awaited_reductions;
  /// Somebody waits until it has read all, and not only until it has written all.
  bool counts_reads = false;

  [[nodiscard]] int source() const { return sources.front(); }
  [[nodiscard]] int destination() const { return destinations.front(); }
  [[nodiscard]] bool calls_function() const { return action == Action::apply || return_trip.has_value(); }
  /// Whether its function works on some arrays where they lie.
  [[nodiscard]] bool has_function_arrays() const { return is_function_array(sources.size() - 1, true); }
  /// For a place among the sources or the destinations.
  [[nodiscard]] bool is_function_array(std::size_t place, bool is_source) const {
    return action == Action::apply || static_cast<int>(place) >= (is_source ? inputs : outputs);
  }
  [[nodiscard]] bool needs_lines(int axis) const { return operation.transforms(axis) || whole_axis == axis; }
  [[nodiscard]] Tiling tasks(int rank) const { return {homes[rank], tile, order}; }
  /// What a task writes, for the region that it reads.
  [[nodiscard]] Box written(const Box& region) const {
    return return_trip ? region : operation.destination_region(region);
  }
  [[nodiscard]] std::string name() const;
  /// An estimate of the time for a region, in units that are the same for all stages.
  [[nodiscard]] double cost(const Box& region) const;
  bool operator==(const Stage&) const = default;
};

/// Consecutive tasks of one stage and home, whose union is a box.
struct TaskRun {
  int stage = 0;
  int home = 0;
  Index first = 0;
  Index count = 1;
  bool operator==(const TaskRun&) const = default;
};

struct Graph {
  /// In a transform, the first is the call's source, and the last its result.
  std::vector<Value> values;
  /// In order of priority, which is also an order in which they could run.
  std::vector<Stage> stages;
  /// The storages from `arguments` on are workspace, and the others the caller's.
  int arguments = 2;
  int storages = 4;
  int crossings = 0;

  [[nodiscard]] int ranks() const { return static_cast<int>(values.front().owners.size()); }
  [[nodiscard]] const Value& source_of(const Stage& stage) const { return values[stage.source()]; }
  [[nodiscard]] const Value& destination_of(const Stage& stage) const { return values[stage.destination()]; }
  [[nodiscard]] Box region(const TaskRun& run) const {
    return stages[run.stage].tasks(run.home).run(run.first, run.count);
  }
  /// Whether some stage writes the value and another reads it. Only such a value needs joins.
  [[nodiscard]] bool has_joins(int value) const;

  bool operator==(const Graph&) const = default;
};

inline bool contains(const std::vector<int>& numbers, int number) {
  return std::ranges::find(numbers, number) != numbers.end();
}

/// Gives each value the finest joins that can release a reader early. Finer ones would only add edges.
void choose_joins(Graph& graph);

}  // namespace poolfft::tasks
