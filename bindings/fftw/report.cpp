#include "fftw/report.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <tuple>

#include "fftw/layer_lock.hpp"
#include "fftw/settings.hpp"

namespace poolfft::fftw {
namespace {

struct PlanKind {
  std::string description;
  /// 0 for FFTW.
  int workers;
  std::string reason;

  bool operator<(const PlanKind& other) const {
    return std::tie(description, workers, reason) < std::tie(other.description, other.workers, other.reason);
  }
};

using Usages = std::map<PlanKind, Usage>;

std::string table_of(const Usages& usages) {
  std::vector<const Usages::value_type*> rows;
  std::size_t width = 4;
  for (const auto& row : usages) {
    rows.push_back(&row);
    width = std::max(width, row.first.description.size());
  }
  std::ranges::stable_sort(rows, std::greater{},
                           [](const auto* row) { return row->second.nanoseconds.load(); });
  const auto line = [&](const std::string& plan, const std::string& plans, const std::string& calls,
                        const std::string& seconds, const std::string& difference,
                        const std::string& runner) {
    return fmt::format("  {:<{}}  {:>5}  {:>9}  {:>10}{:>{}}  {}\n", plan, width, plans, calls, seconds,
                       settings().checks ? difference : "", settings().checks ? 12 : 0, runner);
  };
  std::string text = line("Plan", "Plans", "Calls", "Seconds", "Difference", "Run by");
  for (const auto* row : rows) {
    const auto& [kind, usage] = *row;
    std::string runner =
        kind.workers == 0 ? "FFTW"
                          : fmt::format("poolfft, {} worker{}", kind.workers, kind.workers == 1 ? "" : "s");
    runner += ": " + kind.reason;
    if (usage.declined_calls > 0)
      runner += fmt::format("; FFTW for the arrays of {} calls", usage.declined_calls.load());
    text +=
        line(kind.description, std::to_string(usage.plans), std::to_string(usage.calls),
             fmt::format("{:.6f}", static_cast<double>(usage.nanoseconds) * 1e-9),
             usage.checked_calls > 0 ? fmt::format("{:.1e}", usage.largest_difference.load()) : "-", runner);
  }
  return text;
}

std::string report_of(const Usages& usages) {
  Usage all;
  Usage ours;
  for (const auto& [kind, usage] : usages) {
    all.plans += usage.plans;
    all.calls += usage.calls;
    if (kind.workers == 0) continue;
    ours.plans += usage.plans;
    ours.calls += usage.calls - usage.declined_calls;
    ours.checked_calls += usage.checked_calls;
    ours.largest_difference = std::max(ours.largest_difference.load(), usage.largest_difference.load());
  }
  std::string text;
  const int rank = settings().rank;
  if (settings().reports && rank == 0) {
    text = fmt::format("poolfft: ran {} of {} plans, and {} of {} calls\n", ours.plans.load(),
                       all.plans.load(), ours.calls.load(), all.calls.load()) +
           table_of(usages);
  }
  if (settings().checks && ours.checked_calls > 0) {
    text += fmt::format("poolfft: {}the largest relative difference from FFTW in {} calls was {:.1e}\n",
                        rank == 0 ? "" : fmt::format("rank {}: ", rank), ours.checked_calls.load(),
                        ours.largest_difference.load());
  } else if (settings().checks && rank == 0) {
    text += "poolfft: nothing to check, since FFTW ran all calls\n";
  }
  return text;
}

struct Report {
  static Report& instance() {
    static Report& report = *new Report;
    return report;
  }

  Usages usages;
  pid_t process = getpid();

 private:
  Report() {
    std::atexit([] {
      Report& report = instance();
      // A child of fork would repeat its parent's counts.
      if (report.process != getpid()) return;
      const auto lock = lock_layer();
      std::fputs(report_of(report.usages).c_str(), stderr);
    });
  }
};

}  // namespace

void Usage::count_call(std::chrono::nanoseconds time, bool was_declined) {
  ++calls;
  nanoseconds += time.count();
  if (was_declined) ++declined_calls;
}

void Usage::count_check(double difference) {
  ++checked_calls;
  double largest = largest_difference;
  while (difference > largest && !largest_difference.compare_exchange_weak(largest, difference)) {
  }
}

Usage& count_plan(const std::string& description, const Choice& choice) {
  const auto lock = lock_layer();
  Report& report = Report::instance();
  Usage& usage =
      report.usages[{description, choice.transform ? choice.transform->workers() : 0, choice.reason}];
  ++usage.plans;
  return usage;
}

}  // namespace poolfft::fftw
