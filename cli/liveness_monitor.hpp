// Ends the job when a rank dies or freezes while the library is not there to notice.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "cli/job_ending.hpp"

namespace poolfft::cli {

/// A thread on each rank sends pulses to the next rank, and listens for those of the one before. So a slow
/// disk is never taken for a loss, and a rank that blocks in MPI still finds one. Without MPI_THREAD_MULTIPLE
/// it does nothing.
class LivenessMonitor {
 public:
  /// Collective.
  explicit LivenessMonitor(const bench::Job& job);
  LivenessMonitor(const LivenessMonitor&) = delete;
  LivenessMonitor& operator=(const LivenessMonitor&) = delete;
  ~LivenessMonitor();

  /// 0 waits for ever.
  void set_timeout(double seconds) { timeout_ = seconds; }
  /// Leaves losses to the library. This rank's pulses go on.
  void pause() { is_paused_ = true; }
  /// Goes on among the others.
  void resume(const std::vector<int>& lost);
  /// Returns only if all ranks outlive the timeout from now.
  void await_verdict() const;

 private:
  enum Tag : int { pulse, farewell, alarm };

  void keep_watch();
  void listen();
  [[nodiscard]] int neighbour(int step) const;
  void send(int rank, Tag tag);
  [[noreturn]] void raise_alarm();
  [[noreturn]] void end_job(int culprit, bool speaks);

  const bench::Job& job_;
  JobEnding ending_;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  std::atomic<double> timeout_{RuntimeOptions{}.timeout};
  std::atomic<bool> is_paused_{false};
  std::atomic<bool> is_leaving_{false};
  std::atomic<bool> is_failing_{false};

  std::mutex mutex_;
  std::vector<int> lost_;
  double silent_seconds_ = 0;
  bool watched_has_left_ = false;
  /// What an alarm carries. MPI may read it after the send has returned.
  int culprit_ = 0;
  std::thread thread_;
};

}  // namespace poolfft::cli
