#include "cli/commands/model_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "bench/harness/element_type.hpp"
#include "bench/model/quantity.hpp"
#include "cli/text.hpp"

namespace poolfft::cli {
namespace {

using Json = nlohmann::ordered_json;
using model::Prediction;
using model::quantity;
using model::Report;
using model::Subject;

std::string origin_of(const Subject& subject) {
  return subject.is_projected ? "projected" : subject.is_measured ? "measured" : "described";
}

std::string if_known(double value, const char* unit) { return value > 0 ? quantity(value, unit) : "-"; }

const model::Processor& processor_of(const Subject& subject) {
  return subject.on_gpus ? subject.machine.gpu : subject.machine.cpu;
}

double total_peak(const Subject& subject) {
  return node_processor(subject.machine, subject.on_gpus).peak * static_cast<double>(subject.machine.nodes);
}

/// Adds a row with one cell for each item, unless none has anything to show.
template <class Item, class Cell>
void add_row(Rows& rows, const std::string& name, const std::vector<Item>& items, const Cell& cell) {
  std::vector<std::string> row{name};
  for (const Item& item : items) row.emplace_back(cell(item));
  if (std::ranges::count(row, std::string{"-"}) < std::ssize(items)) rows.push_back(row);
}

std::string table_of(const Rows& rows) {
  return format_table("<" + std::string(rows[0].size() - 1, '>'), rows);
}

std::string machine_table(const std::vector<Subject>& subjects) {
  Rows rows;
  const auto add = [&](const std::string& name, const std::function<std::string(const Subject&)>& cell) {
    add_row(rows, name, subjects, cell);
  };
  const auto add_amount = [&](const std::string& name, double model::Processor::*amount, const char* unit) {
    add(name, [&](const Subject& subject) { return if_known(processor_of(subject).*amount, unit); });
  };
  add("machine", [](const Subject& subject) { return subject.machine.name; });
  add("its rates are", origin_of);
  add("nodes", [](const Subject& subject) { return std::to_string(subject.machine.nodes); });
  add("a node has", [](const Subject& subject) {
    return subject.on_gpus ? format_count(subject.machine.gpus, "GPU")
                           : format_count(subject.machine.cores, "core");
  });
  add("peak of all nodes", [](const Subject& subject) { return quantity(total_peak(subject), "F/s"); });
  add_amount("peak of a node or GPU", &model::Processor::peak, "F/s");
  add("codelets reach",
      [](const Subject& subject) { return fmt::format("{:.0f}%", 100 * processor_of(subject).efficiency); });
  add_amount("memory", &model::Processor::memory_rate, "B/s");
  add_amount("strided memory", &model::Processor::strided_rate, "B/s");
  add_amount("cache", &model::Processor::cache_bytes, "B");
  add_amount("cache rate", &model::Processor::cache_rate, "B/s");
  add("device bus", [](const Subject& subject) { return if_known(subject.machine.bus_rate, "B/s"); });
  add("link", [](const Subject& subject) { return if_known(subject.machine.link_rate, "B/s"); });
  add("network", [](const Subject& subject) {
    return subject.machine.nodes > 1 ? name_of(subject.machine.network) : "-";
  });
  return table_of(rows);
}

void add_classic_rows(Rows& rows, const std::vector<Prediction>& predictions) {
  using model::ClassicEstimate;
  rows.push_back({"classic pencil model"});
  for (const auto& term :
       {std::pair{"  arithmetic", &ClassicEstimate::arithmetic},
        std::pair{"  memory", &ClassicEstimate::memory}, std::pair{"  network", &ClassicEstimate::network},
        std::pair{"  bus", &ClassicEstimate::bus}}) {
    add_row(rows, term.first, predictions,
            [&](const Prediction& one) { return if_known(one.classic.*term.second, "s"); });
  }
  add_row(rows, "  modelled time", predictions,
          [](const Prediction& one) { return quantity(one.classic.seconds(), "s"); });
  add_row(rows, "  bottleneck", predictions,
          [](const Prediction& one) { return one.classic.bottleneck().first; });
}

void add_plan_rows(Rows& rows, const std::vector<Prediction>& predictions) {
  if (std::ranges::none_of(predictions, [](const Prediction& one) { return one.plan.has_value(); })) return;
  const auto add = [&](const std::string& name,
                       const std::function<std::string(const model::PlanModel&)>& cell) {
    add_row(rows, name, predictions, [&](const Prediction& one) { return one.plan ? cell(*one.plan) : "-"; });
  };
  add("poolfft's plan", [](const model::PlanModel& plan) { return format_count(plan.ranks, "rank"); });
  for (const auto& term :
       {std::pair{"  arithmetic", &StageEstimate::arithmetic}, std::pair{"  memory", &StageEstimate::memory},
        std::pair{"  scheduling", &StageEstimate::scheduling},
        std::pair{"  network", &StageEstimate::network},
        std::pair{"  modelled time", &StageEstimate::seconds}}) {
    add(term.first,
        [&](const model::PlanModel& plan) { return if_known(plan.estimate.total.*term.second, "s"); });
  }
  add("  bottleneck", [](const model::PlanModel& plan) { return plan.estimate.bottleneck; });
}

/// Names the term in which the slowest machine loses most against the fastest.
std::string verdict(const std::vector<Subject>& subjects, const std::vector<Prediction>& predictions) {
  const auto [first, last] = std::ranges::minmax_element(
      predictions, {}, [](const Prediction& one) { return one.classic.seconds(); });
  const model::ClassicEstimate& fast = first->classic;
  const model::ClassicEstimate& slow = last->classic;
  if (slow.seconds() < 1.01 * fast.seconds()) return "";
  const Subject& winner = subjects[first - predictions.begin()];
  const Subject& loser = subjects[last - predictions.begin()];
  const auto [cause, lost] = model::ClassicEstimate{.arithmetic = slow.arithmetic - fast.arithmetic,
                                                    .memory = slow.memory - fast.memory,
                                                    .network = slow.network - fast.network,
                                                    .bus = slow.bus - fast.bus}
                                 .bottleneck();
  std::string text = fmt::format(
      "\nBy the classic model, {} finishes first: {:.1f} times as fast as {},\nwith {:.2f} times its peak. "
      "The {} term makes {} of the difference.\n",
      winner.machine.name, slow.seconds() / fast.seconds(), loser.machine.name,
      total_peak(winner) / total_peak(loser), cause, quantity(lost, "s"));
  if (cause == "network" && fast.network > 0) {
    text += fmt::format("An exchange moves {} through its {} nodes, and only {} through the other's {}.\n",
                        quantity(2 * fast.bytes / fast.network, "B/s"), winner.machine.nodes,
                        quantity(2 * slow.bytes / slow.network, "B/s"), loser.machine.nodes);
  }
  return text;
}

std::string remarks(const std::vector<Subject>& subjects, const std::vector<Prediction>& predictions) {
  std::string text;
  for (std::size_t index = 0; index < subjects.size(); ++index) {
    const model::Machine& machine = subjects[index].machine;
    const double memory =
        node_processor(machine, subjects[index].on_gpus).memory_bytes * static_cast<double>(machine.nodes);
    if (memory > 0 && memory < predictions[index].classic.bytes)
      text += fmt::format("The grid does not fit the {} of {}.\n", quantity(memory, "B"), machine.name);
  }
  if (std::ranges::any_of(predictions, [](const Prediction& one) { return !one.plan; }))
    text += fmt::format("poolfft's plan is modelled on up to {} ranks.\n", model::most_modelled_ranks);
  return text;
}

std::string grid_text(const Report& report, const Report::Grid& grid) {
  const model::ClassicEstimate& any = grid.predictions[0].classic;
  Rows rows;
  add_row(rows, "modelled for", report.subjects, [](const Subject& subject) { return subject.machine.name; });
  add_classic_rows(rows, grid.predictions);
  add_plan_rows(rows, grid.predictions);
  return fmt::format("\n{} {}: {:.3g} flops, {}\n\n", to_string(grid.shape), bench::name_of(report.type),
                     any.flops, quantity(any.bytes, "B")) +
         table_of(rows) + remarks(report.subjects, grid.predictions) +
         verdict(report.subjects, grid.predictions);
}

std::string validation_table(const Report& report) {
  Rows rows{
      {"grid", "classic, modelled", "plan, modelled", "measured", "plan's error", "bottleneck, modelled"}};
  for (const Report::Grid& grid : report.grids) {
    const Prediction& prediction = grid.predictions[0];
    if (!prediction.plan || !grid.measured_seconds) continue;
    const PlanEstimate& plan = prediction.plan->estimate;
    rows.push_back({to_string(grid.shape), quantity(prediction.classic.seconds(), "s"),
                    quantity(plan.total.seconds, "s"), quantity(*grid.measured_seconds, "s"),
                    fmt::format("{:+.0f}%", 100 * (plan.total.seconds / *grid.measured_seconds - 1)),
                    plan.bottleneck});
  }
  return "\n" + format_table("<>>>><", rows);
}

Json json_of(const Subject& subject) {
  const model::Machine& machine = subject.machine;
  const model::Processor& processor = processor_of(subject);
  return {{"name", machine.name},
          {"rates", origin_of(subject)},
          {"on", subject.on_gpus ? "gpu" : "cpu"},
          {"nodes", machine.nodes},
          {"cores", machine.cores},
          {"gpus", machine.gpus},
          {"peak", processor.peak},
          {"efficiency", processor.efficiency},
          {"memory_rate", processor.memory_rate},
          {"strided_rate", processor.strided_rate},
          {"cache_bytes", processor.cache_bytes},
          {"cache_rate", processor.cache_rate},
          {"task_seconds", machine.task_seconds},
          {"bus_rate", machine.bus_rate},
          {"link_rate", machine.link_rate},
          {"link_latency", machine.link_latency},
          {"network", name_of(machine.network)}};
}

Json json_of(const StageEstimate& stage) {
  return {{"name", stage.name},       {"arithmetic", stage.arithmetic},
          {"memory", stage.memory},   {"scheduling", stage.scheduling},
          {"network", stage.network}, {"seconds", stage.seconds}};
}

Json json_of(const Prediction& prediction) {
  const model::ClassicEstimate& classic = prediction.classic;
  Json plan;
  if (prediction.plan) {
    const PlanEstimate& estimate = prediction.plan->estimate;
    plan = json_of(estimate.total);
    plan.erase("name");
    plan["bottleneck"] = estimate.bottleneck;
    plan["ranks"] = prediction.plan->ranks;
    for (const StageEstimate& stage : estimate.stages) plan["stages"].push_back(json_of(stage));
  }
  return {{"classic",
           {{"arithmetic", classic.arithmetic},
            {"memory", classic.memory},
            {"network", classic.network},
            {"bus", classic.bus},
            {"seconds", classic.seconds()},
            {"bottleneck", classic.bottleneck().first}}},
          {"plan", plan}};
}

}  // namespace

std::string model_text(const Report& report) {
  std::string text = machine_table(report.subjects);
  if (report.grids[0].measured_seconds) return text + validation_table(report);
  for (const Report::Grid& grid : report.grids) text += grid_text(report, grid);
  return text;
}

std::string model_json(const Report& report) {
  Json json{{"format", "poolfft-model"}, {"version", 1}, {"type", bench::name_of(report.type)}};
  for (const Subject& subject : report.subjects) json["machines"].push_back(json_of(subject));
  for (const Report::Grid& grid : report.grids) {
    const model::ClassicEstimate& any = grid.predictions[0].classic;
    Json entry{{"shape", Json::array({grid.shape[0], grid.shape[1], grid.shape[2]})},
               {"flops", any.flops},
               {"bytes", any.bytes}};
    for (const Prediction& prediction : grid.predictions) entry["modelled"].push_back(json_of(prediction));
    if (grid.measured_seconds) entry["measured_seconds"] = *grid.measured_seconds;
    json["grids"].push_back(entry);
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace poolfft::cli
