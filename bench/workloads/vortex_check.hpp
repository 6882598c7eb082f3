#pragma once

#include <vector>

#include "bench/harness/contender.hpp"
#include "bench/workloads/navier_stokes.hpp"

namespace poolfft::bench {

/// Starts the Taylor-Green vortex, and compares each mode after one step with a solution that uses no
/// transform: the advective form of the equations, summed over pairs of modes.
class VortexCheck final : public Check {
 public:
  /// `rows` are this rank's modes.
  VortexCheck(const Job& job, const Index3& shape, std::vector<navier_stokes::ModeRow> rows);

  void prepare(ThreadPool& thread_pool) override;
  /// `calls` must be 1.
  [[nodiscard]] double error_after(ThreadPool& thread_pool, int calls) override;

 private:
  const Job& job_;
  std::vector<navier_stokes::ModeRow> rows_;
  /// Of the lowest modes. The others stay far below rounding errors.
  std::vector<navier_stokes::Vector<navier_stokes::Complex>> initial_, expected_;
};

}  // namespace poolfft::bench
