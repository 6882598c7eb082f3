#include "cli/child_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>
#include <tuple>

#include <poolfft/error.hpp>

namespace poolfft::cli {

void ChildEnding::imitate() const {
  if (start_error != 0) std::_Exit(start_error == ENOENT ? 127 : 126);
  if (WIFEXITED(wait_status)) std::_Exit(WEXITSTATUS(wait_status));
  const int signal = WTERMSIG(wait_status);
  // This process's core would replace the program's.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::raise(signal);
  std::_Exit(128 + signal);
}

ChildEnding run_child(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  sigset_t awaited;
  sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM})
    sigaddset(&awaited, signal);
  sigset_t blocked_before;
  sigprocmask(SIG_BLOCK, &awaited, &blocked_before);
  // While SIGCHLD is ignored, children leave no status.
  const auto handler_before = std::signal(SIGCHLD, SIG_DFL);

  std::array<int, 2> errors{};
  const pid_t parent = getpid();
  const pid_t child = pipe2(errors.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0)
    throw Error{ErrorKind::unavailable, "cannot start a process: " + std::generic_category().message(errno)};
  if (child == 0) {
    // SIGKILL cannot be passed on.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) std::_Exit(EXIT_FAILURE);
    std::signal(SIGCHLD, handler_before);
    sigprocmask(SIG_SETMASK, &blocked_before, nullptr);
    execvp(words[0], words.data());
    const int error = errno;
    std::ignore = write(errors[1], &error, sizeof error);
    std::_Exit(EXIT_FAILURE);
  }

  ChildEnding ending;
  close(errors[1]);
  std::ignore = read(errors[0], &ending.start_error, sizeof ending.start_error);
  close(errors[0]);
  while (waitpid(child, &ending.wait_status, WNOHANG) == 0) {
    siginfo_t received{};
    const int signal = sigwaitinfo(&awaited, &received);
    // A terminal has sent its signal to the program as well.
    if (signal > 0 && signal != SIGCHLD && received.si_code != SI_KERNEL) kill(child, signal);
  }
  return ending;
}

}  // namespace poolfft::cli
