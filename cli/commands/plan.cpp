#include <fmt/core.h>

#include <sstream>

#include "bench/harness/element_type.hpp"
#include "cli/commands/commands.hpp"
#include "cli/files/output_file.hpp"
#include "cli/json.hpp"

namespace poolfft::cli {
namespace {

std::string heading(const PlanRequest& request, const PlanDescription& plan) {
  const Scenario& scenario = request.scenario;
  const std::string workers = format_count(plan.workers, "worker");
  return fmt::format("{} {}, {}, {}; {}\n", to_string(plan.shape), bench::name_of(request.type),
                     scenario.direction == Direction::forward ? "forward" : "backward",
                     scenario.in_place ? "in place" : "out of place",
                     scenario.ranks == 1 ? workers
                                         : fmt::format("rank {} of {}, {}, {}", scenario.rank, scenario.ranks,
                                                       plan.decomposition, workers));
}

std::string stage_table(const PlanDescription& plan) {
  Rows rows{{"stage", "tasks", "tile", "home", "from", "to", "codelet"}};
  for (const StageDescription& stage : plan.stages) {
    rows.push_back({stage.name, std::to_string(stage.tasks), to_string(stage.tile), to_string(stage.home),
                    stage.source, stage.destination, stage.codelet});
  }
  rows.push_back({"total", std::to_string(plan.tasks)});
  return format_table("<><<<<<", rows);
}

std::string resource_table(const Scenario& scenario, const PlanDescription& plan) {
  Rows rows{{"input", format_bytes(plan.input_bytes), to_string(plan.input_box)},
            {"output", format_bytes(plan.output_bytes), to_string(plan.output_box)}};
  if (scenario.in_place) rows.push_back({"buffer", format_bytes(plan.buffer_bytes), "holds both"});
  rows.push_back({"workspace", format_bytes(plan.workspace_bytes)});
  const Index arrays = scenario.in_place ? plan.buffer_bytes : plan.input_bytes + plan.output_bytes;
  rows.push_back(
      {"memory", format_bytes(static_cast<double>(arrays) + static_cast<double>(plan.workspace_bytes))});
  if (scenario.ranks > 1) {
    rows.push_back({"crossings", std::to_string(plan.crossings)});
    rows.push_back({"sent", format_bytes(plan.bytes_sent), "to other nodes"});
    rows.push_back({"messages", std::to_string(plan.messages)});
    if (plan.messages > 0)
      rows.back().push_back(
          format_bytes(static_cast<double>(plan.bytes_sent) / static_cast<double>(plan.messages)) +
          " on average");
  }
  return format_table("<><", rows);
}

void draw(const PlanRequest& request, const std::string& path) {
  std::ostringstream stream;
  write_dot(stream, request.type, request.shape, request.plan, request.scenario);
  const std::string graph = stream.str();
  const Job alone;
  OutputFile output{alone, path, std::ssize(graph)};
  output.file().write(0, std::as_bytes(std::span{graph}));
  output.commit();
}

}  // namespace

void run(const Job& job, const PlanRequest& request) {
  job.agree([&] {
    if (!job.is_first()) return;
    const PlanDescription plan = describe(request.type, request.shape, request.plan, request.scenario);
    if (request.dot) draw(request, *request.dot);
    if (request.dot == "-") return;
    print(request.json ? plan_json(request, plan)
                       : heading(request, plan) + "\n" + stage_table(plan) + "\n" +
                             resource_table(request.scenario, plan));
  });
}

}  // namespace poolfft::cli
