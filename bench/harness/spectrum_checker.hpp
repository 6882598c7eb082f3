#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <vector>

#include "bench/harness/contender.hpp"

namespace poolfft::bench {

/// Makes random input, and checks its spectrum in one pass without a second transform.
///
/// For random weights w = a ⊗ b ⊗ c, the sum of w · (F x) equals the sum of (F w) · x, and F w comes from
/// three direct one-dimensional sums. Each weight has modulus 1, so the difference of the two sides estimates
/// the L2 error of the whole spectrum. On an axis longer than 4096 only a sample of the modes has weight.
/// Parseval's identity is checked too, and covers the rest, except in cosine and sine transforms, which lack
/// it. Several fields have a fourth vector of weights.
class SpectrumChecker {
 public:
  SpectrumChecker(const Job& job, ThreadPool& thread_pool, const Index3& shape, ElementType type);
  SpectrumChecker(const Job& job, ThreadPool& thread_pool, const Problem& problem);

  /// Fills `input` with new values, uniform within ±2^`exponent`.
  void fill(const Field& input, int exponent = 0);
  /// The relative error of `output` as `gain` times the spectrum of the last fill. NaN or infinite if the
  /// output is. Collective.
  [[nodiscard]] double error_of(const Field& output, long double gain = 1) const;
  /// The most that `error_of` gives for a right result of a plan with that tolerance.
  [[nodiscard]] double tolerance(double plan_tolerance = 0) const;

 private:
  using Weights = std::array<std::vector<std::complex<double>>, 3>;
  struct Sums {
    std::complex<long double> projection;
    long double energy = 0;
  };

  template <class T, class Prepare>
  Sums sum_rows(const Field& field, const Weights& weights, bool half_spectrum, const Prepare& prepare) const;

  const Job& job_;
  ThreadPool& thread_pool_;
  Problem problem_;
  std::vector<std::complex<double>> field_weights_;
  Weights input_weights_;
  Weights output_weights_;
  std::uint64_t fills_ = 0;
  int exponent_ = 0;
  Sums input_sums_;
};

}  // namespace poolfft::bench
