// Counts what a call does, at no cost to other workers.
#pragma once

#include <array>
#include <string>
#include <vector>

#include <poolfft/statistics.hpp>

#include "scheduler/pool/ready_set.hpp"
#include "tasks/graph.hpp"

namespace poolfft::runtime {

struct SentCounts {
  Index bytes = 0;
  Index messages = 0;
  Index control_bytes = 0;
  Index control_messages = 0;
};

/// The stages of a graph by their names. The bulk and the tail of an axis count as one.
struct Columns {
  /// All lines and planes in either order, the middles of convolutions, and the rest.
  static constexpr std::size_t most = 24;
  Columns() = default;
  explicit Columns(const tasks::Graph& graph);

  std::vector<std::string> names;
  std::vector<std::size_t> of_stage;
};

class Counters {
 public:
  enum class Kind : char { cpu, cuda, opencl };
  static std::string name_of(Kind kind);

  /// Written by one worker alone.
  struct alignas(scheduler::cache_line_bytes) Worker {
    struct Column {
      Index tasks = 0;
      Index moved = 0;
      double seconds = 0;
    };
    Kind kind = Kind::cpu;
    bool is_retired = false;
    Index retried = 0;
    Index bytes_copied = 0;
    Index bytes_packed = 0;
    double packing_seconds = 0;
    double busy_seconds = 0;
    double finished_at = 0;
    std::array<Column, Columns::most> columns{};
  };

  struct Rank {
    int workers = 0;
    SentCounts sent;
    Index faults_fired = 0;
    double started_at = 0;
    double seconds = 0;
  };

  explicit Counters(const std::vector<Kind>& kinds);

  void start(const Columns& columns, double time);
  void stop(double time, const SentCounts& sent, Index faults_fired);
  [[nodiscard]] Worker& worker(int number) { return workers_[number]; }

  [[nodiscard]] const Rank& rank() const { return rank_; }
  [[nodiscard]] const std::vector<Worker>& workers() const { return workers_; }
  /// Of the last call, from the counters of all ranks. Each has as many places in `workers`. `nodes` counts
  /// from 0.
  [[nodiscard]] Statistics summarize(const std::vector<Rank>& ranks, const std::vector<Worker>& workers,
                                     const std::vector<int>& nodes) const;

 private:
  const Columns* columns_ = nullptr;
  Rank rank_;
  std::vector<Worker> workers_;
};

}  // namespace poolfft::runtime
