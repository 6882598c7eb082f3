// How the command ends when some ranks may be dead or frozen.
#pragma once

#include <sys/types.h>

#include <vector>

#include "bench/harness/job.hpp"

namespace poolfft::cli {

/// Thrown by a command that has done and said all it should, on a job that has lost these ranks.
struct EndedAfterLoss {
  std::vector<int> lost;
};

/// Whether this is the one rank to speak for the job: the first that is not among `lost`, or else the first.
bool speaks_for_job(const bench::Job& job, const std::vector<int>& lost);

/// Takes the place of MPI_Finalize, which may wait for a lost rank for ever, as may the launcher.
class JobEnding {
 public:
  /// Collective, and so made while all ranks live.
  explicit JobEnding(const bench::Job& job);

  /// True if that rank's process was on this machine, and is gone. False wherever the launcher or MPI would
  /// end this one too.
  [[nodiscard]] bool has_ended(int rank) const;

  /// A survivor that `speaks` has the launcher end the others, where it will.
  [[noreturn]] void end(const std::vector<int>& lost, int status, bool speaks) const;

 private:
  struct Process {
    pid_t number = 0;
    /// Of its machine, namespace and start time: with these, the number names one process only.
    std::size_t fingerprint = 0;
  };

  const bench::Job& job_;
  /// Of each rank, where ranks must end each other; else empty.
  std::vector<Process> processes_;
  std::vector<bool> was_visible_;
};

}  // namespace poolfft::cli
