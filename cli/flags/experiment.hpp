#pragma once

#include "bench/experiment/design.hpp"
#include "cli/flags/flags.hpp"

namespace poolfft::cli {

class ExperimentFlags {
 public:
  explicit ExperimentFlags(CLI::App& app) {
    app.add_option("FILE", request_.file, "The experiment, in TOML")->required()->type_name("");
    add_value(app, "--output", "FOLDER", "For the results (default: FILE's name, ending in -results)",
              [this](const std::string& text) { request_.folder = text; });
    add_value(app, "--launcher", "COMMAND", "Starts ranks, such as 'srun -n {ranks}'; beats the file's",
              [this](const std::string& text) {
                request_.launcher = experiment::words_of(text);
                experiment::check_launcher(request_.launcher);
              });
    add_count(app, "--repeats", "Launches of each case; beats the file's", 1, request_.repeats);
    app.add_flag("--fresh", request_.fresh, "Forget earlier launches instead of going on from them");
    app.add_flag("--dry-run", request_.dry_run, "Check the file, and print each case's command");
    add_progress_flag(app, request_.progress);
  }

  [[nodiscard]] Request finish(const RuntimeOptions& runtime) const {
    if (!runtime.flags.empty()) {
      refuse(
          fmt::format("--{} belongs in a [[sweep]] of the experiment's file", runtime.flags.begin()->first));
    }
    return request_;
  }

 private:
  ExperimentRequest request_;
};

class TrialFlags {
 public:
  explicit TrialFlags(CLI::App& app) {
    experiment::Trial& trial = request_.trial;
    add_value(app, "--shape", "NZxNYxNX", "The grid", [&trial](const std::string& text) {
      trial.shape = parse_shape(text);
    })->required();
    add_choice(app, "--type", "complex128 (default), complex64, float64 or float32", trial.type,
               {{"complex128", ElementType::complex128},
                {"complex64", ElementType::complex64},
                {"float64", ElementType::float64},
                {"float32", ElementType::float32}});
    app.add_flag("--in-place,!--out-of-place", trial.in_place, "One array (default), or two");
    add_count(app, "--warmup", "Calls that are not timed (default: 1)", 0, trial.warmup);
    add_count(app, "--calls", "Calls that are timed (default: 5)", 1, trial.calls);
    add_value(app, "--sample", "FILE", "Gets the JSON instead of standard output",
              [this](const std::string& text) { request_.sample_path = text; });
  }

  void reset() { request_ = {}; }

  Request finish(const RuntimeOptions& runtime) {
    request_.trial.runtime = runtime;
    return request_;
  }

 private:
  TrialRequest request_;
};

}  // namespace poolfft::cli
