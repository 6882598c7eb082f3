// What the ranks of one launch do.
#pragma once

#include <vector>

#include <poolfft/description.hpp>
#include <poolfft/options.hpp>

#include "bench/experiment/results.hpp"
#include "bench/harness/job.hpp"

namespace poolfft::experiment {

struct Trial {
  Index3 shape{};
  ElementType type = ElementType::complex128;
  bool in_place = true;
  int warmup = 1;
  int calls = 5;
  RuntimeOptions runtime{};
};

struct TrialEnd {
  Sample sample;
  /// Ranks that no collective call on the job may wait for any more.
  std::vector<int> lost{};
};

/// Times and checks forward calls, and gives the timed one in the middle. A call that loses a rank, fails or
/// is wrong is the last, and is the one given. Collective.
TrialEnd run_trial(const bench::Job& job, const Trial& trial);

}  // namespace poolfft::experiment
