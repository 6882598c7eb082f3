// The tasks and joins of one node. Each rank holds its own part, in memory that its neighbours map.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "scheduler/pool/ready_set.hpp"
#include "tasks/graph.hpp"
#include "tasks/traffic.hpp"

namespace poolfft::scheduler {

using tasks::TaskRun;

/// One rank's view of its node's pool for one graph. Any thread may call any function.
///
/// All state is counters that start at zero. A rank zeroes its part before it joins a call, and calls
/// `open` once all have joined: only then is it sure that nobody still looks for tasks of the call before.
class Pool {
 public:
  /// The size of `rank`'s part.
  static Index bytes_for(const tasks::Graph& graph, int rank);

  /// `parts` has the memory of each rank of `rank`'s node, in order of ranks.
  Pool(const tasks::Graph& graph, const tasks::NodeMap& nodes, int rank, std::span<std::byte* const> parts);

  /// The tasks of one stage at one home.
  struct Queue {
    int stage = 0;
    int home = 0;
    tasks::Tiling tasks;
    /// Its tasks need messages, and so run only in waves.
    bool crosses_nodes = false;
    ReadySet ready;

    /// For each task, the points of its sources that the node's joins have released.
    Counter* arrived = nullptr;
    /// For each task, what it adds to a reduction. Combining these in order gives the same bits however the
    /// tasks were scheduled.
    double* partials = nullptr;

    [[nodiscard]] Index unclaimed() const { return tasks.size() - ready.taken(); }
  };

  [[nodiscard]] const tasks::Graph& graph() const { return graph_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int stages() const { return static_cast<int>(graph_.stages.size()); }
  /// The ranks of this node.
  [[nodiscard]] std::span<const int> members() const { return members_; }
  [[nodiscard]] bool is_member(int rank) const { return nodes_[rank] == nodes_[rank_]; }
  [[nodiscard]] const tasks::NodeMap& nodes() const { return nodes_; }
  [[nodiscard]] bool same_node(int a, int b) const { return nodes_[a] == nodes_[b]; }
  [[nodiscard]] bool spans_nodes() const { return members_.size() < nodes_.size(); }
  /// The pieces of a value that lie on this node.
  [[nodiscard]] std::span<const tasks::Piece> pieces(int value) const { return pieces_[value]; }
  /// At least those of them that meet `region`, which a task of `home` reads or writes.
  [[nodiscard]] std::span<const tasks::Piece> pieces(int value, int home, const Box& region) const;

  [[nodiscard]] const Queue& queue(int stage, int home) const { return part_of(home).queues[stage]; }
  [[nodiscard]] Box region(const TaskRun& run) const;
  /// Whether another stage writes what this one reads.
  [[nodiscard]] bool awaits_sources(int stage) const { return awaited_sources_[stage] > 0; }

  /// Makes ready those of this rank's tasks that wait for nothing on this node.
  void open() const;

  /// Claims ready tasks from the front of a queue: a wave of up to `limit`, or what is left when no more will
  /// come.
  [[nodiscard]] std::optional<TaskRun> claim_wave(const Queue& queue, Index limit) const;
  /// The last ready tasks of a queue, up to `limit`, without claiming them.
  [[nodiscard]] static std::optional<TaskRun> last_ready(const Queue& queue, Index limit);
  /// Claims all of `run` or nothing.
  [[nodiscard]] bool claim(const TaskRun& run) const;

  /// Counts a region that `stage` has stored in a value of `owner`, a member. True if tasks may have become
  /// ready.
  [[nodiscard]] bool land(int stage, int value, int owner, const Box& region) const;
  /// The same for points that a stage has read.
  [[nodiscard]] bool count_read(int stage, int owner, Index points) const;

  /// The one or the other, for some of a member's piece that another node's wave has fetched or committed.
  [[nodiscard]] bool count_copied(const tasks::WaveSide& side, int piece, const Box& box) const;

  /// Whether `region` of a member's part of a value is complete.
  [[nodiscard]] bool holds(int value, int owner, const Box& region) const;
  /// Whether a stage is done with a member's memory.
  [[nodiscard]] bool is_done(int stage, int owner) const;
  /// Whether all stages below `level` are done with this rank's memory.
  [[nodiscard]] bool is_done_below(int level) const;
  /// The share of all that the call does with this rank's memory.
  [[nodiscard]] double share_done() const;

  struct Failure {
    int rank = 0;
    std::string cause;
  };
  /// Tells all members that this rank spoiled a task's output. Call it before the task lands.
  void report_failure(const std::string& cause) const;
  [[nodiscard]] bool has_failed() const { return part_of(rank_).failure->is_claimed.load() != 0; }
  /// The first that was reported.
  [[nodiscard]] std::optional<Failure> failure() const;

 private:
  struct Joins {
    tasks::Tiling cells;
    Counter* landed = nullptr;
  };
  struct Progress {
    Counter points;  // Written, and read too where the stage counts that.
    Counter goal;    // One more than all of them, once the owner has opened its part.
  };
  struct FailureRecord {
    Counter is_claimed;
    Counter is_written;
    int rank;
    std::array<char, 200> cause;
  };
  struct Part {
    FailureRecord* failure = nullptr;
    std::vector<Queue> queues;        // For each stage.
    std::vector<Progress*> progress;  // For each stage.
    std::vector<Joins> joins;         // For each value.
    Index bytes = 0;
  };

  static Part lay_out(const tasks::Graph& graph, int rank, std::byte* memory);
  [[nodiscard]] const Part& part_of(int member) const;
  [[nodiscard]] Index expected_points(const tasks::Stage& stage) const;
  [[nodiscard]] Index awaited_points(const Queue& queue, const Box& region) const;
  bool release_readers(int value, const Box& cell) const;
  bool release_in(const Queue& readers, const Box& cell) const;
  bool advance(int stage, const Part& part, Index points) const;

  const tasks::Graph& graph_;
  tasks::NodeMap nodes_;
  int rank_;
  std::vector<int> members_;
  std::vector<Part> parts_;
  std::vector<std::vector<tasks::Piece>> pieces_;
  std::vector<Index> expected_;         // For each stage, its points on this rank.
  std::vector<Index> awaited_sources_;  // For each stage, how many of its sources have joins.
  std::vector<std::vector<int>>
      readers_;  // For each value with joins, a stage for each time that it is a source.
};

}  // namespace poolfft::scheduler
