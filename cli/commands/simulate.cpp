#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include <poolfft/error.hpp>
#include <poolfft/runtime.hpp>

#include "bench/experiment/balance.hpp"
#include "bench/experiment/report/report.hpp"
#include "cli/commands/commands.hpp"

namespace poolfft::cli {
namespace {

using simulator::Finding;
using simulator::Study;

/// It lies with the library's other modules, in a build folder or in an installation.
decltype(&poolfft_simulate) load_simulator() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&version), &library);
  const std::filesystem::path folder = std::filesystem::path{library.dli_fname}.parent_path();
  for (const char* place : {"poolfft", "../modules"}) {
    const std::filesystem::path path = folder / place / ("libpoolfft-simulator-" + version() + ".so");
    if (!std::filesystem::exists(path)) continue;
    void* const module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* const entry = module != nullptr ? dlsym(module, "poolfft_simulate") : nullptr;
    if (entry == nullptr)
      throw Error{ErrorKind::unavailable, std::string{"the simulator does not load: "} + dlerror()};
    return reinterpret_cast<decltype(&poolfft_simulate)>(entry);
  }
  throw Error{ErrorKind::unavailable,
              "poolfft was built without SimGrid: install libsimgrid-dev (3.32 or 3.33), and build it again"};
}

std::string subject_of(const Study& study, const Finding& finding) {
  const std::vector<WorkerStatistics>& workers = finding.statistics.ranks[0].workers;
  const auto cores = std::ranges::count(workers, "cpu", &WorkerStatistics::device);
  return fmt::format("{} on {} of {} ({}), {}, {} and {} a rank, {}", to_string(study.shape),
                     format_count(finding.nodes, "node"), study.machine.name, name_of(study.machine.network),
                     format_count(study.ranks, "rank"), format_count(cores, "core"),
                     format_count(std::ssize(workers) - cores, "GPU"), finding.decomposition) +
         (study.arrays_on_gpus ? ", arrays on the GPUs" : "");
}

void print_row(const std::array<std::string, 9>& cells) {
  print(fmt::format("{:<8} {:>10} {:>15} {:>11} {:>11} {:>10} {:>8} {:>11} {:>8}\n", cells[0], cells[1],
                    cells[2], cells[3], cells[4], cells[5], cells[6], cells[7], cells[8]));
}

void print_finding(const Finding& finding) {
  const Statistics& statistics = finding.statistics;
  Index control_bytes = 0;
  for (const RankStatistics& rank : statistics.ranks) control_bytes += rank.control_bytes_sent;
  const auto percent = [](Index part, Index whole) {
    return fmt::format("{:.2f}%",
                       whole > 0 ? 100 * static_cast<double>(part) / static_cast<double>(whole) : 0);
  };
  const auto milliseconds = [](double seconds) { return fmt::format("{:.3f} ms", seconds * 1e3); };
  print_row({statistics.policy, std::to_string(finding.slow_nodes), milliseconds(finding.seconds),
             milliseconds(finding.work_seconds), milliseconds(finding.link_seconds),
             fmt::format("{:.2f}", finding.seconds / std::max(finding.work_seconds, finding.link_seconds)),
             percent(statistics.tasks_moved(), statistics.tasks()),
             format_bytes(static_cast<double>(statistics.bytes_sent())),
             percent(control_bytes, control_bytes + statistics.bytes_sent())});
}

experiment::CaseResults case_of(const Finding& finding) {
  // The label goes wherever a figure does, into each row of a table too.
  const experiment::Case subject{
      {{"figures", "simulated"},
       {"slow nodes", std::to_string(finding.slow_nodes)},
       {"policy", finding.statistics.policy, finding.statistics.policy + " (simulated)"}}};
  const experiment::Sample sample{.outcome = experiment::Outcome::right,
                                  .message = "simulated: no value was computed",
                                  .seconds = finding.seconds,
                                  .balance = experiment::balance_of(finding.statistics)};
  return {subject, {{0, sample}}, sample, finding.timeline};
}

}  // namespace

void run(const Job& job, const SimulateRequest& request) {
  if (job.ranks() > 1)
    throw Error{ErrorKind::argument,
                "simulate is one process: start it without a launcher, and give --ranks"};
  const auto simulate = load_simulator();
  if (std::error_code error;
      request.report && (std::filesystem::create_directories(*request.report, error), error))
    throw Error{ErrorKind::argument, "--report: " + *request.report + ": " + error.message()};

  experiment::Results results{.method =
                                  "All figures are simulated, on SimGrid. Timelines show the first ranks."};
  simulate(request.study, [&](const Finding& finding) {
    if (results.cases.empty()) {
      results.title = "Simulated: " + subject_of(request.study, finding);
      print(results.title + "\n");
      print_row({"policy", "slow nodes", "simulated time", "work bound", "link bound", "over bound", "moved",
                 "sent", "control"});
    }
    print_finding(finding);
    results.cases.push_back(case_of(finding));
  });
  if (request.report) experiment::write_reports(results, *request.report);
}

}  // namespace poolfft::cli
