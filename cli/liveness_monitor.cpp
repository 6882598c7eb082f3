#include "cli/liveness_monitor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>

#include "bench/harness/stopwatch.hpp"
#include "cli/files/temporary_name.hpp"
#include "cli/text.hpp"

namespace poolfft::cli {
namespace {

constexpr std::chrono::milliseconds between_polls{10};
/// Shorter ones would take a busy machine for a loss.
constexpr double least_timeout = 1;
constexpr int alarm_tag = 0;
const bench::Stopwatch uptime;

}  // namespace

LivenessMonitor::LivenessMonitor(const bench::Job& job) : job_(job), ending_(job) {
  if (job.ranks() == 1) return;
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  if (job.any(level != MPI_THREAD_MULTIPLE)) return;
  MPI_Comm_dup(job.communicator(), &communicator_);
  // A heartbeat for a dead rank must not end a job that would recover.
  MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_RETURN);
  restart();
  thread_ = std::jthread{[this](const std::stop_token& stop) { monitor(stop); }};
}

LivenessMonitor::~LivenessMonitor() {
  is_failing_ = std::uncaught_exceptions() > 0;
  thread_ = {};
}

void LivenessMonitor::restart() {
  survivors_.clear();
  for (int rank = 0; rank < job_.ranks(); ++rank) {
    if (std::ranges::count(lost_, rank) == 0) survivors_.push_back(rank);
  }
  const double limit = timeout_ > 0 ? std::max(least_timeout, timeout_) : 0;
  detector_.emplace(std::ranges::find(survivors_, job_.rank()) - survivors_.begin(), std::ssize(survivors_),
                    scheduler::Timeouts{limit, limit}, uptime.seconds());
  ++starts_;
}

void LivenessMonitor::set_timeout(double seconds) {
  const std::lock_guard lock{mutex_};
  timeout_ = seconds;
  restart();
}

void LivenessMonitor::resume(const std::vector<int>& lost) {
  const std::lock_guard lock{mutex_};
  lost_ = lost;
  restart();
  is_paused_ = false;
}

void LivenessMonitor::monitor(const std::stop_token& stop) {
  // An error may be this rank's alone, and the one before it then never leaves.
  constexpr int most_polls_after_an_error = 100;
  int polls_since_exit = 0;
  for (int polls_since_stop = 0; !(stop.stop_requested() && is_paused_);
       std::this_thread::sleep_for(between_polls)) {
    const std::lock_guard lock{mutex_};
    listen();
    if (stop.stop_requested()) {
      detector_->send_leave(*this);
      if (detector_->is_over() || (is_failing_ && ++polls_since_stop > most_polls_after_an_error)) return;
    }
    const std::optional<scheduler::Suspicion> suspicion = detector_->keep(uptime.seconds(), *this);
    // Its leave may still be on its way.
    constexpr int polls_to_outlast_an_exit = 20;
    const bool is_missed = detector_->awaits(watched()) && ending_.has_ended(survivors_[watched()]);
    polls_since_exit = is_missed ? polls_since_exit + 1 : 0;
    if (is_paused_ || (!suspicion && polls_since_exit < polls_to_outlast_an_exit)) continue;
    culprit_ = survivors_[watched()];
    print_diagnostic(
        fmt::format("rank {} died{} while the ranks read or wrote", culprit_,
                    is_missed ? "" : fmt::format(", or sent nothing for more than {:g} s,", timeout_)));
    for (const int rank : survivors_) {
      if (rank != job_.rank()) post(rank, alarm_tag, &culprit_, sizeof culprit_);
    }
    end_job(true);
  }
}

int LivenessMonitor::watched() const {
  const std::ptrdiff_t place = std::ranges::find(survivors_, job_.rank()) - survivors_.begin();
  return static_cast<int>((place + std::ssize(survivors_) - 1) % std::ssize(survivors_));
}

void LivenessMonitor::listen() {
  for (scheduler::Message message; receive(survivors_[watched()], starts_, &message, sizeof message) >= 0;)
    detector_->hear(watched(), message, uptime.seconds());
  // Under ULFM, a probe for any source fails once a rank is dead.
  for (const int source : {survivors_[watched()], int{MPI_ANY_SOURCE}}) {
    if (std::ranges::count(survivors_, receive(source, alarm_tag, &culprit_, sizeof culprit_)) > 0)
      end_job(false);
  }
}

int LivenessMonitor::receive(int source, int tag, void* data, int bytes) const {
  int has_arrived = 0;
  MPI_Status status{};
  const bool has_received =
      MPI_Iprobe(source, tag, communicator_, &has_arrived, &status) == MPI_SUCCESS && has_arrived != 0 &&
      MPI_Recv(data, bytes, MPI_BYTE, status.MPI_SOURCE, tag, communicator_, MPI_STATUS_IGNORE) ==
          MPI_SUCCESS;
  return has_received ? status.MPI_SOURCE : -1;
}

void LivenessMonitor::post(int rank, int tag, const void* data, int bytes) const {
  MPI_Request request = MPI_REQUEST_NULL;
  if (MPI_Isend(data, bytes, MPI_BYTE, rank, tag, communicator_, &request) == MPI_SUCCESS)
    MPI_Request_free(&request);
}

void LivenessMonitor::send(int peer, const scheduler::Message& message) {
  post(survivors_[peer], starts_, &sent_.emplace_back(message), sizeof message);
}

void LivenessMonitor::end_job(bool speaks) {
  TemporaryName::remove_now();
  // A first message to a rank needs several rounds of MPI's progress, and the main thread may give it none.
  for (int poll = 0, has_arrived = 0; poll < 10; ++poll, std::this_thread::sleep_for(between_polls))
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, communicator_, &has_arrived, MPI_STATUS_IGNORE);
  lost_.push_back(culprit_);
  ending_.end(lost_, EXIT_FAILURE, speaks);
}

}  // namespace poolfft::cli
