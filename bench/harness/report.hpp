// What a benchmark found. Times and sizes are those of the worst rank.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <poolfft/runtime.hpp>

#include "bench/harness/median.hpp"
#include "bench/harness/settings.hpp"

namespace poolfft::bench {

/// Medians over the samples, for one call on all ranks.
struct CallCounts {
  double tasks = 0;
  double tasks_moved = 0;
  double bytes_sent = 0;
  double finish_gap_seconds = 0;
};

struct Timing {
  std::string name;
  std::string configuration;
  double planning_seconds = 0;
  /// For one call, in each round.
  std::vector<double> samples{};
  Median seconds{};
  /// Its time over poolfft's in the same round, so above 1 where poolfft is faster.
  Median ratio{};
  /// The largest relative error of any sample. Missing for what is no transform.
  std::optional<double> error{};
  bool correct = true;
  std::optional<CallCounts> traffic{};
};

/// Of the process while only poolfft has run in it.
struct Footprint {
  Index array_bytes = 0;
  Index workspace_bytes = 0;
  /// The peak resident set, less the arrays. On ranks it includes the neighbours' shared arrays.
  std::optional<Index> peak_resident_extra_bytes{};
  /// The proportional set after the calls, less the arrays.
  std::optional<Index> proportional_extra_bytes{};
  /// CPU time for each second after a call has returned.
  double idle_cores = 0;
  double planning_seconds = 0;
};

struct Comparison {
  Problem problem;
  Footprint footprint{};
  int calls_per_sample = 1;
  /// The largest error that counts as right, and what poolfft's plans were allowed.
  double tolerance = 0;
  double plan_tolerance = 0;
  /// poolfft first.
  std::vector<Timing> timings{};
  /// Peers that cannot plan this problem.
  std::vector<std::string> declined{};
};

struct Machine {
  int ranks = 1;
  /// Of the first rank.
  RuntimeInfo runtime{};
};

}  // namespace poolfft::bench
