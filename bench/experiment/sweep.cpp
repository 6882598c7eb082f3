#include "bench/experiment/sweep.hpp"

#include <fmt/format.h>

#include <set>

#include <poolfft/runtime.hpp>

#include "bench/experiment/launch.hpp"

namespace poolfft::experiment {
namespace {

/// A launch that ran out of time gets another try when there is more of it.
const Entry* settled(const Design& design, const Journal& journal, const std::string& key, int round) {
  const Entry* const entry = journal.find(key, round);
  const bool has_more_time = entry != nullptr && entry->sample.outcome == Outcome::timed_out &&
                             design.time_limit > entry->time_limit;
  return has_more_time ? nullptr : entry;
}

std::string method_of(const Design& design) {
  std::string method = fmt::format(
      "Measured with poolfft {}, in interleaved launches: {} of each case. Timelines and work shares come "
      "from one more launch, with tracing on.",
      version(), design.repeats);
  const auto is_trial = [](const Case& subject) { return subject.program.empty(); };
  if (std::ranges::any_of(design.cases, is_trial)) {
    method += fmt::format(
        " A trial checks all its forward calls, {} to warm up and {} timed, and gives the timed one in the "
        "middle.",
        design.warmup, design.calls);
  }
  if (!std::ranges::all_of(design.cases, is_trial)) {
    method += fmt::format(
        " A program's time is that of all its poolfft calls but the first {}, and its other figures are "
        "those of a typical call. Its results are not checked.",
        design.warmup);
  }
  if (!design.launcher.empty()) method += fmt::format(" Launcher: {}", fmt::join(design.launcher, " "));
  return method;
}

}  // namespace

std::vector<Turn> turns_left(const Design& design, const Journal& journal) {
  std::vector<std::pair<std::size_t, std::string>> distinct;
  std::set<std::string> keys;
  for (std::size_t index = 0; index < design.cases.size(); ++index) {
    const std::string key = key_of(design, design.cases[index]);
    if (keys.insert(key).second) distinct.emplace_back(index, key);
  }
  std::vector<Turn> turns;
  for (int round = traced_round; round <= design.repeats; ++round) {
    for (const auto& [index, key] : distinct) {
      if (settled(design, journal, key, round) == nullptr) turns.push_back({index, round});
    }
    // So that a machine which warms up or fills up favours no case.
    std::ranges::reverse(distinct);
  }
  return turns;
}

Results results_of(const Design& design, const Journal& journal) {
  Results results{design.title, design.description, method_of(design)};
  for (const Case& subject : design.cases) {
    CaseResults found{subject};
    const std::string key = key_of(design, subject);
    if (const Entry* entry = settled(design, journal, key, traced_round)) {
      found.traced = entry->sample;
      found.timeline = entry->timeline;
    }
    for (int round = traced_round + 1; round <= design.repeats; ++round) {
      if (const Entry* entry = settled(design, journal, key, round)) found.samples[round] = entry->sample;
    }
    results.cases.push_back(std::move(found));
  }
  return results;
}

}  // namespace poolfft::experiment
