#include "bench/experiment/report/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace poolfft::experiment {
namespace {

bool is_among(const std::string& name, const Names& names) { return std::ranges::count(names, name) > 0; }

std::optional<Median> median_if_any(const std::vector<double>& values) {
  return values.empty() ? std::nullopt : std::optional{bench::median_of(values)};
}

void count_outcomes(const CaseResults& results, Summary& summary) {
  std::map<Outcome, int> counts;
  std::map<Outcome, std::string> messages;
  const auto note = [&](const Sample& sample) {
    ++counts[sample.outcome];
    messages.emplace(sample.outcome, sample.message);
    summary.surprises += is_expected(sample.outcome) ? 0 : 1;
  };
  for (const auto& [round, sample] : results.samples) note(sample);
  if (results.traced && !is_expected(results.traced->outcome)) note(*results.traced);
  for (const auto& [outcome, count] : counts) {
    summary.outcomes += fmt::format("{}{} {}", summary.outcomes.empty() ? "" : ", ", count, name_of(outcome));
    summary.message = messages[outcome];
  }
  if (counts.empty()) summary.outcomes = "not run";
}

std::vector<IdleTime> idle_times_of(const CaseResults& results) {
  struct Values {
    std::vector<double> seconds;
    std::vector<double> shares;
  };
  std::map<std::pair<int, int>, Values> workers;
  for (const auto& [round, sample] : results.samples) {
    if (!has_result(sample.outcome) || !sample.balance || sample.balance->seconds <= 0) continue;
    const Balance& balance = *sample.balance;
    auto idle = balance.idle.begin();
    for (int rank = 0; rank < std::ssize(balance.workers); ++rank) {
      for (int worker = 0; worker < balance.workers[rank] && idle != balance.idle.end(); ++worker, ++idle) {
        workers[{rank, worker}].seconds.push_back(*idle);
        workers[{rank, worker}].shares.push_back(*idle / balance.seconds);
      }
    }
  }
  std::vector<IdleTime> times;
  times.reserve(workers.size());
  for (const auto& [who, values] : workers) {
    times.push_back({who.first, who.second, bench::median_of(values.seconds).value,
                     bench::median_of(values.shares).value});
  }
  return times;
}

Summary summary_of(const CaseResults& results) {
  Summary summary{&results};
  count_outcomes(results, summary);
  std::vector<double> seconds;
  std::vector<double> seconds_to_error;
  std::vector<double> gaps;
  std::vector<double> last_tasks;
  std::vector<double> gaps_in_tasks;
  for (const auto& [round, sample] : results.samples) {
    for (const std::string& fault : sample.unfired_faults) ++summary.unfired_faults[fault];
    summary.busy_samples += sample.cpu_pressure.value_or(0) > busy_cpu_pressure ? 1 : 0;
    if (sample.seconds && sample.outcome == Outcome::stopped) seconds_to_error.push_back(*sample.seconds);
    if (!has_result(sample.outcome)) continue;
    if (sample.seconds) seconds.push_back(*sample.seconds);
    if (!sample.balance) continue;
    gaps.push_back(sample.balance->end_gap);
    last_tasks.push_back(sample.balance->last_task);
    if (sample.balance->last_task > 0)
      gaps_in_tasks.push_back(sample.balance->end_gap / sample.balance->last_task);
    summary.last_stage = sample.balance->last_stage;
  }
  summary.seconds = median_if_any(seconds);
  summary.seconds_to_error = median_if_any(seconds_to_error);
  summary.end_gap = median_if_any(gaps);
  summary.last_task = median_if_any(last_tasks);
  summary.end_gap_tasks = median_if_any(gaps_in_tasks);
  summary.idle = idle_times_of(results);
  return summary;
}

std::optional<Median> speedup_of(const CaseResults& results, const CaseResults& baseline) {
  std::vector<double> ratios;
  for (const auto& [round, ours] : results.samples) {
    const auto pair = baseline.samples.find(round);
    if (pair == baseline.samples.end()) continue;
    const Sample& theirs = pair->second;
    if (has_result(ours.outcome) && has_result(theirs.outcome) && ours.seconds && theirs.seconds) {
      ratios.push_back(*theirs.seconds / *ours.seconds);
    }
  }
  return median_if_any(ratios);
}

/// The speed of all workers together, where they have 1 without the slowdown.
std::optional<double> speed_of(const CaseResults& results) {
  const std::optional<Slowdown>& slowdown = results.subject.slowdown;
  for (const auto& [round, sample] : results.samples) {
    if (!slowdown || !sample.balance) continue;
    double speed = 0;
    int workers = 0;
    for (int rank = 0; rank < std::ssize(sample.balance->workers); ++rank) {
      for (int worker = 0; worker < sample.balance->workers[rank]; ++worker, ++workers) {
        speed += 1 / slowdown->factor_of(rank, worker);
      }
    }
    if (workers > 0) return speed / workers;
  }
  return std::nullopt;
}

std::optional<double> best_healthy_seconds(const Group& group) {
  std::optional<double> best;
  for (const Summary* summary : group) {
    const std::optional<Slowdown>& slowdown = summary->subject().slowdown;
    if (!slowdown || slowdown->factor != 1 || !summary->seconds) continue;
    best = std::min(summary->seconds->value, best.value_or(summary->seconds->value));
  }
  return best;
}

}  // namespace

std::string Summary::policy() const {
  return subject().find("policy") != nullptr ? shown(subject(), "policy") : "default policy";
}

std::optional<double> Summary::most_idle() const {
  return idle.empty() ? std::nullopt : std::optional{std::ranges::max(idle, {}, &IdleTime::share).share};
}

std::string outcome_text(const Summary& summary) {
  if (summary.unfired_faults.empty()) return summary.outcomes;
  const bool in_all = std::ranges::any_of(summary.unfired_faults, [&](const auto& fault) {
    return fault.second == std::ssize(summary.results->samples);
  });
  return summary.outcomes + (in_all ? "; a fault never fired" : "; a fault did not always fire");
}

std::vector<Summary> summarize(const Results& results) {
  std::vector<Summary> summaries(results.cases.size());
  std::ranges::transform(results.cases, summaries.begin(), summary_of);
  const auto writable = [&](const Summary* summary) -> Summary& {
    return summaries[summary - summaries.data()];
  };
  for (const Group& group : groups_of(summaries, {"policy"})) {
    for (const Summary* member : group) {
      if (member == group.front()) continue;
      writable(member).speedup = speedup_of(*member->results, *group.front()->results);
    }
  }
  for (const Group& group : groups_of(summaries, {"policy", "slowdown"})) {
    const std::optional<double> healthy = best_healthy_seconds(group);
    for (const Summary* member : group) {
      const std::optional<double> speed = speed_of(*member->results);
      if (healthy && speed) writable(member).ideal_seconds = *healthy / *speed;
    }
  }
  return summaries;
}

std::vector<Group> groups_of(const std::vector<Summary>& summaries, const Names& apart_from) {
  std::map<Names, std::size_t> places;
  std::vector<Group> groups;
  for (const Summary& summary : summaries) {
    Names common;
    for (const Setting& setting : summary.subject().settings) {
      if (!is_among(setting.name, apart_from)) common.insert(common.end(), {setting.name, setting.value});
    }
    if (const std::optional<Slowdown>& slowdown = summary.subject().slowdown) {
      common.push_back(fmt::format("{} {}", slowdown->rank.value_or(-1), slowdown->worker.value_or(-1)));
    }
    const auto [place, is_new] = places.try_emplace(common, groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(&summary);
  }
  for (Group& group : groups) {
    std::stable_partition(group.begin(), group.end(), [](const Summary* summary) {
      return summary->subject().value_of("policy") == "static";
    });
  }
  return groups;
}

Names setting_names(const Results& results) {
  Names names;
  for (const CaseResults& found : results.cases) {
    // From the back, so that a name which earlier cases lack goes before the one that follows it here.
    auto next = names.end();
    for (std::size_t index = found.subject.settings.size(); index-- > 0;) {
      const std::string& name = found.subject.settings[index].name;
      const auto known = std::ranges::find(names, name);
      next = known != names.end() ? known : names.insert(next, name);
    }
  }
  return names;
}

Names varying_names(const Results& results) {
  Names names = setting_names(results);
  std::erase_if(names, [&](const std::string& name) {
    const Case& first = results.cases.front().subject;
    return std::ranges::all_of(results.cases, [&](const CaseResults& found) {
      return found.subject.value_of(name) == first.value_of(name) &&
             shown(found.subject, name) == shown(first, name);
    });
  });
  return names;
}

std::string shown(const Case& subject, const std::string& name) {
  const Setting* const setting = subject.find(name);
  if (setting == nullptr) return "";
  return setting->shown().empty() ? "none" : setting->shown();
}

std::string caption_of(const Case& subject, const Names& names, const Names& apart_from) {
  std::string caption;
  for (const Setting& setting : subject.settings) {
    if (!is_among(setting.name, names) || is_among(setting.name, apart_from)) continue;
    const bool speaks_for_itself =
        !setting.label.empty() || is_among(setting.name, {"label", "shape", "policy"});
    if (!caption.empty()) caption += ", ";
    caption += (speaks_for_itself ? "" : setting.name + " ") + shown(subject, setting.name);
  }
  return caption;
}

}  // namespace poolfft::experiment
