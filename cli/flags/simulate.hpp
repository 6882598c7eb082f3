#pragma once

#include "cli/flags/flags.hpp"

namespace poolfft::cli {

class SimulateFlags {
 public:
  explicit SimulateFlags(CLI::App& app) {
    simulator::Study& study = request_.study;
    add_value(app, "--machine", "NAME|FILE", "A TOML file, or one of " + model::shipped_machine_names(),
              [&study](const std::string& text) { study.machine = model::read_machine(text); })
        ->required();
    add_value(app, "--shape", "NZxNYxNX", "The grid in physical space", [&study](const std::string& text) {
      study.shape = parse_shape(text);
    })->required();
    add_value(app, "--ranks", "N", "Ranks of the job: one a node, unless --ranks-per-node says otherwise",
              [&study](const std::string& text) {
                constexpr Index most_ranks = 16384;
                study.ranks = static_cast<int>(parse_integer("--ranks", text, 1, most_ranks));
              })
        ->required();
    add_choice(app, "--network", "fat-tree or torus, in place of the machine's own", network_,
               {{"fat-tree", model::Network::fat_tree}, {"torus", model::Network::torus}});
    grid_.add_to(app);
    app.add_flag("--inverse", study.backward, "Simulate the backward transform");
    app.add_flag("--in-place", study.in_place, "Simulate a call in place");
    add_choice(app, "--arrays", "Where they lie: host (default), or device for a GPU of each rank's own",
               study.arrays_on_gpus, {{"host", false}, {"device", true}});
    add_values(app, "--policies", "NAME", "Policies to compare, such as static,z-first",
               [&study](const std::string& name) { study.policies.push_back(name); })
        ->delimiter(',');
    add_values(app, "--slow-nodes", "PERCENT", "Shares of the nodes that are slow, such as 0,1,10",
               [this](const std::string& text) {
                 const std::size_t digits = text.size() - (text.ends_with('%') ? 1 : 0);
                 slow_nodes_.push_back(parse_number("--slow-nodes", text.substr(0, digits), 0, 100));
               })
        ->delimiter(',');
    add_value(
        app, "--slowdown", "FACTOR", "How much longer tasks take on slow nodes (default: 4)",
        [&study](const std::string& text) { study.slowdown = parse_number("--slowdown", text, 1, 1000); });
    add_count(app, "--calls", "Calls in a row, of which the last is shown (default: 1)", 1, study.calls);
    add_value(app, "--report", "FOLDER", "Write CSV tables, timelines and an HTML report there",
              [this](const std::string& path) { request_.report = path; });
  }

  Request finish(const RuntimeOptions& runtime) {
    simulator::Study& study = request_.study;
    if (!study.policies.empty() && runtime.flags.contains("policy"))
      refuse("give --policy or --policies, not both");
    if (!slow_nodes_.empty()) study.slow_nodes = slow_nodes_;
    study.machine.network = network_.value_or(study.machine.network);
    study.type = grid_.type();
    study.plan = grid_.plan;
    study.runtime = runtime;
    return request_;
  }

 private:
  SimulateRequest request_;
  GridFlags grid_;
  std::optional<model::Network> network_;
  std::vector<double> slow_nodes_;
};

}  // namespace poolfft::cli
