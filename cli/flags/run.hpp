#pragma once

#include "cli/flags/flags.hpp"

namespace poolfft::cli {

/// The program itself never reaches CLI11, which would read its own syntax into the arguments.
class RunFlags {
 public:
  explicit RunFlags(CLI::App& app) : app_(app) {
    app.allow_extras();
    app.add_flag("--report", request_.report,
                 "At exit, list each kind of plan: its calls, its time, who ran it and why");
    app.add_flag("--check", request_.check, "Run FFTW as well, and report the largest difference");
    add_choice<std::string>(app, "--plans",
                            "Which plans poolfft runs: faster (default), all that it can, or none",
                            request_.plans, {{"faster", "faster"}, {"all", "all"}, {"none", "none"}});
  }

  Request finish(const RuntimeOptions& runtime) {
    if (const std::vector<std::string> extras = app_.remaining(); !extras.empty())
      refuse(fmt::format("did not expect '{}'; the usage is poolfft run [FLAGS] -- PROGRAM ARGS",
                         extras.front()));
    request_.runtime_flags = runtime.flags;
    return request_;
  }

 private:
  CLI::App& app_;
  RunRequest request_;
};

}  // namespace poolfft::cli
