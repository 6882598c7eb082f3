// The convolution that is timed: a cyclic shift. It multiplies each mode by a complex factor, as any other
// does, and every point of its result is known.
#pragma once

#include <array>
#include <complex>
#include <vector>

#include "bench/harness/contender.hpp"

namespace poolfft::bench {

class ShiftFactors {
 public:
  /// They include the division by the number of points.
  explicit ShiftFactors(const Index3& shape);

  /// Multiplies `count` neighbouring modes of a row, from the index `first`.
  void multiply(std::complex<double>* modes, const Index3& first, Index count) const;

 private:
  std::array<std::vector<std::complex<double>>, 3> factors_;
};

class ShiftCheck final : public Check {
 public:
  /// Both fields hold doubles in contiguous rows, and may be the same.
  ShiftCheck(const Job& job, const Problem& problem, const Field& input, const Field& output)
      : job_(job), shape_(problem.shape), in_place_(problem.in_place), input_(input), output_(output) {}

  void prepare(ThreadPool& thread_pool) override;
  [[nodiscard]] double error_after(ThreadPool& thread_pool, int calls) override;

 private:
  /// Of the input.
  [[nodiscard]] double value_at(Index z, Index y, Index x) const;

  const Job& job_;
  Index3 shape_;
  bool in_place_;
  Field input_;
  Field output_;
  std::uint64_t seed_ = 0;
};

}  // namespace poolfft::bench
