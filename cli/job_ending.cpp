#include "cli/job_ending.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>
#include <thread>

namespace poolfft::cli {
namespace {

/// Under Open MPI 4's --enable-recovery, not even MPI_Abort ends other ranks.
bool launcher_ends_no_rank() {
  const char* const recovery = std::getenv("OMPI_MCA_orte_enable_recovery");
  return recovery != nullptr && std::string_view{recovery} != "0" && std::string_view{recovery} != "false";
}

/// 0 if this machine has no such process.
std::size_t fingerprint_of(pid_t process) {
  const std::string folder = "/proc/" + std::to_string(process);
  std::string boot;
  std::string status;
  std::getline(std::ifstream{"/proc/sys/kernel/random/boot_id"}, boot);
  std::getline(std::ifstream{folder + "/stat"}, status);
  std::error_code missing;
  const std::string space = std::filesystem::read_symlink(folder + "/ns/pid", missing);
  std::istringstream after_name{status.substr(status.rfind(')') + 1)};
  const std::vector<std::string> fields{std::istream_iterator<std::string>{after_name}, {}};
  constexpr std::size_t start_time = 19;
  if (missing || boot.empty() || fields.size() <= start_time) return 0;
  return std::hash<std::string>{}(boot + space + fields[start_time]);
}

}  // namespace

bool speaks_for_job(const bench::Job& job, const std::vector<int>& lost) {
  int speaker = 0;
  while (std::ranges::count(lost, speaker) > 0) ++speaker;
  return job.rank() == (speaker < job.ranks() ? speaker : 0);
}

JobEnding::JobEnding(const bench::Job& job) : job_(job) {
  if (job.ranks() == 1 || !launcher_ends_no_rank()) return;
  const Process own{getpid(), fingerprint_of(getpid())};
  processes_.resize(job.ranks());
  MPI_Allgather(&own, sizeof own, MPI_BYTE, processes_.data(), sizeof own, MPI_BYTE, job.communicator());
  for (const auto& [number, fingerprint] : processes_)
    was_visible_.push_back(fingerprint != 0 && fingerprint == fingerprint_of(number));
}

bool JobEnding::has_ended(int rank) const {
  return !processes_.empty() && was_visible_[rank] && kill(processes_[rank].number, 0) != 0 && errno == ESRCH;
}

void JobEnding::end(const std::vector<int>& lost, int status, bool speaks) const {
  using namespace std::chrono_literals;
  std::fflush(nullptr);
  std::this_thread::sleep_for(200ms);  // For the others' traces, and for the launcher to pass on our output.
  const bool is_lost = std::ranges::count(lost, job_.rank()) > 0;
  if (processes_.empty()) {
    if (speaks) MPI_Abort(job_.communicator(), status);
    // A rank that left first would make the launcher end the speaker too soon. One that was given up and
    // woke may have to wait while the others write a large file.
    std::this_thread::sleep_for(is_lost ? 600s : 20s);
  } else if (!is_lost) {
    for (const int rank : lost) {
      const auto [number, fingerprint] = processes_[rank];
      if (fingerprint != 0 && fingerprint == fingerprint_of(number)) kill(number, SIGKILL);
    }
  }
  _exit(status);
}

}  // namespace poolfft::cli
