#include "bench/experiment/report/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "bench/experiment/design.hpp"

namespace poolfft::experiment {
namespace {

/// A slowdown that was asked for but never came about shows nothing.
bool has_slow_workers(const Summary& summary) {
  const auto slows = [&](const std::string& fault) {
    return fault.starts_with("slow") && !summary.unfired_faults.contains(fault);
  };
  return summary.idle.size() > 1 && summary.end_gap_tasks &&
         std::ranges::any_of(expected_faults(summary.subject()), slows);
}

/// What one policy did in several cases.
struct Spread {
  Group cases;
  std::vector<double> gaps;
  std::vector<double> idle_shares;
  std::set<std::string> last_stages;
  int doubtful = 0;

  void add(const Summary& summary) {
    const Median gap = summary.end_gap_tasks.value_or(Median{});
    cases.push_back(&summary);
    gaps.push_back(gap.value);
    idle_shares.push_back(summary.most_idle().value_or(0));
    last_stages.insert(summary.last_stage);
    doubtful += !gap.confidence || (gap.confidence->low <= 1 && gap.confidence->high > 1) ? 1 : 0;
  }

  static std::string range_text(const std::vector<double>& values, std::string (*text_of)(double)) {
    const std::string low = text_of(std::ranges::min(values));
    const std::string high = text_of(std::ranges::max(values));
    return low == high ? low : low + " to " + high;
  }

  [[nodiscard]] std::string text(std::string_view policy) const {
    return fmt::format(
        "Under {} the workers finish {} {} tasks apart, and the idlest has no work for {} of the call.",
        policy, range_text(gaps, count_text), fmt::join(last_stages, " or "),
        range_text(idle_shares, percent_text));
  }
};

}  // namespace

std::string count_text(double count) { return fmt::format("{:.{}f}", count, count < 9.995 ? 2 : 0); }

std::string percent_text(double share) {
  return fmt::format("{:.{}f}%", 100 * share, share < 0.0995 ? 1 : 0);
}

std::optional<Answer> answer_of(const std::vector<Summary>& summaries, const Names& varying) {
  Spread z_first;
  Spread equal_shares;
  for (const Summary& summary : summaries) {
    if (!has_slow_workers(summary)) continue;
    const std::string policy = summary.subject().value_of("policy", "z-first");
    if (policy == "z-first") z_first.add(summary);
    if (policy == "static") equal_shares.add(summary);
  }
  const auto cases = std::ssize(z_first.gaps);
  if (cases == 0) return std::nullopt;
  const auto met = std::ranges::count_if(z_first.gaps, [](double gap) { return gap <= 1; });
  Answer answer{met == cases ? "Yes." : (met == 0 ? "No." : fmt::format("In {} of {} cases.", met, cases)),
                z_first.text("z-first")};
  if (!equal_shares.gaps.empty()) answer.evidence += " " + equal_shares.text("static");
  answer.evidence += fmt::format(" These are medians, for the {} with a slow worker or rank.",
                                 cases == 1 ? "case" : fmt::format("{} cases", cases));
  if (cases > 1 && met < cases) {
    const Summary& widest = *z_first.cases[std::ranges::max_element(z_first.gaps) - z_first.gaps.begin()];
    answer.evidence += " The gap is widest for " + caption_of(widest.subject(), varying, {"policy"}) + ".";
  }
  if (z_first.last_stages != std::set<std::string>{"X"})
    answer.evidence += " Where a call does not end on X tasks, those of its last stage count instead.";
  if (z_first.doubtful > 0)
    answer.evidence += fmt::format(" In {} of {} it takes more repeats to be sure.", z_first.doubtful, cases);
  return answer;
}

std::vector<std::string> warnings_of(const std::vector<Summary>& summaries) {
  std::map<std::string, int> unfired;
  std::map<std::string, std::size_t> asked;
  std::size_t samples = 0;
  int busy = 0;
  for (const Summary& summary : summaries) {
    for (const auto& [fault, count] : summary.unfired_faults) unfired[fault] += count;
    for (const std::string& fault : expected_faults(summary.subject()))
      asked[fault] += summary.results->samples.size();
    samples += summary.results->samples.size();
    busy += summary.busy_samples;
  }
  std::vector<std::string> warnings;
  warnings.reserve(unfired.size() + 1);
  for (const auto& [fault, count] : unfired) {
    warnings.push_back(
        fmt::format("The fault {} never fired in {} of the {} launches that asked for it, so those show "
                    "nothing about it.",
                    fault, count, asked[fault]));
  }
  // Medians shrug off a few.
  if (4 * static_cast<std::size_t>(busy) > samples) {
    warnings.push_back(fmt::format(
        "The machine was busy in {} of {} launches: threads waited for a core for over {} of the time. That "
        "spoils "
        "times and gaps. Run again with --fresh when it is quiet, and with no more workers than cores.",
        busy, samples, percent_text(busy_cpu_pressure)));
  }
  return warnings;
}

}  // namespace poolfft::experiment
