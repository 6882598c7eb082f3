// Whether the machine was busy while something was timed.
#pragma once

#include <optional>

#include "bench/harness/stopwatch.hpp"

namespace poolfft::experiment {

/// Linux's count of the time in which threads could have run, but had no core. Unlike the load, it ignores
/// programs that are in nobody's way, and it need not know which processes are the launcher's.
class CpuPressure {
 public:
  /// As a share of the time since it was made. Nothing where the kernel does not count it.
  [[nodiscard]] std::optional<double> share() const;

 private:
  static std::optional<double> seconds_waited();

  bench::Stopwatch stopwatch_;
  std::optional<double> before_ = seconds_waited();
};

}  // namespace poolfft::experiment
