// Child processes that cannot outlast a time limit.
#pragma once

#include <csignal>
#include <functional>
#include <string>
#include <vector>

namespace poolfft::experiment {

/// While one lives, SIGINT, SIGTERM and SIGHUP only ask for a stop. Only one may live at a time.
class Interruptions {
 public:
  Interruptions();
  Interruptions(const Interruptions&) = delete;
  Interruptions& operator=(const Interruptions&) = delete;
  ~Interruptions();

  [[nodiscard]] static bool requested();

 private:
  std::vector<struct sigaction> previous_;
};

struct Command {
  std::vector<std::string> words;
  /// Gets standard output and standard error.
  std::string log_path;
  double time_limit = 0;
  /// Once this holds, the process has only a moment left: a launcher would wait for a frozen rank for ever.
  std::function<bool()> has_delivered{};
};

struct Ending {
  enum class Cause { itself, time_limit, interruption };
  Cause cause = Cause::itself;
  /// As "exit status 1".
  std::string status{};
  bool is_success = false;
};

/// Leaves nothing running in the child's process group.
Ending run_process(const Command& command);

/// As one would type it in a shell.
std::string shell_line(const std::vector<std::string>& words);

}  // namespace poolfft::experiment
