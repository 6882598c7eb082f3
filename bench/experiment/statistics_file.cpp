#include "bench/experiment/statistics_file.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "bench/experiment/balance.hpp"
#include "bench/file_format.hpp"

namespace poolfft::experiment {
namespace {

/// Stages are in the order in which they run.
using OrderedJson = nlohmann::ordered_json;

constexpr bench::FileFormat statistics_format{"poolfft-statistics", 1};

/// As much as a `Balance` needs.
Statistics statistics_of(const OrderedJson& run) {
  Statistics statistics;
  for (const auto& stage : run.at("tasks_by_stage").items()) statistics.stages.push_back(stage.key());
  const auto by_stage = [&](const OrderedJson& values, auto& list) {
    for (const std::string& stage : statistics.stages) list.push_back(values.at(stage));
  };
  for (const OrderedJson& rank : run.at("ranks")) {
    RankStatistics& own = statistics.ranks.emplace_back();
    by_stage(rank.at("tasks_moved"), own.tasks_moved);
    own.tasks_retried = rank.at("tasks_retried");
    own.bytes_sent = rank.at("bytes_sent");
    own.seconds = rank.at("seconds");
    for (const OrderedJson& worker : rank.at("workers")) {
      WorkerStatistics& one = own.workers.emplace_back();
      by_stage(worker.at("tasks"), one.tasks);
      by_stage(worker.at("seconds"), one.seconds);
      one.idle_seconds = worker.at("idle_seconds");
      one.finish_seconds = worker.at("finish_seconds");
    }
  }
  return statistics;
}

/// Takes runs one at a time, since a long simulation has too many to hold as JSON.
std::vector<Balance> balances_in(std::string_view statistics) {
  std::vector<Balance> balances;
  bool is_version = false;
  const auto take_run = [&](int depth, OrderedJson::parse_event_t step, const OrderedJson& parsed) {
    if (is_version && parsed.is_number_integer()) statistics_format.refuse_if_newer("the statistics", parsed);
    is_version = depth == 1 && step == OrderedJson::parse_event_t::key && parsed == "version";
    const bool is_run = depth == 2 && step == OrderedJson::parse_event_t::object_end;
    if (is_run) balances.push_back(balance_of(statistics_of(parsed)));
    return !is_run;
  };
  const OrderedJson rest = OrderedJson::parse(statistics, take_run);
  return balances;
}

}  // namespace

Sample sample_in_statistics(std::string_view statistics, int warmup) try {
  const std::vector<Balance> balances = balances_in(statistics);
  if (std::ssize(balances) <= warmup) {
    return {Outcome::failed, fmt::format("the program made no call to time: {} in all, with warmup = {}",
                                         balances.size(), warmup)};
  }
  std::vector<int> timed;
  double total = 0;
  for (int index = warmup; index < std::ssize(balances); ++index) {
    timed.push_back(index);
    total += balances[index].seconds;
  }
  std::ranges::sort(timed, {}, [&](int index) { return balances[index].seconds; });
  int typical = timed.back();
  for (double shorter = 0; const int index : timed) {
    typical = index;
    shorter += balances[index].seconds;
    if (2 * shorter >= total) break;
  }
  return {.outcome = Outcome::finished, .seconds = total, .call = typical + 1, .balance = balances[typical]};
} catch (const OrderedJson::exception&) {
  return {Outcome::failed, "the program's statistics are damaged"};
}

}  // namespace poolfft::experiment
