// The only file that includes nlohmann/json, which is slow to compile.
#include "cli/json.hpp"

#include <nlohmann/json.hpp>

#include "bench/harness/element_type.hpp"

namespace poolfft::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

template <class T>
Json json_of(const std::optional<T>& value) {
  return value ? Json(*value) : Json(nullptr);
}

Json json_of(const Index3& index) { return Json::array({index[0], index[1], index[2]}); }

Json json_of(const Box& box) { return {{"start", json_of(box.start)}, {"shape", json_of(box.shape)}}; }

Json json_of(const bench::Machine& machine) {
  const RuntimeInfo& info = machine.runtime;
  Json devices = Json::array();
  for (const DeviceInfo& device : info.devices) {
    devices.push_back({{"kind", device.kind}, {"name", device.name}, {"memory_bytes", device.memory_bytes}});
  }
  return {{"processor", info.processor},
          {"ranks", machine.ranks},
          {"nodes", info.nodes},
          {"workers", info.worker_cpus.size()},
          {"worker_cpus", info.worker_cpus},
          {"worker_limit", info.worker_limit},
          {"devices", devices},
          {"numa_nodes", info.numa_nodes},
          {"l1_bytes", info.l1_bytes},
          {"l2_bytes", info.l2_bytes},
          {"l3_bytes", info.l3_bytes},
          {"simd_target", info.simd_target},
          {"simd_targets", info.simd_targets},
          {"policy", info.policy},
          {"transport", info.transport},
          {"versions", info.versions}};
}

Json json_of(const StageDescription& stage) {
  return {{"name", stage.name},       {"source", stage.source},      {"destination", stage.destination},
          {"codelet", stage.codelet}, {"home", json_of(stage.home)}, {"tile", json_of(stage.tile)},
          {"tasks", stage.tasks}};
}

Json json_of(const bench::Median& median) {
  const auto& interval = median.confidence;
  return {{"median", median.value},
          {"interval", interval ? Json::array({interval->low, interval->high}) : Json{}}};
}

Json json_of(const bench::Timing& timing) {
  Json json = {{"name", timing.name},
               {"configuration", timing.configuration},
               {"seconds", json_of(timing.seconds)},
               {"ratio", json_of(timing.ratio)},
               {"planning_seconds", timing.planning_seconds},
               {"error", json_of(timing.error)},
               {"correct", timing.correct}};
  if (timing.traffic) {
    json["tasks"] = timing.traffic->tasks;
    json["tasks_moved"] = timing.traffic->tasks_moved;
    json["bytes_sent"] = timing.traffic->bytes_sent;
    json["finish_gap_seconds"] = timing.traffic->finish_gap_seconds;
  }
  json["samples"] = timing.samples;
  return json;
}

Json json_of(const bench::Load& load) {
  return {{"rank", load.rank}, {"worker", load.worker}, {"threads", load.threads}};
}

Json json_of(const bench::Comparison& comparison);

template <class T>
Json json_of(const std::vector<T>& items) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(json_of(item));
  return array;
}

Json json_of(const bench::Comparison& comparison) {
  const bench::Problem& problem = comparison.problem;
  const bench::Footprint& footprint = comparison.footprint;
  const auto& kinds = problem.plan.kinds;
  return {
      {"shape", json_of(problem.shape)},
      {"type", bench::name_of(problem.type)},
      {"workload", bench::name_of(problem.workload)},
      {"kinds", Json::array({bench::name_of(kinds[0]), bench::name_of(kinds[1]), bench::name_of(kinds[2])})},
      {"strides", problem.plan.input_strides ? json_of(*problem.plan.input_strides) : Json{}},
      {"fields", problem.fields},
      {"interleaved", problem.interleaved},
      {"in_place", problem.in_place},
      {"arrays", problem.arrays_name()},
      {"free_output", problem.plan.free_output},
      {"rounds", comparison.timings.front().samples.size()},
      {"calls_per_sample", comparison.calls_per_sample},
      {"tolerance", comparison.tolerance},
      {"plan_tolerance", comparison.plan_tolerance},
      {"array_bytes", footprint.array_bytes},
      {"workspace_bytes", footprint.workspace_bytes},
      {"peak_resident_extra_bytes", json_of(footprint.peak_resident_extra_bytes)},
      {"proportional_extra_bytes", json_of(footprint.proportional_extra_bytes)},
      {"idle_cores", footprint.idle_cores},
      {"contenders", json_of(comparison.timings)},
      {"declined", comparison.declined}};
}

}  // namespace

std::string info_json(const bench::Machine& machine) { return text_of(json_of(machine)); }

std::string plan_json(const PlanRequest& request, const PlanDescription& plan) {
  const Scenario& scenario = request.scenario;
  return text_of({{"shape", json_of(plan.shape)},
                  {"spectrum_shape", json_of(plan.spectrum_shape)},
                  {"type", bench::name_of(request.type)},
                  {"direction", scenario.direction == Direction::forward ? "forward" : "backward"},
                  {"in_place", scenario.in_place},
                  {"ranks", scenario.ranks},
                  {"rank", scenario.rank},
                  {"workers", plan.workers},
                  {"decomposition", plan.decomposition},
                  {"input_box", json_of(plan.input_box)},
                  {"output_box", json_of(plan.output_box)},
                  {"stages", json_of(plan.stages)},
                  {"tasks", plan.tasks},
                  {"input_bytes", plan.input_bytes},
                  {"output_bytes", plan.output_bytes},
                  {"buffer_bytes", plan.buffer_bytes},
                  {"workspace_bytes", plan.workspace_bytes},
                  {"crossings", plan.crossings},
                  {"messages", plan.messages},
                  {"bytes_sent", plan.bytes_sent}});
}

std::string bench_json(const bench::Machine& machine, const bench::Settings& settings,
                       const std::vector<bench::Comparison>& comparisons) {
  return text_of({{"machine", json_of(machine)},
                  {"flags", settings.runtime.flags},
                  {"loads", json_of(settings.loads)},
                  {"suggested_boxes", settings.suggested_boxes},
                  {"results", json_of(comparisons)}});
}

}  // namespace poolfft::cli
