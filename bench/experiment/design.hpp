// What an experiment file asks for.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "bench/experiment/results.hpp"

namespace poolfft::experiment {

struct Design {
  std::string title;
  std::string description{};
  /// Launches of each case.
  int repeats = 6;
  /// Calls in a launch: first those that are only checked, then those that are timed too.
  int warmup = 1;
  int calls = 5;
  /// Of one launch, in seconds.
  double time_limit = 60;
  /// The words before the program. Without any, one rank needs no launcher and several get mpirun.
  std::vector<std::string> launcher{};
  /// Those that differ only in their policy are neighbours.
  std::vector<Case> cases{};
};

/// What the program that runs the cases accepts.
struct Vocabulary {
  /// The runtime's settings, by the names of their flags.
  std::vector<std::string> runtime_settings;
  /// Throws an `Error` if a case has a bad value. It may get a case with only some of its settings.
  std::function<void(const Case&)> check;
};

/// A mistake in the file is an argument `Error` of the form "FILE:LINE: cause".
Design read_design(const std::string& path, const Vocabulary& vocabulary);

/// Splits at blanks.
std::vector<std::string> words_of(const std::string& command);
/// Throws an argument `Error` unless some word has "{ranks}" in it.
void check_launcher(const std::vector<std::string>& launcher);

int ranks_of(const Case& subject);
/// The flags of `poolfft trial` that say what to run.
std::vector<std::string> flags_of(const Case& subject);
/// The launcher, and then a trial by `poolfft` or the user's program, which gets its settings as variables.
/// `files` are further runtime settings.
std::vector<std::string> command_of(const Design& design, const Case& subject, const std::string& poolfft,
                                    const std::vector<Setting>& files = {});
/// The faults that should fire, each as the runtime names it.
std::vector<std::string> expected_faults(const Case& subject);
/// As "POOLFFT_WAVE_BUFFERS" for "wave-buffers".
std::string variable_of(const std::string& setting);

/// The settings that are not the runtime's. A user's program gets each where a word has its name in braces.
inline constexpr std::array<std::string_view, 4> problem_settings{"ranks", "shape", "type", "in-place"};

}  // namespace poolfft::experiment
