#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <filesystem>

#include <poolfft/error.hpp>
#include <poolfft/tuning.hpp>

#include "bench/experiment/launch.hpp"
#include "bench/experiment/process.hpp"
#include "bench/experiment/report/findings.hpp"
#include "bench/experiment/report/report.hpp"
#include "bench/experiment/report/summary.hpp"
#include "bench/experiment/sweep.hpp"
#include "bench/experiment/text_file.hpp"
#include "cli/arguments.hpp"
#include "cli/commands/commands.hpp"
#include "cli/progress.hpp"
#include "cli/runtime_flags.hpp"

namespace poolfft::cli {
namespace {

namespace fs = std::filesystem;
using experiment::Design;

using TrialParser = decltype(make_trial_parser());

/// Asks the code that would run the case, so that the two cannot disagree.
void check_case(const TrialParser& parse, const experiment::Case& subject) {
  std::vector<std::string> arguments = experiment::flags_of(subject);
  if (subject.find("shape") == nullptr) arguments.emplace_back("--shape=1x1x1");
  try {
    const experiment::Trial trial = parse(arguments);
    // Unlike `describe`, this makes no codelets, which would take most of the time.
    estimate(trial.type, trial.shape, {}, {},
             {.in_place = trial.in_place, .ranks = experiment::ranks_of(subject), .runtime = trial.runtime});
  } catch (const Error& error) {
    // The ranks may run on another kind of machine than this one.
    if (error.kind() == ErrorKind::unavailable || error.kind() == ErrorKind::memory) return;
    const std::string cause = error.what();
    throw Error{error.kind(), cause.starts_with("--") ? cause.substr(2) : cause};
  }
}

/// The file alone says what its cases do, so neither they nor their checks may see the user's variables.
void unset_runtime_variables() {
  for (const RuntimeFlag& flag : runtime_flags) unsetenv(experiment::variable_of(flag.name).c_str());
}

Design design_for(const ExperimentRequest& request) {
  experiment::Vocabulary vocabulary{{}, std::bind_front(check_case, make_trial_parser())};
  for (const RuntimeFlag& flag : runtime_flags) vocabulary.runtime_settings.emplace_back(flag.name);
  Design design = experiment::read_design(request.file, vocabulary);
  if (!request.launcher.empty()) design.launcher = request.launcher;
  if (request.repeats > 0) design.repeats = request.repeats;
  return design;
}

void make_folder(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  errno = error.value();
  if (error) experiment::throw_system_error(ErrorKind::argument, path);
}

/// Gives the number of launches that an interruption left undone.
std::size_t launch_all(const Design& design, experiment::Journal& journal, const experiment::Site& site,
                       Progress& progress) {
  const experiment::Interruptions interruptions;
  const std::vector<experiment::Turn> turns = turns_left(design, journal);
  const bench::Stopwatch stopwatch;
  for (std::size_t done = 0; done < turns.size(); ++done) {
    const auto [index, round] = turns[done];
    std::string status = fmt::format("launch {} of {} (round {} of {}, case {})", done + 1, turns.size(),
                                     round, design.repeats, index + 1);
    if (done > 0) {
      status += fmt::format(", about {:.0f} s left", stopwatch.seconds() * (turns.size() - done) / done);
    }
    progress.show(status);
    std::optional<experiment::Entry> entry = launch(design, design.cases[index], round, site);
    if (!entry) return turns.size() - done;
    if (!is_expected(entry->sample.outcome)) {
      progress.clear();
      print_diagnostic(
          fmt::format("'{}': {}: {}", entry->key, name_of(entry->sample.outcome), entry->sample.message));
    }
    journal.add(std::move(*entry));
  }
  return 0;
}

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, ' ');
  return text;
}

/// Gives the number of launches that ended otherwise than they should.
int print_summary(const experiment::Results& results) {
  const experiment::Names varying = varying_names(results);
  const experiment::Names names = varying.empty() ? setting_names(results) : varying;
  const std::vector<experiment::Summary> summaries = summarize(results);
  Rows rows{{"case", "time", "speed-up", "outcome"}};
  int surprises = 0;
  for (const experiment::Summary& summary : summaries) {
    rows.push_back({printable(caption_of(summary.subject(), names)),
                    summary.seconds ? format_seconds(summary.seconds->value) : "",
                    summary.speedup ? fmt::format("{:.2f}", summary.speedup->value) : "",
                    outcome_text(summary)});
    surprises += summary.surprises;
  }
  print(format_table("<>><", rows));
  if (const auto answer = answer_of(summaries, varying))
    print(fmt::format("\n{} {} {}\n", experiment::question, answer->verdict, printable(answer->evidence)));
  for (const std::string& warning : warnings_of(summaries)) print("\nWarning: " + printable(warning) + "\n");
  return surprises;
}

}  // namespace

void run(const Job& job, const ExperimentRequest& request) {
  if (job.ranks() > 1) {
    throw Error{ErrorKind::argument, "'experiment' starts its own ranks: run it without a launcher"};
  }
  unset_runtime_variables();
  const Design design = design_for(request);
  if (request.dry_run) {
    for (const experiment::Case& subject : design.cases) print(key_of(design, subject) + "\n");
    return;
  }
  const std::string folder =
      request.folder.empty() ? fs::path{request.file}.stem().string() + "-results" : request.folder;
  const experiment::Site site{fs::read_symlink("/proc/self/exe"), folder + "/launches"};
  make_folder(site.folder);
  experiment::Journal journal{folder + "/journal.jsonl", request.fresh};
  Progress progress{request.progress};
  const std::size_t left = launch_all(design, journal, site, progress);
  progress.clear();

  const experiment::Results results = results_of(design, journal);
  write_reports(results, folder);
  if (left > 0) {
    throw Error{ErrorKind::failure, fmt::format("interrupted with {} to go; run it again{} to go on", left,
                                                request.fresh ? " without --fresh" : "")};
  }
  const int surprises = print_summary(results);
  print(fmt::format("\nThe report is {}/report.html\n", folder));
  if (surprises > 0) {
    throw Error{ErrorKind::failure, fmt::format("{} of the launches gave a wrong result or none", surprises)};
  }
}

}  // namespace poolfft::cli
