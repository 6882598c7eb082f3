#include "bench/experiment/records.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace poolfft::experiment {

using Json = nlohmann::json;

// Outside the unnamed namespace, where the JSON library would not find them.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Balance, end_gap, last_stage, last_task, tasks, tasks_moved, tasks_retried,
                                   bytes_sent, workers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Span, start, end, stage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lane, rank, worker, work, spans)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Mark, rank, time, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timeline, seconds, lanes, faults)

namespace {

constexpr bench::FileFormat trial_format{"poolfft-trial", 1};

Json json_of(const bench::FileFormat& format) {
  return {{"format", format.name}, {"version", format.version}};
}

std::string line_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json json_of(const Sample& sample) {
  Json json = {{"outcome", name_of(sample.outcome)}, {"message", sample.message}, {"call", sample.call}};
  if (sample.seconds) json["seconds"] = *sample.seconds;
  if (sample.error && std::isfinite(*sample.error)) json["error"] = *sample.error;
  if (sample.balance) {
    json["balance"] = *sample.balance;
    json["balance"].update({{"seconds", sample.balance->seconds}, {"idle", sample.balance->idle}});
  }
  if (!sample.unfired_faults.empty()) json["unfired_faults"] = sample.unfired_faults;
  if (sample.cpu_pressure) json["cpu_pressure"] = *sample.cpu_pressure;
  return json;
}

Sample sample_of(const Json& json) {
  const auto name = std::ranges::find(outcome_names, json.at("outcome").get<std::string>());
  if (name == outcome_names.end()) throw std::invalid_argument{"unknown outcome"};
  Sample sample{static_cast<Outcome>(name - outcome_names.begin()), json.at("message")};
  sample.call = json.at("call");
  if (json.contains("seconds")) sample.seconds = json["seconds"].get<double>();
  if (json.contains("error")) sample.error = json["error"].get<double>();
  if (json.contains("balance")) {
    Balance balance = json["balance"];
    // The first files of this version lack these two.
    balance.seconds = json["balance"].value("seconds", 0.0);
    balance.idle = json["balance"].value("idle", std::vector<double>{});
    sample.balance = std::move(balance);
  }
  sample.unfired_faults = json.value("unfired_faults", std::vector<std::string>{});
  if (json.contains("cpu_pressure")) sample.cpu_pressure = json["cpu_pressure"].get<double>();
  return sample;
}

}  // namespace

std::string heading_of(const bench::FileFormat& format) { return line_of(json_of(format)); }

std::optional<std::int64_t> version_in(std::string_view heading, const bench::FileFormat& format) {
  try {
    const Json json = Json::parse(heading);
    if (json.at("format").get<std::string>() != format.name) return std::nullopt;
    return json.at("version").get<std::int64_t>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::string to_json(const Sample& sample) {
  Json json = json_of(sample);
  json.update(json_of(trial_format));
  return line_of(json);
}

std::string to_json(const Entry& entry) {
  Json json = {{"key", entry.key},
               {"round", entry.round},
               {"time_limit", entry.time_limit},
               {"sample", json_of(entry.sample)}};
  if (!entry.timeline.lanes.empty()) json["timeline"] = entry.timeline;
  return line_of(json);
}

std::optional<Sample> sample_from(std::string_view json) {
  try {
    return sample_of(Json::parse(json));
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::optional<Entry> entry_from(std::string_view json) {
  try {
    const Json entry = Json::parse(json);
    return Entry{entry.at("key"), entry.at("round"), entry.at("time_limit"), sample_of(entry.at("sample")),
                 entry.value("timeline", Timeline{})};
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace poolfft::experiment
