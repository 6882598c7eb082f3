#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "bench/harness/element_type.hpp"
#include "bench/harness/median.hpp"
#include "cli/commands/commands.hpp"
#include "cli/progress.hpp"

namespace poolfft::cli {
namespace {

using Json = nlohmann::ordered_json;
using Row = Rows::value_type;

std::string name_of(TuningTrial::Outcome outcome) {
  return std::array{"best so far", "no gain", "pruned", "no time",
                    "no memory"}[static_cast<std::size_t>(outcome)];
}

/// The names and values in a choice's text.
std::vector<std::pair<std::string, std::string>> parts_of(const PlanChoice& choice,
                                                          const TuningReport& report) {
  std::vector<std::pair<std::string, std::string>> parts;
  std::istringstream words{to_string(choice)};
  for (std::string name, value; std::getline(words >> std::ws, name, '=') && words >> value;)
    parts.emplace_back(name, std::ranges::count(report.given, name) > 0 ? "given" : value);
  return parts;
}

Row heading_row(const std::string& first, const Row& last) {
  Row row{first};
  for (const auto& [name, value] : parts_of({}, {})) row.push_back(name);
  row.insert(row.end(), last.begin(), last.end());
  return row;
}

Row row_of(const std::string& first, const PlanChoice& choice, const TuningReport& report, const Row& last) {
  Row row{first};
  for (const auto& [name, value] : parts_of(choice, report)) row.push_back(value);
  row.insert(row.end(), last.begin(), last.end());
  return row;
}

std::string trial_table(const TuningReport& report) {
  Rows rows{heading_row("step", {"modelled", "measured", "vs best", "outcome"})};
  for (const TuningTrial& trial : report.trials) {
    const bool has_run = trial.seconds > 0;
    std::string outcome = name_of(trial.outcome);
    if (trial.step == "confirm")
      outcome = trial.choice == report.choice ? "beats the default" : "no clear gain over the default";
    rows.push_back(
        row_of(trial.step, trial.choice, report,
               {format_seconds(trial.modelled_seconds), has_run ? format_seconds(trial.seconds) : "-",
                has_run ? fmt::format("{:.2f}", trial.ratio) : "-", outcome}));
  }
  return format_table("<<<<<<<>>><", rows);
}

/// The tuned plan comes second.
bench::Median tuned_over(const TuningReport::Contender& contender, const TuningReport& report) {
  return bench::median_ratio(report.comparison[1].seconds, contender.seconds);
}

bool is_comparable(const TuningReport::Contender& contender, const TuningReport& report) {
  return !contender.seconds.empty() && !report.comparison[1].seconds.empty();
}

std::string comparison_table(const TuningReport& report) {
  Rows rows{heading_row("plan", {"measured", "tuned / this", "95% interval"})};
  for (const TuningReport::Contender& contender : report.comparison) {
    Row figures{contender.seconds.empty() ? "no memory"
                                          : format_seconds(bench::median_of(contender.seconds).value)};
    if (contender.name != "tuned" && is_comparable(contender, report)) {
      const bench::Median ratio = tuned_over(contender, report);
      figures.push_back(fmt::format("{:.2f}", ratio.value));
      if (ratio.confidence)
        figures.push_back(fmt::format("{:.2f} to {:.2f}", ratio.confidence->low, ratio.confidence->high));
    }
    rows.push_back(row_of(contender.name, contender.choice, report, figures));
  }
  std::string text = format_table("<<<<<<<>><", rows);
  if (report.combinations > 0)
    text += fmt::format("The exhaustive search ran {}.\n", format_count(report.combinations, "plan"));
  return text;
}

std::string conclusion(const TuningReport& report) {
  if (!report.is_kept) return "There was no time to try anything: give more --seconds.\n";
  const std::string choice = report.choice == PlanChoice{} ? "the default" : to_string(report.choice);
  return fmt::format("Chose {} in {}.\n{}\n", choice, format_seconds(report.seconds),
                     report.wisdom_path.empty() ? "Give --wisdom FILE to keep it for later plans."
                                                : "Kept in " + report.wisdom_path + ".");
}

std::string text_of(const Index3& shape, const TuneRequest& request, const Runtime& runtime,
                    const TuningReport& report) {
  std::string text =
      fmt::format("{} {}; {} on {}, {} each; times are of one call\n\n", to_string(shape),
                  bench::name_of(request.type), format_count(runtime.ranks(), "rank"),
                  format_count(runtime.info().nodes, "node"), format_count(runtime.workers(), "worker"));
  if (!report.trials.empty()) text += trial_table(report) + "\n";
  text += conclusion(report);
  return report.comparison.empty() ? text : text + "\n" + comparison_table(report);
}

Json json_of(const PlanChoice& choice, const TuningReport& report) {
  Json json = Json::object();
  for (const auto& [name, value] : parts_of(choice, report)) json[name] = value;
  return json;
}

Json json_of(const Index3& shape, const TuneRequest& request, const TuningReport& report) {
  Json trials = Json::array();
  for (const TuningTrial& trial : report.trials) {
    const bool has_run = trial.seconds > 0;
    trials.push_back({{"step", trial.step},
                      {"choice", json_of(trial.choice, report)},
                      {"outcome", name_of(trial.outcome)},
                      {"modelled_seconds", trial.modelled_seconds},
                      {"measured_seconds", has_run ? Json(trial.seconds) : Json()},
                      {"ratio", has_run ? Json(trial.ratio) : Json()}});
  }
  Json comparison = Json::array();
  for (const TuningReport::Contender& contender : report.comparison) {
    comparison.push_back(
        {{"name", contender.name},
         {"choice", json_of(contender.choice, report)},
         {"measured_seconds", contender.seconds},
         {"tuned_over_this",
          is_comparable(contender, report) ? Json(tuned_over(contender, report).value) : Json()}});
  }
  return {{"shape", Json::array({shape[0], shape[1], shape[2]})},
          {"type", bench::name_of(request.type)},
          {"choice", json_of(report.choice, report)},
          {"search_seconds", report.seconds},
          {"kept", report.is_kept},
          {"wisdom", report.wisdom_path},
          {"trials", trials},
          {"comparison", comparison},
          {"combinations", report.combinations}};
}

}  // namespace

void run(const bench::Job& job, const TuneRequest& request) {
  const Runtime runtime = job.make_runtime(request.runtime);
  Progress progress{job.is_first() ? request.progress : false};
  Json results = Json::array();
  for (const Index3& shape : request.shapes) {
    TuneOptions options = request.tune;
    options.progress = [&](const std::string& activity, double share) {
      progress.phase(to_string(shape) + ": " + activity)(share);
    };
    const TuningReport report = tune(runtime, request.type, shape, request.plan, options);
    progress.clear();
    if (request.json) results.push_back(json_of(shape, request, report));
    if (!request.json && job.is_first())
      print((&shape == request.shapes.data() ? "" : "\n") + text_of(shape, request, runtime, report));
  }
  const Json all{{"format", "poolfft-tune"},
                 {"version", 1},
                 {"ranks", runtime.ranks()},
                 {"workers", runtime.workers()},
                 {"results", results}};
  if (request.json && job.is_first()) print(all.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace poolfft::cli
