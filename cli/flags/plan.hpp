#pragma once

#include "cli/flags/flags.hpp"

namespace poolfft::cli {

class PlanFlags {
 public:
  explicit PlanFlags(CLI::App& app) {
    Scenario& scenario = request_.scenario;
    add_value(app, "--shape", "NZxNYxNX", "The grid in physical space", [this](const std::string& text) {
      request_.shape = parse_shape(text);
    })->required();
    grid_.add_to(app);
    app.add_flag("--inverse", inverse_, "Describe the backward transform");
    app.add_flag("--in-place", scenario.in_place, "Describe a call in place");
    ranks_ = add_count(app, "--ranks", "Ranks of the job (default: 1, or those of --process-grid)", 1,
                       scenario.ranks);
    add_count(app, "--rank", "The rank whose share is shown (default: 0)", 0, scenario.rank);
    app.add_flag("--json", request_.json, "Print JSON instead of a table");
    add_value(app, "--dot", "[FILE]", "Draw the task graph for Graphviz, into FILE or instead of the table",
              [this](const std::string& path) { request_.dot = path.empty() ? "-" : path; })
        ->expected(0, 1);
  }

  Request finish(const RuntimeOptions& runtime) {
    Scenario& scenario = request_.scenario;
    const Index grid_ranks = Index{grid_.plan.process_grid[0]} * grid_.plan.process_grid[1];
    if (ranks_->count() == 0) {
      scenario.ranks = static_cast<int>(std::clamp<Index>(grid_ranks, 1, std::numeric_limits<int>::max()));
    }
    if (scenario.rank >= scenario.ranks) {
      refuse(fmt::format("--rank: there is no rank {}; the last is {}", scenario.rank, scenario.ranks - 1));
    }
    if (request_.json && request_.dot == "-") refuse("--dot needs a FILE when --json takes standard output");
    scenario.direction = inverse_ ? Direction::backward : Direction::forward;
    scenario.runtime = runtime;
    request_.type = grid_.type();
    request_.plan = grid_.plan;
    return request_;
  }

 private:
  PlanRequest request_;
  GridFlags grid_;
  bool inverse_ = false;
  CLI::Option* ranks_ = nullptr;
};

}  // namespace poolfft::cli
