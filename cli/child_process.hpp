// Running a program so that its caller hardly notices this process in between.
#pragma once

#include <string>
#include <vector>

namespace poolfft::cli {

struct ChildEnding {
  /// An errno, where the program could not be started.
  int start_error = 0;
  /// As from waitpid.
  int wait_status = 0;

  /// Ends this process with the same status or signal, or as a shell does that cannot start a program.
  [[noreturn]] void imitate() const;
};

/// Looks for `command[0]` on the path, and passes signals on to it until it ends. Throws Error.
ChildEnding run_child(std::vector<std::string> command);

}  // namespace poolfft::cli
