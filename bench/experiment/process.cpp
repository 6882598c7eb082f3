#include "bench/experiment/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdio>
#include <cstring>
#include <optional>

#include "bench/experiment/text_file.hpp"
#include "bench/harness/stopwatch.hpp"

namespace poolfft::experiment {
namespace {

constexpr std::array watched_signals{SIGINT, SIGTERM, SIGHUP, SIGCHLD};
/// After delivery, for a job to end by itself.
constexpr double ending_seconds = 2;
/// After SIGTERM, for a launcher to end its ranks, which SIGKILL would leave running.
constexpr double grace_seconds = 8;

volatile std::sig_atomic_t stop_requested = 0;

void note_signal(int signal) {
  if (signal != SIGCHLD) stop_requested = 1;
}

[[noreturn]] void become(const Command& command, int log, pid_t parent) {
  // In a group of its own, the launcher gets Ctrl-C once, from us. A second signal makes mpirun drop its
  // ranks.
  setpgid(0, 0);
  std::signal(SIGTERM, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent) _exit(1);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  std::vector<char*> words(command.words.size() + 1);
  std::ranges::transform(command.words, words.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  execvp(words[0], words.data());
  std::perror(words[0]);
  _exit(127);
}

/// Does not reap it, so that the number of its group stays ours.
bool has_ended(pid_t child) {
  siginfo_t info{};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/// SIGCHLD cuts it short. Waking more often would disturb what is being timed.
void doze() { poll(nullptr, 0, 100); }

Ending::Cause watch(pid_t child, const Command& command) {
  const bench::Stopwatch running;
  std::optional<bench::Stopwatch> since_delivery;
  for (; !has_ended(child) && !Interruptions::requested(); doze()) {
    if (!since_delivery && command.has_delivered && command.has_delivered()) since_delivery.emplace();
    if (since_delivery && since_delivery->seconds() > ending_seconds) break;
    if (!since_delivery && running.seconds() > command.time_limit) return Ending::Cause::time_limit;
  }
  return Interruptions::requested() ? Ending::Cause::interruption : Ending::Cause::itself;
}

/// Gives the child's wait status.
int end_group(pid_t child) {
  if (!has_ended(child)) {
    kill(-child, SIGTERM);
    kill(-child, SIGCONT);
    for (const bench::Stopwatch grace; !has_ended(child) && grace.seconds() < grace_seconds;) doze();
  }
  kill(-child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

std::string text_of_status(int status) {
  if (WIFSIGNALED(status)) return std::string{"signal: "} + strsignal(WTERMSIG(status));
  return "exit status " + std::to_string(WEXITSTATUS(status));
}

}  // namespace

Interruptions::Interruptions() : previous_(watched_signals.size()) {
  stop_requested = 0;
  struct sigaction action {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  for (std::size_t index = 0; index < watched_signals.size(); ++index) {
    const int signal = watched_signals[index];
    sigaction(signal, nullptr, &previous_[index]);
    // Under nohup the experiment goes on.
    if (signal == SIGCHLD || previous_[index].sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
}

Interruptions::~Interruptions() {
  for (std::size_t index = 0; index < watched_signals.size(); ++index) {
    sigaction(watched_signals[index], &previous_[index], nullptr);
  }
}

bool Interruptions::requested() { return stop_requested != 0; }

Ending run_process(const Command& command) {
  const int log = open(command.log_path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (log < 0) throw_system_error(ErrorKind::unavailable, command.log_path);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) become(command, log, parent);
  close(log);
  if (child < 0) throw_system_error(ErrorKind::unavailable, command.words.front());
  setpgid(child, child);
  const Ending::Cause cause = watch(child, command);
  const int status = end_group(child);
  return {cause, text_of_status(status), status == 0};
}

std::string shell_line(const std::vector<std::string>& words) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::strchr("_-+=/.,:@%", letter) != nullptr;
  };
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    const char* const quote = !word.empty() && std::ranges::all_of(word, is_plain) ? "" : "'";
    line += quote;
    for (const char letter : word) line += letter == '\'' ? "'\\''" : std::string(1, letter);
    line += quote;
  }
  return line;
}

}  // namespace poolfft::experiment
