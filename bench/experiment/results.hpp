// What an experiment found: plain data, whether launches or a simulation gave it. Times are in seconds.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <poolfft/box.hpp>

namespace poolfft::experiment {

struct Setting {
  std::string name;
  std::string value;
  /// The user's words for the value, if any. They may be any text.
  std::string label{};

  [[nodiscard]] const std::string& shown() const { return label.empty() ? value : label; }
};

/// Some workers take `factor` times as long as the rest.
struct Slowdown {
  double factor = 1;
  std::optional<int> rank{};
  std::optional<int> worker{};

  [[nodiscard]] double factor_of(int some_rank, int some_worker) const {
    return rank.value_or(some_rank) == some_rank && worker.value_or(some_worker) == some_worker ? factor : 1;
  }
};

/// One point of a sweep. Reports know the settings "policy" and "slowdown" by name.
struct Case {
  std::vector<Setting> settings;
  std::optional<Slowdown> slowdown{};
  /// The words of a user's program, which runs in place of a trial.
  std::vector<std::string> program{};

  [[nodiscard]] const Setting* find(std::string_view name) const {
    const auto setting = std::ranges::find(settings, name, &Setting::name);
    return setting == settings.end() ? nullptr : &*setting;
  }
  [[nodiscard]] std::string value_of(std::string_view name, const std::string& otherwise = {}) const {
    const Setting* const setting = find(name);
    return setting != nullptr ? setting->value : otherwise;
  }
};

enum class Outcome {
  right,
  recovered,  ///< Right, although a rank was lost.
  finished,   ///< A user's program ended well. Only it knows whether its results are right.
  stopped,    ///< An injected fault ended it with an error, as some must.
  wrong,
  failed,  ///< An error or a crash that no injected fault explains.
  timed_out,
  refused,  ///< The library did not accept its settings.
};

inline constexpr std::array<std::string_view, 8> outcome_names{"right", "recovered", "finished",  "stopped",
                                                               "wrong", "failed",    "timed out", "refused"};

constexpr std::string_view name_of(Outcome outcome) {
  return outcome_names[static_cast<std::size_t>(outcome)];
}
constexpr bool has_result(Outcome outcome) { return outcome <= Outcome::finished; }
constexpr bool is_expected(Outcome outcome) { return outcome <= Outcome::stopped; }

/// How the work of one call went.
struct Balance {
  /// Between the first and the last worker to finish.
  double end_gap = 0;
  /// The stage that ends the call, as "X", and what one of its tasks costs the slowest worker.
  std::string last_stage{};
  double last_task = 0;
  Index tasks = 0;
  Index tasks_moved = 0;
  Index tasks_retried = 0;
  Index bytes_sent = 0;
  /// Of each rank.
  std::vector<int> workers{};
  /// From when all ranks had joined.
  double seconds = 0;
  /// Of each worker, rank after rank. Older journals lack it.
  std::vector<double> idle{};
};

/// One repeat of a case.
struct Sample {
  Outcome outcome = Outcome::failed;
  std::string message{};
  /// Of one call, up to its result or its error. For a user's program, of all calls after the warm-up.
  std::optional<double> seconds{};
  /// That call's number, from 1.
  int call = 0;
  /// The estimated relative L2 error of the worst call.
  std::optional<double> error{};
  std::optional<Balance> balance{};
  /// Injected faults that fired in no call.
  std::vector<std::string> unfired_faults{};
  /// The share of the launch in which threads on the launching machine waited for a core.
  std::optional<double> cpu_pressure{};
};

struct Span {
  double start = 0;
  double end = 0;
  std::string stage{};
};

struct Lane {
  int rank = 0;
  int worker = 0;
  /// In any unit that all lanes share.
  double work = 0;
  std::vector<Span> spans{};
};

/// Something that befell a rank.
struct Mark {
  int rank = 0;
  double time = 0;
  std::string name{};
};

/// One call. Lanes are in the order of ranks and workers.
struct Timeline {
  double seconds = 0;
  std::vector<Lane> lanes{};
  std::vector<Mark> faults{};
};

struct CaseResults {
  Case subject;
  /// By round. Samples of one round were taken close together, so ratios pair them.
  std::map<int, Sample> samples{};
  /// The run that gave the timeline. It counts for no figure.
  std::optional<Sample> traced{};
  Timeline timeline{};
};

struct Results {
  std::string title;
  std::string description{};
  /// How and where the figures were obtained.
  std::string method{};
  std::vector<CaseResults> cases{};
};

}  // namespace poolfft::experiment
