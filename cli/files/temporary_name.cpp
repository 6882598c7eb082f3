#include "cli/files/temporary_name.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <utility>

namespace poolfft::cli {
namespace {

constexpr std::array fatal_signals{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE, SIGALRM,
                                   SIGUSR1, SIGUSR2, SIGXCPU, SIGABRT, SIGSEGV, SIGBUS};

std::atomic<const char*> doomed_path{nullptr};
std::array<struct sigaction, NSIG> previous_actions{};

void remove_and_pass_on(int signal) {
  TemporaryName::remove_now();
  sigaction(signal, &previous_actions[signal], nullptr);
  std::raise(signal);
}

}  // namespace

TemporaryName::TemporaryName(std::string path) : path_(std::move(path)) {
  doomed_path = path_.c_str();
  struct sigaction action {};
  action.sa_handler = remove_and_pass_on;
  for (const int signal : fatal_signals) {
    sigaction(signal, nullptr, &previous_actions[signal]);
    // Under nohup, say, the process lives on and still needs its file.
    if (previous_actions[signal].sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
}

void TemporaryName::remove_now() {
  if (const char* path = doomed_path) unlink(path);
}

TemporaryName::~TemporaryName() {
  unlink(path_.c_str());
  for (const int signal : fatal_signals) sigaction(signal, &previous_actions[signal], nullptr);
  doomed_path = nullptr;
}

}  // namespace poolfft::cli
