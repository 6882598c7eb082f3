#include "bench/experiment/launch.hpp"

#include <fmt/core.h>

#include <climits>
#include <filesystem>
#include <fstream>
#include <set>

#include "bench/experiment/cpu_pressure.hpp"
#include "bench/experiment/process.hpp"
#include "bench/experiment/statistics_file.hpp"
#include "bench/experiment/text_file.hpp"
#include "bench/experiment/trace_file.hpp"

namespace poolfft::experiment {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view fault_notice = "poolfft: injected ";

/// The first line with words in it: mpirun frames its messages with dashes.
std::string gist_of(const std::string& log_path) {
  std::ifstream log{log_path};
  for (std::string line; std::getline(log, line);) {
    if (line.starts_with(fault_notice)) continue;
    if (line.find_first_not_of("-= \t\r") != std::string::npos) return line.substr(0, 200);
  }
  return "no output";
}

/// Each rank tells when a fault first fires. Unlike statistics, that names the fault and outlives the rank.
std::set<std::string> faults_fired_in(const std::string& log_path) {
  std::set<std::string> fired;
  std::ifstream log{log_path};
  for (std::string line; std::getline(log, line);) {
    // A launcher may label the lines, and two ranks may share one.
    for (std::size_t at = 0; (at = line.find(fault_notice, at)) != std::string::npos;) {
      at += fault_notice.size();
      fired.insert(line.substr(at, line.find(' ', at) - at));
    }
  }
  return fired;
}

/// A trial makes its file at once, and replaces it with the sample at the end.
bool holds_sample(const std::string& path) {
  std::error_code missing;
  return fs::file_size(path, missing) > 0 && !missing;
}

std::optional<Sample> sample_in(const std::string& path, const Design& design, const Case& subject,
                                const Ending& ending) {
  if (!fs::exists(path)) return std::nullopt;
  if (subject.program.empty()) return sample_from(read_text_file(path));
  if (ending.cause != Ending::Cause::itself || !ending.is_success) return std::nullopt;
  return sample_in_statistics(read_text_file(path), design.warmup);
}

Sample sample_without_result(const Case& subject, const Ending& ending, const Command& command,
                             const std::set<std::string>& fired) {
  if (ending.cause == Ending::Cause::time_limit) {
    return {Outcome::timed_out, fmt::format("no result within {} s", command.time_limit)};
  }
  const std::string resilient = subject.value_of("resilient", "false");
  const bool must_end =
      std::ranges::any_of(fired, [](const std::string& fault) { return fault.starts_with("kill"); }) &&
      (resilient == "false" || resilient == "0" || ranks_of(subject) == 1);
  if (must_end) return {Outcome::stopped, "the job ended with the killed rank (" + ending.status + ")"};
  return {Outcome::failed, fmt::format("no result ({}): {}", ending.status, gist_of(command.log_path))};
}

}  // namespace

std::string key_of(const Design& design, const Case& subject) {
  const std::string line = shell_line(command_of(design, subject, "poolfft"));
  return subject.program.empty() ? line : fmt::format("{} # warmup = {}", line, design.warmup);
}

std::optional<Entry> launch(const Design& design, const Case& subject, int round, const Site& site) {
  Entry entry{key_of(design, subject), round, design.time_limit};
  const bool is_trial = subject.program.empty();
  const std::string stem =
      fmt::format("{}/{:016x}-{}", site.folder, std::hash<std::string>{}(entry.key), round);
  const std::string result_path = stem + (is_trial ? ".sample.json" : ".statistics.json");
  const std::string trace_path = stem + ".trace.json";
  fs::remove(result_path);
  fs::remove(trace_path);

  // Ranks may start in another folder.
  std::vector<Setting> files{{is_trial ? "sample" : "stats", fs::absolute(result_path)}};
  if (round == traced_round) files.push_back({"trace", fs::absolute(trace_path)});
  const Command command{command_of(design, subject, site.program, files), stem + ".log", design.time_limit,
                        [&] { return is_trial && holds_sample(result_path); }};
  const CpuPressure pressure;
  const Ending ending = run_process(command);
  if (ending.cause == Ending::Cause::interruption) return std::nullopt;
  const std::optional<double> pressure_share = pressure.share();

  if (!fs::exists(result_path) && ending.cause == Ending::Cause::itself) {
    throw Error{ErrorKind::failure, fmt::format("'{}' did not start{} ({}): {}; see {}", entry.key,
                                                is_trial ? "" : " a poolfft runtime", ending.status,
                                                gist_of(command.log_path), command.log_path)};
  }
  const std::optional<Sample> sample = sample_in(result_path, design, subject, ending);
  const std::set<std::string> fired = faults_fired_in(command.log_path);
  const bool keeps_output = !is_trial && round == traced_round;
  if (!keeps_output) fs::remove(result_path);
  entry.sample = sample ? *sample : sample_without_result(subject, ending, command, fired);
  entry.sample.cpu_pressure = pressure_share;
  for (const std::string& fault : expected_faults(subject)) {
    if (is_expected(entry.sample.outcome) && !fired.contains(fault))
      entry.sample.unfired_faults.push_back(fault);
  }
  if (entry.sample.outcome == Outcome::refused) {
    throw Error{ErrorKind::setting, fmt::format("'{}' was refused: {}", entry.key, entry.sample.message)};
  }
  if (!is_expected(entry.sample.outcome)) {
    entry.sample.message += "; see " + command.log_path;
  } else if (!keeps_output) {
    fs::remove(command.log_path);
  }
  if (round == traced_round && fs::exists(trace_path)) {
    // A recovery makes further calls of its own.
    const int last_call = entry.sample.outcome == Outcome::recovered ? INT_MAX : entry.sample.call;
    entry.timeline = timeline_in(read_text_file(trace_path), entry.sample.call, last_call);
  }
  return entry;
}

}  // namespace poolfft::experiment
