#pragma once

#include "cli/flags/flags.hpp"

namespace poolfft::cli {

class TuneFlags {
 public:
  explicit TuneFlags(CLI::App& app) {
    add_values(app, "--shape", "NZxNYxNX", "One or more grids",
               [this](const std::string& text) { request_.shapes.push_back(parse_shape(text)); })
        ->delimiter(',')
        ->required();
    grid_.add_to(app);
    add_value(
        app, "--seconds", "S", "The time for each grid's search (default: 10)",
        [this](const std::string& text) { grid_.plan.tuning_seconds = parse_seconds("--seconds", text); });
    app.add_flag("--compare", compare_, "Then time default, tuned and no overlap side by side");
    app.add_flag("--exhaustive", request_.tune.exhaustive,
                 "Compare with the best of all combinations too, however long that takes");
    rounds_flag_ =
        add_count(app, "--rounds", "Compare, with this many samples of each (default: 11)", 1, rounds_);
    add_progress_flag(app, request_.progress);
    app.add_flag("--json", request_.json, "Print JSON instead of tables");
  }

  Request finish(const RuntimeOptions& runtime) {
    if (compare_ || request_.tune.exhaustive || rounds_flag_->count() > 0)
      request_.tune.comparison_rounds = rounds_;
    request_.runtime = runtime;
    request_.type = grid_.type();
    request_.plan = grid_.plan;
    return request_;
  }

 private:
  TuneRequest request_;
  GridFlags grid_;
  bool compare_ = false;
  int rounds_ = 11;
  CLI::Option* rounds_flag_ = nullptr;
};

}  // namespace poolfft::cli
