#include "cli/liveness_monitor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <exception>

#include "cli/files/temporary_name.hpp"
#include "cli/text.hpp"

namespace poolfft::cli {
namespace {

/// Time is counted in ticks, so that a job that was suspended as a whole wakes to no silence.
constexpr double tick_seconds = 0.01;
constexpr int ticks_between_pulses = 10;
/// Shorter ones would take the time between pulses for a loss.
constexpr double least_timeout = 1;
constexpr int ticks_to_wait_after_an_error = 100;

void sleep_for_ticks(double ticks) {
  std::this_thread::sleep_for(std::chrono::duration<double>(ticks * tick_seconds));
}

}  // namespace

LivenessMonitor::LivenessMonitor(const bench::Job& job) : job_(job), ending_(job) {
  if (job.ranks() == 1) return;
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  if (job.any(level != MPI_THREAD_MULTIPLE)) return;
  MPI_Comm_dup(job.communicator(), &communicator_);
  // A pulse for a dead rank must not end a job that would recover.
  MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_RETURN);
  thread_ = std::thread{&LivenessMonitor::keep_watch, this};
}

LivenessMonitor::~LivenessMonitor() {
  if (!thread_.joinable()) return;
  is_failing_ = std::uncaught_exceptions() > 0;
  is_leaving_ = true;
  thread_.join();
}

void LivenessMonitor::resume(const std::vector<int>& lost) {
  const std::lock_guard lock{mutex_};
  lost_ = lost;
  silent_seconds_ = 0;
  is_paused_ = false;
}

void LivenessMonitor::await_verdict() const {
  if (thread_.joinable() && timeout_ > 0)
    sleep_for_ticks(2 * std::max(least_timeout, timeout_.load()) / tick_seconds);
}

void LivenessMonitor::keep_watch() {
  int ticks_since_farewell = 0;
  for (Index tick = 1; !(is_leaving_ && is_paused_); ++tick, sleep_for_ticks(1)) {
    const std::lock_guard lock{mutex_};
    silent_seconds_ += tick_seconds;
    listen();
    if (is_leaving_) {
      if (ticks_since_farewell++ == 0) send(neighbour(1), farewell);
      // An error may be this rank's alone, and the one before it then never leaves.
      if (watched_has_left_ || (is_failing_ && ticks_since_farewell > ticks_to_wait_after_an_error)) return;
    } else if (tick % ticks_between_pulses == 0) {
      send(neighbour(1), pulse);
    }
    const bool is_overdue = timeout_ > 0 && silent_seconds_ > std::max(least_timeout, timeout_.load());
    if (is_overdue && !is_paused_ && !watched_has_left_) raise_alarm();
  }
}

void LivenessMonitor::listen() {
  while (true) {
    int has_mail = 0;
    MPI_Status status{};
    // Under ULFM, a probe for any source fails once a rank is dead.
    for (const int source : {neighbour(-1), int{MPI_ANY_SOURCE}}) {
      if (has_mail == 0 && MPI_Iprobe(source, MPI_ANY_TAG, communicator_, &has_mail, &status) != MPI_SUCCESS)
        has_mail = 0;
    }
    int culprit = 0;
    if (has_mail == 0 || MPI_Recv(&culprit, 1, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, communicator_,
                                  MPI_STATUS_IGNORE) != MPI_SUCCESS)
      return;
    if (status.MPI_TAG == alarm && std::ranges::count(lost_, status.MPI_SOURCE) == 0) end_job(culprit, false);
    if (status.MPI_SOURCE != neighbour(-1)) continue;
    silent_seconds_ = 0;
    watched_has_left_ = status.MPI_TAG == farewell;
  }
}

int LivenessMonitor::neighbour(int step) const {
  int rank = job_.rank();
  do {
    rank = (rank + step + job_.ranks()) % job_.ranks();
  } while (std::ranges::count(lost_, rank) > 0);
  return rank;
}

void LivenessMonitor::send(int rank, Tag tag) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (MPI_Isend(&culprit_, tag == alarm ? 1 : 0, MPI_INT, rank, tag, communicator_, &request) == MPI_SUCCESS)
    MPI_Request_free(&request);
}

void LivenessMonitor::raise_alarm() {
  culprit_ = neighbour(-1);
  print_diagnostic(fmt::format(
      "rank {} died, or sent nothing for more than {:g} s, while the ranks planned, read or wrote", culprit_,
      timeout_.load()));
  for (int rank = neighbour(1); rank != job_.rank(); rank = (rank + 1) % job_.ranks()) {
    if (std::ranges::count(lost_, rank) == 0) send(rank, alarm);
  }
  end_job(culprit_, true);
}

void LivenessMonitor::end_job(int culprit, bool speaks) {
  TemporaryName::remove_now();
  // A first message to a rank needs several turns of MPI's progress, and the main thread may give it none.
  for (int tick = 0, has_mail = 0; tick < ticks_between_pulses; ++tick, sleep_for_ticks(1))
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, communicator_, &has_mail, MPI_STATUS_IGNORE);
  lost_.push_back(culprit);
  ending_.end(lost_, EXIT_FAILURE, speaks);
}

}  // namespace poolfft::cli
