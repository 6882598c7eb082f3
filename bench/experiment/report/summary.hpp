// The figures that all reports show, and which cases they put together.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bench/experiment/results.hpp"
#include "bench/harness/median.hpp"

namespace poolfft::experiment {

using bench::Median;

/// A launch was disturbed if threads waited for a core for more than this share of it.
inline constexpr double busy_cpu_pressure = 0.2;

/// One worker's time without a task or a copy, over a whole call.
struct IdleTime {
  int rank = 0;
  int worker = 0;
  double seconds = 0;
  double share = 0;
};

/// One case. It points into the `Results` that it was made from.
struct Summary {
  const CaseResults* results = nullptr;
  /// As "5 right, 1 wrong".
  std::string outcomes{};
  /// The first message of the worst outcome.
  std::string message{};
  /// Runs that ended otherwise than they should, the traced one included.
  int surprises = 0;
  /// Of the samples with a right result.
  std::optional<Median> seconds{};
  /// Of the samples that a fault stopped.
  std::optional<Median> seconds_to_error{};
  /// The time of the static policy, or else of the first, over this one's.
  std::optional<Median> speedup{};
  /// With a slowdown: the best time without it, scaled by the speed that the workers have lost together.
  std::optional<double> ideal_seconds{};
  std::optional<Median> end_gap{};
  std::optional<Median> last_task{};
  std::string last_stage{};
  /// The end gap over the last task, sample by sample.
  std::optional<Median> end_gap_tasks{};
  /// Medians, in the order of ranks and workers.
  std::vector<IdleTime> idle{};
  /// For each fault, the samples in which it never fired.
  std::map<std::string, int> unfired_faults{};
  /// Samples that were taken on a busy machine.
  int busy_samples = 0;

  /// The share of the worker who is idle for longest.
  [[nodiscard]] std::optional<double> most_idle() const;
  [[nodiscard]] const Case& subject() const { return results->subject; }
  [[nodiscard]] std::string policy() const;
};

using Group = std::vector<const Summary*>;
using Names = std::vector<std::string>;

std::vector<Summary> summarize(const Results& results);

/// The outcomes, and whether a fault never fired.
std::string outcome_text(const Summary& summary);

/// Cases that differ only in the settings `apart_from`. The static policy leads its group.
std::vector<Group> groups_of(const std::vector<Summary>& summaries, const Names& apart_from);

/// All settings that some case has, and those among them that tell cases apart.
Names setting_names(const Results& results);
Names varying_names(const Results& results);
/// A setting as a reader should see it; empty if the case leaves it open.
std::string shown(const Case& subject, const std::string& name);
/// As "ranks 2, slow link", from the settings in `names` but not in `apart_from`.
std::string caption_of(const Case& subject, const Names& names, const Names& apart_from = {});

}  // namespace poolfft::experiment
