#include <cmath>

#include <fmt/core.h>

#include <poolfft/error.hpp>

#include "bench/benchmark.hpp"
#include "bench/harness/element_type.hpp"
#include "cli/commands/commands.hpp"
#include "cli/json.hpp"
#include "cli/progress.hpp"

namespace poolfft::cli {
namespace {

std::string machine_heading(const bench::Machine& machine, const bench::Settings& settings) {
  const RuntimeInfo& info = machine.runtime;
  std::string text = fmt::format("{}, {}, {}", info.processor, info.simd_target,
                                 format_count(std::ssize(info.worker_cpus), "worker"));
  if (machine.ranks > 1) {
    text += fmt::format(" a rank, {} ranks on {}, transport {}", machine.ranks,
                        format_count(info.nodes, "node"), info.transport);
  }
  if (info.tolerance > 0) text += fmt::format(", tolerance {:g}", info.tolerance);
  for (const bench::Load& load : settings.loads) {
    text += fmt::format("\nWorker {} of rank {} shares its core with {}.", load.worker, load.rank,
                        format_count(load.threads, "busy thread"));
  }
  return text + "\nA ratio is a time over poolfft's in the same round: above 1, poolfft is faster.\n";
}

std::string layout_of(const bench::Problem& problem) {
  std::string text;
  const auto& kinds = problem.plan.kinds;
  if (std::ranges::max(kinds) != AxisKind::periodic)
    text += fmt::format(", {} {} {}", bench::name_of(kinds[0]), bench::name_of(kinds[1]),
                        bench::name_of(kinds[2]));
  if (const Strides& strides = problem.plan.input_strides)
    text += fmt::format(", strides {} {} {}", (*strides)[0], (*strides)[1], (*strides)[2]);
  if (problem.fields > 1)
    text += fmt::format(", {} {}fields", problem.fields, problem.interleaved ? "interleaved " : "");
  return text;
}

std::string problem_heading(const bench::Comparison& comparison) {
  const bench::Problem& problem = comparison.problem;
  return fmt::format(
      "\n{}{} {}{}, {}, {} arrays{}: {} of {}\n",
      problem.workload == bench::Workload::transform ? "" : fmt::format("{}, ", name_of(problem.workload)),
      to_string(problem.shape), bench::name_of(problem.type), layout_of(problem),
      problem.in_place ? "in place" : "out of place", problem.arrays_name(),
      problem.plan.free_output ? ", free output" : "",
      format_count(std::ssize(comparison.timings.front().samples), "round"),
      format_count(comparison.calls_per_sample, "call"));
}

std::string timing_table(const bench::Comparison& comparison) {
  Rows rows{{"", "median", "ratio", "95% interval", "planning", "error"}};
  for (const bench::Timing& timing : comparison.timings) {
    const bool baseline = &timing == &comparison.timings.front();
    const auto& interval = timing.ratio.confidence;
    rows.push_back(
        {"  " + timing.name, format_seconds(timing.seconds.value),
         baseline ? "" : fmt::format("{:.2f}", timing.ratio.value),
         baseline || !interval ? "" : fmt::format("{:.2f} to {:.2f}", interval->low, interval->high),
         timing.error ? format_seconds(timing.planning_seconds) : "",
         timing.error ? fmt::format("{}{:.0e}", timing.correct ? "" : "WRONG ", *timing.error) : "",
         timing.configuration});
  }
  return format_table("<>>>>><", rows);
}

std::string notes(const bench::Comparison& comparison, bool on_ranks) {
  std::string text;
  for (const std::string& peer : comparison.declined)
    text += fmt::format("  {} cannot plan this {}.\n", peer,
                        comparison.problem.workload == bench::Workload::transform ? "grid" : "workload");
  for (const bench::Timing& timing : comparison.timings) {
    if (!timing.traffic) continue;
    text += fmt::format("  {}: {}", timing.name, format_count(std::llround(timing.traffic->tasks), "task"));
    if (on_ranks) {
      text += fmt::format(", {:.0f} moved, {} sent", timing.traffic->tasks_moved,
                          format_bytes(timing.traffic->bytes_sent));
    }
    text += fmt::format("; workers finished within {}\n", format_seconds(timing.traffic->finish_gap_seconds));
  }

  const bench::Footprint& footprint = comparison.footprint;
  text += fmt::format("  poolfft alone: arrays of {}", format_bytes(footprint.array_bytes));
  // A rank's resident set counts its neighbours' shared arrays too.
  if (const auto extra =
          on_ranks ? footprint.proportional_extra_bytes : footprint.peak_resident_extra_bytes) {
    text +=
        fmt::format(" + {} ({})", format_bytes(*extra), on_ranks ? "PSS of the largest rank" : "peak RSS");
  }
  return text + fmt::format("; {:.1f}% of a core between calls\n", 100 * footprint.idle_cores);
}

void require_right_results(const std::vector<bench::Comparison>& comparisons) {
  for (const bench::Comparison& comparison : comparisons) {
    for (const bench::Timing& timing : comparison.timings) {
      if (timing.correct) continue;
      throw Error{
          ErrorKind::failure,
          fmt::format("{} gave a wrong result for {}: a relative error of {:.1e}, where {:.1e} is allowed",
                      timing.name, to_string(comparison.problem.shape), timing.error.value_or(0),
                      comparison.tolerance)};
    }
  }
}

}  // namespace

void run(const Job& job, const BenchRequest& request) {
  bench::Benchmark benchmark{job, request.settings};
  const bool prints_tables = job.is_first() && !request.json;
  Progress progress{job.is_first() ? std::nullopt : std::optional{false}};

  std::vector<bench::Footprint> footprints;
  for (const bench::Problem& problem : request.problems) {
    progress.show("measuring memory at " + to_string(problem.shape));
    footprints.push_back(benchmark.measure_footprint(problem));
  }
  progress.clear();
  if (prints_tables) print(machine_heading(benchmark.machine(), request.settings));

  std::vector<bench::Comparison> comparisons;
  for (const bench::Problem& problem : request.problems) {
    progress.show("planning and timing " + to_string(problem.shape));
    const bench::Footprint& footprint = footprints[comparisons.size()];
    const bench::Comparison& comparison = comparisons.emplace_back(benchmark.compare(problem, footprint));
    progress.clear();
    if (prints_tables) {
      print(problem_heading(comparison) + timing_table(comparison) + notes(comparison, job.ranks() > 1));
    }
  }
  if (job.is_first() && request.json) print(bench_json(benchmark.machine(), request.settings, comparisons));
  require_right_results(comparisons);
}

}  // namespace poolfft::cli
