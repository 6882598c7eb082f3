// What a run did. Times are in seconds from the moment at which all ranks had joined the call.
#pragma once

#include <string>
#include <vector>

#include <poolfft/box.hpp>
#include <poolfft/export.hpp>

namespace poolfft {

struct WorkerStatistics {
  /// Tasks run, for each of `Statistics::stages`.
  std::vector<Index> tasks;
  double busy_seconds = 0;
  double idle_seconds = 0;
  /// When its last task ended; 0 if it ran none.
  double finish_seconds = 0;
  /// "cpu", "cuda" or "opencl".
  std::string device;
  /// Its busy time, for each of `Statistics::stages`.
  std::vector<double> seconds;
  /// It kept failing or is gone, and gets no more tasks.
  bool is_retired = false;
  /// Array data that it copied into and out of messages, and the time for that, which is neither busy nor
  /// idle.
  Index bytes_packed = 0;
  double packing_seconds = 0;
};

struct RankStatistics {
  int node = 0;
  std::vector<WorkerStatistics> workers;
  /// Tasks that this rank ran although their home is another, for each of `Statistics::stages`.
  std::vector<Index> tasks_moved;
  /// Tasks that failed here before their commit, and ran again.
  Index tasks_retried = 0;
  /// Array data sent through MPI.
  Index bytes_sent = 0;
  Index messages_sent = 0;
  /// Requests, offers and votes sent through MPI.
  Index control_bytes_sent = 0;
  Index control_messages_sent = 0;
  /// Array data read from and written to devices, and the private memory of other ranks of the node.
  Index bytes_copied = 0;
  double seconds = 0;
  /// How often injected faults struck.
  Index faults_fired = 0;
};

struct POOLFFT_API Statistics {
  std::string policy;
  /// The kinds of task in the run, by their axes: "Z", "YX", "Y", "X".
  std::vector<std::string> stages;
  std::vector<RankStatistics> ranks;

  /// The time of the slowest rank.
  [[nodiscard]] double seconds() const;
  [[nodiscard]] Index tasks() const;
  [[nodiscard]] Index tasks(const std::string& stage) const;
  [[nodiscard]] Index tasks_moved() const;
  [[nodiscard]] Index bytes_sent() const;
  /// The time between the first and the last worker to finish, among those that ran a task.
  [[nodiscard]] double finish_gap_seconds() const;
  /// One run, as it stands in a statistics file.
  [[nodiscard]] std::string to_json() const;
};

}  // namespace poolfft
