#include "scheduler/pool/pool.hpp"

#include <utility>

namespace poolfft::scheduler {

Pool::Part Pool::lay_out(const tasks::Graph& graph, int rank, std::byte* memory) {
  Part part;
  const auto reserve = [&](Index bytes) {
    std::byte* const start = memory != nullptr ? memory + part.bytes : nullptr;
    part.bytes += tasks::round_up(bytes, cache_line_bytes);
    return start;
  };
  const auto counters = [&](Index count) {
    return reinterpret_cast<Counter*>(reserve(count * Index{sizeof(Counter)}));
  };

  std::vector<bool> has_joins(graph.values.size());
  for (std::size_t value = 0; value < has_joins.size(); ++value)
    has_joins[value] = graph.has_joins(static_cast<int>(value));

  part.failure = reinterpret_cast<FailureRecord*>(reserve(sizeof(FailureRecord)));
  for (const tasks::Stage& stage : graph.stages) {
    Queue queue{static_cast<int>(part.queues.size()), rank, stage.tasks(rank)};
    if (std::byte* const bitmap = reserve(ReadySet::bytes_for(queue.tasks.size())))
      queue.ready = ReadySet{bitmap};

    const bool waits = std::ranges::any_of(stage.sources, [&](int value) { return has_joins[value]; });
    queue.arrived = counters(waits ? queue.tasks.size() : 0);
    queue.partials =
        reinterpret_cast<double*>(reserve(queue.tasks.size() * stage.reduced_values * Index{sizeof(double)}));
    part.queues.push_back(queue);
    part.progress.push_back(reinterpret_cast<Progress*>(reserve(sizeof(Progress))));
  }
  part.joins.resize(graph.values.size());
  for (std::size_t value = 0; value < graph.values.size(); ++value) {
    if (!has_joins[value]) continue;
    const tasks::Tiling cells = graph.values[value].joins(rank);
    part.joins[value] = {cells, counters(cells.size())};
  }
  return part;
}

Index Pool::bytes_for(const tasks::Graph& graph, int rank) { return lay_out(graph, rank, nullptr).bytes; }

Pool::Pool(const tasks::Graph& graph, const tasks::NodeMap& nodes, int rank,
           std::span<std::byte* const> parts)
    : graph_(graph), nodes_(nodes), rank_(rank) {
  for (int member = 0; member < graph.ranks(); ++member) {
    if (!is_member(member)) continue;
    parts_.push_back(lay_out(graph, member, parts[members_.size()]));
    members_.push_back(member);
    for (Queue& queue : parts_.back().queues) {
      queue.crosses_nodes =
          spans_nodes() && tasks::crosses_nodes(graph, graph.stages[queue.stage], nodes, member);
    }
  }
  for (const tasks::Value& value : graph.values) {
    std::ranges::copy_if(value.pieces, std::back_inserter(pieces_.emplace_back()),
                         [this](const tasks::Piece& piece) { return is_member(piece.rank); });
  }
  readers_.resize(graph.values.size());
  awaited_sources_.resize(stages());
  for (int stage = 0; stage < stages(); ++stage) {
    expected_.push_back(expected_points(graph.stages[stage]));
    for (const int value : graph.stages[stage].sources) {
      if (part_of(rank).joins[value].landed == nullptr) continue;
      readers_[value].push_back(stage);
      ++awaited_sources_[stage];
    }
  }
}

Index Pool::expected_points(const tasks::Stage& stage) const {
  Index points = 0;
  const auto add = [&](const std::vector<int>& values, const Box& region) {
    for (const int value : values) {
      const Box& owned = graph_.values[value].owners[rank_];
      if (!owned.empty()) points += intersection(region, owned).size();
    }
  };
  for (const Box& home : stage.homes) {
    if (home.empty()) continue;
    add(stage.destinations, stage.written(home));
    if (stage.counts_reads) add(stage.sources, home);
  }
  return points;
}

const Pool::Part& Pool::part_of(int member) const {
  const auto place = static_cast<std::size_t>(member - members_[0]);
  if (place < members_.size() && members_[place] == member) return parts_[place];
  return parts_[std::ranges::lower_bound(members_, member) - members_.begin()];
}

std::span<const tasks::Piece> Pool::pieces(int value, int home, const Box& region) const {
  const tasks::Value& own = graph_.values[value];
  constexpr std::size_t few = 4;
  if (pieces_[value].size() <= few || !is_member(home) || intersection(own.owners[home], region) != region)
    return pieces_[value];
  return own.pieces_of(home);
}

Box Pool::region(const TaskRun& run) const {
  return is_member(run.home) ? queue(run.stage, run.home).tasks.run(run.first, run.count)
                             : graph_.region(run);
}

/// What lies on other nodes is awaited there, by whoever is asked for it.
Index Pool::awaited_points(const Queue& queue, const Box& region) const {
  if (!queue.crosses_nodes) return region.size() * awaited_sources_[queue.stage];
  Index points = 0;
  for (const tasks::Piece& piece : pieces(graph_.stages[queue.stage].source(), queue.home, region))
    points += intersection(piece.box, region).size();
  return points;
}

void Pool::open() const {
  const Part& own = part_of(rank_);
  for (const Queue& queue : own.queues) {
    own.progress[queue.stage]->goal = expected_[queue.stage] + 1;
    if (awaited_sources_[queue.stage] == 0) {
      queue.ready.insert(0, queue.tasks.size());
    } else if (queue.crosses_nodes) {
      for (Index task = 0; task < queue.tasks.size(); ++task) {
        if (awaited_points(queue, queue.tasks.tile(task)) == 0) queue.ready.insert(task);
      }
    }
  }
}

std::optional<TaskRun> Pool::claim_wave(const Queue& queue, Index limit) const {
  const bool all_are_ready = queue.ready.size() >= queue.unclaimed();
  const std::optional<Index> first = queue.ready.lowest(0, queue.tasks.size());
  if (!first) return std::nullopt;
  const Index whole = queue.tasks.run_from(*first, limit);
  Index count = 1;
  while (count < whole && queue.ready.contains(*first + count)) ++count;
  if (count < whole && !all_are_ready) return std::nullopt;
  const TaskRun run{queue.stage, queue.home, *first, queue.tasks.run_from(*first, count)};
  return claim(run) ? std::optional{run} : std::nullopt;
}

std::optional<TaskRun> Pool::last_ready(const Queue& queue, Index limit) {
  const std::optional<Index> last = queue.ready.highest(0, queue.tasks.size());
  if (!last) return std::nullopt;
  Index count = 1;
  while (count < std::min(limit, *last + 1) && queue.ready.contains(*last - count)) ++count;
  count = queue.tasks.run_until(*last + 1, count);
  return TaskRun{queue.stage, queue.home, *last + 1 - count, count};
}

bool Pool::claim(const TaskRun& run) const {
  return queue(run.stage, run.home).ready.take_all(run.first, run.count);
}

/// A join may release thousands of tasks while all other workers wait, so neighbours are inserted together.
bool Pool::release_in(const Queue& readers, const Box& cell) const {
  constexpr Index most_together = 64;
  Index first = 0;
  Index count = 0;
  readers.tasks.for_each_overlap(cell, [&](Index task, const Box& overlap) {
    const Index awaited = awaited_points(readers, readers.tasks.tile(task));
    if (overlap.size() < awaited &&
        readers.arrived[task].fetch_add(overlap.size()) + overlap.size() < awaited)
      return;
    if (task != first + count || count == most_together) {
      readers.ready.insert(std::exchange(first, task), std::exchange(count, 0));
    }
    ++count;
  });
  readers.ready.insert(first, count);
  return count > 0;
}

bool Pool::release_readers(int value, const Box& cell) const {
  bool released = false;
  for (const int stage : readers_[value]) {
    for (const Part& part : parts_) released = release_in(part.queues[stage], cell) || released;
  }
  return released;
}

/// True where that ends something that other stages may wait for.
bool Pool::advance(int stage, const Part& part, Index points) const {
  Progress& progress = *part.progress[stage];
  const Index goal = progress.goal.load();
  return progress.points.fetch_add(points) + points + 1 == goal && graph_.stages[stage].counts_reads;
}

bool Pool::land(int stage, int value, int owner, const Box& region) const {
  const Part& part = part_of(owner);
  const Joins& joins = part.joins[value];
  bool released = false;
  joins.cells.for_each_overlap(region, [&](Index join, const Box& overlap) {
    const Box cell = joins.cells.tile(join);
    if (joins.landed[join].fetch_add(overlap.size()) + overlap.size() < cell.size()) return;
    released = release_readers(value, cell) || released;
  });
  // Last, because the owner may leave the call, and zero its part, once this count is full.
  return advance(stage, part, region.size()) || released;
}

bool Pool::count_read(int stage, int owner, Index points) const {
  return graph_.stages[stage].counts_reads && advance(stage, part_of(owner), points);
}

bool Pool::count_copied(const tasks::WaveSide& side, int piece, const Box& box) const {
  const int value = side.value(graph_);
  const int owner = graph_.values[value].pieces[piece].rank;
  return side.is_fetch ? count_read(side.run.stage, owner, box.size())
                       : land(side.run.stage, value, owner, box);
}

bool Pool::holds(int value, int owner, const Box& region) const {
  const Joins& joins = part_of(owner).joins[value];
  bool complete = true;
  joins.cells.for_each_overlap(region, [&](Index join, const Box&) {
    complete = complete && joins.landed[join].load() == joins.cells.tile(join).size();
  });
  return complete;
}

bool Pool::is_done(int stage, int owner) const {
  const Progress& progress = *part_of(owner).progress[stage];
  const Index goal = progress.goal.load();
  return progress.points.load() + 1 == goal;
}

bool Pool::is_done_below(int level) const {
  // The last stages are the likeliest to be unfinished.
  for (int stage = stages() - 1; stage >= 0; --stage) {
    if (graph_.stages[stage].level < level && !is_done(stage, rank_)) return false;
  }
  return true;
}

double Pool::share_done() const {
  Index done = 0;
  Index expected = 0;
  for (int stage = 0; stage < stages(); ++stage) {
    done += part_of(rank_).progress[stage]->points.load();
    expected += expected_[stage];
  }
  return expected == 0 ? 1 : static_cast<double>(done) / static_cast<double>(expected);
}

void Pool::report_failure(const std::string& cause) const {
  for (const Part& part : parts_) {
    FailureRecord& record = *part.failure;
    if (record.is_claimed.exchange(1) != 0) continue;
    record.rank = rank_;
    cause.copy(record.cause.data(), record.cause.size() - 1);
    record.is_written = 1;
  }
}

std::optional<Pool::Failure> Pool::failure() const {
  const FailureRecord& record = *part_of(rank_).failure;
  if (record.is_written.load() == 0) return std::nullopt;
  return Failure{record.rank, record.cause.data()};
}

}  // namespace poolfft::scheduler
