// Ends the job when a rank dies or freezes while the library is not there to notice.
#pragma once

#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "cli/job_ending.hpp"
#include "scheduler/protocol/failure_detector.hpp"

namespace poolfft::cli {

/// The library's failure detector, on a thread of its own. So a slow disk is never taken for a loss, and a
/// rank that blocks in MPI still finds one. Without MPI_THREAD_MULTIPLE it does nothing. All ranks make the
/// same calls.
class LivenessMonitor final : scheduler::Messenger {
 public:
  /// Collective.
  explicit LivenessMonitor(const bench::Job& job);
  LivenessMonitor(const LivenessMonitor&) = delete;
  LivenessMonitor& operator=(const LivenessMonitor&) = delete;
  ~LivenessMonitor() override;

  /// 0 waits for ever.
  void set_timeout(double seconds);
  /// Leaves losses to the library. This rank's heartbeats go on.
  void pause() { is_paused_ = true; }
  /// Goes on among the others.
  void resume(const std::vector<int>& lost);

 private:
  void restart();
  void monitor(const std::stop_token& stop);
  /// Its place among the survivors.
  [[nodiscard]] int watched() const;
  void listen();
  /// Returns the sender, or -1.
  int receive(int source, int tag, void* data, int bytes) const;
  void post(int rank, int tag, const void* data, int bytes) const;
  void send(int peer, const scheduler::Message& message) override;
  [[noreturn]] void end_job(bool speaks);

  const bench::Job& job_;
  JobEnding ending_;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  std::atomic<bool> is_paused_{false};
  std::atomic<bool> is_failing_{false};

  std::mutex mutex_;
  double timeout_ = RuntimeOptions{}.timeout;
  std::vector<int> lost_;
  /// The detector numbers them from 0.
  std::vector<int> survivors_;
  std::optional<scheduler::FailureDetector> detector_;
  /// How often it has been started, which is the tag of its messages.
  int starts_ = 0;
  // MPI may read these after a send has returned.
  std::deque<scheduler::Message> sent_;
  int culprit_ = 0;
  std::jthread thread_;
};

}  // namespace poolfft::cli
