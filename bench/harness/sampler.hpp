#pragma once

#include "bench/harness/contender.hpp"
#include "bench/harness/spectrum_checker.hpp"

namespace poolfft::bench {

struct Sample {
  /// For one call, on the slowest rank.
  double seconds = 0;
  /// The relative error of the result, for one call. 0 for a contender that is no transform.
  double error = 0;
};

/// Times contenders on fresh data, and checks what they computed.
class Sampler {
 public:
  Sampler(const Job& job, ThreadPool& thread_pool, const Problem& problem);

  /// How many calls of `seconds` each make a sample long enough to time, yet cannot overflow in place.
  [[nodiscard]] int calls_for(double seconds) const;
  /// Runs `calls` calls back to back: 1, or a number from `calls_for`. Collective.
  Sample take(Contender& contender, int calls = 1);
  [[nodiscard]] double tolerance(double plan_tolerance = 0) const {
    return checker_.tolerance(plan_tolerance);
  }

 private:
  double time(Contender& contender, int calls);

  const Job& job_;
  ThreadPool& thread_pool_;
  Problem problem_;
  SpectrumChecker checker_;
};

}  // namespace poolfft::bench
