#include <mpi.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include <poolfft/error.hpp>

#include "cli/arguments.hpp"
#include "cli/commands/commands.hpp"
#include "cli/job_ending.hpp"
#include "cli/launcher.hpp"
#include "cli/text.hpp"

namespace poolfft::cli {
namespace {

enum Status : int { done = 0, failed = 1, bad_usage = 2 };

struct Ending {
  Status status;
  /// Ranks that may be dead or frozen.
  std::vector<int> lost{};
};

Status status_of(ErrorKind kind) {
  const bool users_mistake =
      kind == ErrorKind::argument || kind == ErrorKind::setting || kind == ErrorKind::limit;
  return users_mistake ? bad_usage : failed;
}

void flush_standard_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw Error{ErrorKind::unavailable, "standard output: " + std::generic_category().message(errno)};
  }
}

/// Read before MPI starts, since the command decides the thread level. A mistake waits until ranks can meet.
struct CommandLine {
  explicit CommandLine(std::vector<std::string> arguments) {
    try {
      request = parse_arguments(std::move(arguments));
    } catch (...) {
      mistake = std::current_exception();
    }
  }

  /// `transform` has a LivenessMonitor. The other commands time things, and so run as a plain host would.
  void start_mpi(int& argc, char**& argv) const {
    int provided = 0;
    std::holds_alternative<TransformRequest>(request)
        ? MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided)
        : MPI_Init(&argc, &argv);
  }

  Request request;
  std::exception_ptr mistake;
};

Ending run_command_line(const Job& job, const CommandLine& line) {
  try {
    job.agree([&] {
      if (line.mistake) std::rethrow_exception(line.mistake);
    });
    std::visit([&](const auto& command) { run(job, command); }, line.request);
    job.agree(flush_standard_output);
    return {done};
  } catch (const EndedAfterLoss& ending) {
    return {done, ending.lost};
  } catch (const Error& error) {
    // All ranks have thrown this one, but those that a failure names may be dead.
    const std::vector<int> lost = error.kind() == ErrorKind::failure ? error.ranks() : std::vector<int>{};
    if (speaks_for_job(job, lost)) print_diagnostic(error.what());
    return {status_of(error.kind()), lost};
  } catch (const std::exception& error) {
    // Perhaps this rank is the only one, and the others are waiting for it.
    print_diagnostic(dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what());
    if (job.ranks() > 1) MPI_Abort(job.communicator(), failed);
    return {failed};
  }
}

}  // namespace
}  // namespace poolfft::cli

int main(int argc, char** argv) {
  using poolfft::cli::Job;
  const poolfft::cli::CommandLine line{{argv + 1, argv + argc}};
  // Under `run`, the rank and the signals are the program's.
  const bool is_wrapper = std::holds_alternative<poolfft::cli::RunRequest>(line.request);
  // A file over the size limit should be an error with a message, like a full disk.
  if (!is_wrapper) std::signal(SIGXFSZ, SIG_IGN);
  const bool launched =
      !is_wrapper && poolfft::cli::started_by_launcher([](const char* name) { return std::getenv(name); });
  if (launched) line.start_mpi(argc, argv);
  const Job job = launched ? Job{MPI_COMM_WORLD} : Job{};
  const poolfft::cli::JobEnding ending{job};
  const auto [status, lost] = poolfft::cli::run_command_line(job, line);
  if (job.ranks() > 1 && !lost.empty()) ending.end(lost, status, poolfft::cli::speaks_for_job(job, lost));
  if (launched) MPI_Finalize();
  return status;
}
