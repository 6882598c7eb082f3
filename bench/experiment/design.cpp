#include "bench/experiment/design.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <sstream>

#include <poolfft/error.hpp>

namespace poolfft::experiment {
namespace {

std::string faults_of(const Case& subject) {
  std::string faults = subject.value_of("inject");
  if (!subject.slowdown) return faults;
  const auto& [factor, rank, worker] = *subject.slowdown;
  faults += fmt::format("{}slow:factor={}", faults.empty() ? "" : ";", factor);
  if (rank) faults += fmt::format(",rank={}", *rank);
  if (worker) faults += fmt::format(",worker={}", *worker);
  return faults;
}

/// Those that a trial takes as flags.
std::vector<Setting> flag_settings(const Case& subject) {
  std::vector<Setting> settings;
  for (const auto& [name, value, label] : subject.settings) {
    if (name == "label" || name == "program" || name == "ranks" || name == "inject" || name == "slowdown")
      continue;
    const bool is_switch = value == "true" || value == "false";
    settings.push_back({name, !is_switch ? value : (value == "true" ? "1" : "0")});
  }
  if (const std::string faults = faults_of(subject); !faults.empty()) settings.push_back({"inject", faults});
  return settings;
}

std::string flag_of(const Setting& setting) { return fmt::format("--{}={}", setting.name, setting.value); }

void fill_in(std::vector<std::string>& words, std::string_view name, const std::string& value) {
  const std::string placeholder = fmt::format("{{{}}}", name);
  for (std::string& word : words) {
    for (std::size_t at = 0; (at = word.find(placeholder, at)) != std::string::npos; at += value.size())
      word.replace(at, placeholder.size(), value);
  }
}

}  // namespace

std::vector<std::string> words_of(const std::string& command) {
  std::istringstream stream{command};
  return {std::istream_iterator<std::string>{stream}, {}};
}

void check_launcher(const std::vector<std::string>& launcher) {
  for (const std::string& word : launcher) {
    if (word.find("{ranks}") != std::string::npos) return;
  }
  throw Error{ErrorKind::argument, "the launcher needs {ranks} in it, as in \"srun -n {ranks}\""};
}

int ranks_of(const Case& subject) { return std::stoi(subject.value_of("ranks", "1")); }

std::vector<std::string> flags_of(const Case& subject) {
  std::vector<std::string> flags;
  std::ranges::transform(flag_settings(subject), std::back_inserter(flags), flag_of);
  return flags;
}

std::vector<std::string> command_of(const Design& design, const Case& subject, const std::string& poolfft,
                                    const std::vector<Setting>& files) {
  const std::string ranks = std::to_string(ranks_of(subject));
  std::vector<std::string> words = design.launcher;
  if (words.empty() && ranks != "1") words = {"mpirun", "-n", "{ranks}"};
  fill_in(words, "ranks", ranks);
  std::vector<Setting> settings = flag_settings(subject);
  settings.insert(settings.end(), files.begin(), files.end());
  if (subject.program.empty()) {
    words.insert(words.end(), {poolfft, "trial", fmt::format("--warmup={}", design.warmup),
                               fmt::format("--calls={}", design.calls)});
    std::ranges::transform(settings, std::back_inserter(words), flag_of);
    return words;
  }
  // Not every launcher passes its own variables on to other nodes.
  words.emplace_back("env");
  for (const Setting& setting : settings) {
    if (std::ranges::count(problem_settings, setting.name) == 0)
      words.push_back(variable_of(setting.name) + "=" + setting.value);
  }
  std::vector<std::string> program = subject.program;
  for (const std::string_view name : problem_settings)
    fill_in(program, name, name == "ranks" ? ranks : subject.value_of(name));
  words.insert(words.end(), program.begin(), program.end());
  return words;
}

std::vector<std::string> expected_faults(const Case& subject) {
  const bool is_slowed = subject.slowdown && subject.slowdown->factor != 1;
  std::string text = is_slowed ? faults_of(subject) : subject.value_of("inject");
  std::erase_if(text, [](unsigned char letter) { return letter <= ' '; });
  std::ranges::replace(text, ';', ' ');
  return words_of(text);
}

std::string variable_of(const std::string& setting) {
  std::string name = "POOLFFT_" + setting;
  for (char& letter : name) letter = letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return name;
}

}  // namespace poolfft::experiment
