#pragma once

#include "bench/model/machine.hpp"
#include "bench/model/quantity.hpp"
#include "cli/flags/flags.hpp"

namespace poolfft::cli {

class ModelFlags {
 public:
  explicit ModelFlags(CLI::App& app) {
    add_values(app, "--shape", "NZxNYxNX", "One or more grids (default: 256x256x256)",
               [this](const std::string& text) { request_.shapes.push_back(parse_shape(text)); })
        ->delimiter(',');
    grid_.add_to(app);
    add_values(app, "--machine", "LIST",
               "this (default), which is measured; TOML files; or " + model::shipped_machine_names(),
               [this](const std::string& name) { request_.machines.push_back(name); })
        ->delimiter(',');
    add_value(app, "--nodes", "N", "Instead of the machine's own number", [this](const std::string& text) {
      request_.nodes = parse_integer("--nodes", text, 1, Index{1} << 40);
    });
    add_value(app, "--year", "YEAR", "Project the machines to this year by doubling times",
              [this](const std::string& text) { request_.year = parse_integer("--year", text, 1990, 2100); });
    add_choice(app, "--on", "cpu or gpu (default: a described machine's GPUs, if it has any)",
               request_.on_gpus, {{"cpu", false}, {"gpu", true}});
    add_choice(app, "--arrays", "Where they lie: host (default), or device for the GPUs",
               request_.arrays_on_gpus, {{"host", false}, {"device", true}});
    add_value(app, "--memory-constant", "A",
              "Moves of each element in a pass of the classic model (default: 4)",
              [this](const std::string& text) {
                const double constant = model::parse_quantity(text, "").value_or(0);
                if (!(constant > 0 && constant <= 100))
                  refuse(fmt::format("--memory-constant: '{}' is not a number above 0, up to 100", text));
                request_.memory_constant = constant;
              });
    app.add_flag("--measure", request_.measure, "Time the real plan too, and show how far off the model is");
    app.add_option("--save", request_.save, "Write the machine as TOML")->type_name("FILE");
    app.add_flag("--json", request_.json, "Print JSON instead of tables");
  }

  Request finish(const RuntimeOptions& runtime) {
    if (request_.shapes.empty()) request_.shapes.emplace_back(256, 256, 256);
    if (request_.machines.empty()) request_.machines.emplace_back(ModelRequest::this_machine);
    if (request_.machines.size() > 1 && (request_.measure || !request_.save.empty()))
      refuse("--measure and --save take one machine");
    if (request_.arrays_on_gpus && (request_.measure || request_.on_gpus == false))
      refuse("--arrays device is for GPUs, and so cannot go with --measure or --on cpu");
    if (request_.arrays_on_gpus) request_.on_gpus = true;
    if (request_.measure && (request_.nodes || request_.year || request_.on_gpus == true))
      refuse("--measure times this job's CPUs, and so cannot go with --nodes, --year or --on gpu");
    request_.runtime = runtime;
    request_.type = grid_.type();
    request_.plan = grid_.plan;
    return request_;
  }

 private:
  ModelRequest request_;
  GridFlags grid_;
};

}  // namespace poolfft::cli
