// A check for grids too large for the direct DFT.
#pragma once

#include "trial.hpp"

namespace poolfft {

/// The product of three random lines, whose spectrum is the product of their spectra.
class SeparableField {
 public:
  explicit SeparableField(const Index3& shape) : shape_(shape) {
    for (int axis = 0; axis < 3; ++axis) {
      lines_[axis] = oracle::exact(oracle::random_values<Complex>(shape[axis], axis));
      spectra_[axis] = oracle::transform_axis(lines_[axis], {1, 1, shape[axis]}, 2, oracle::Sign::forward);
    }
  }

  /// Runs `plan.forward` on this field. The same verdict on all ranks.
  [[nodiscard]] testing::AssertionResult is_transformed(const TestJob& job, const Plan<Complex>& plan,
                                                        Complex* input, Complex* output) const {
    for (const Point& point : plan.input_points())
      input[point.offset] = Complex(product(lines_, point.index));
    plan.forward(input, output);
    std::array<long double, 2> squares{};
    auto& [difference, magnitude] = squares;
    for (const Point& point : plan.output_points()) {
      const oracle::Exact expected = product(spectra_, point.index);
      difference += std::norm(oracle::Exact(output[point.offset]) - expected);
      magnitude += std::norm(expected);
    }
    if (job.communicator != MPI_COMM_NULL) {
      MPI_Allreduce(MPI_IN_PLACE, squares.data(), 2, MPI_LONG_DOUBLE, MPI_SUM, job.communicator);
    }
    const long double error = std::sqrt(difference / magnitude);
    if (error <= oracle::error_bound<Complex>(shape_.product())) return testing::AssertionSuccess();
    return testing::AssertionFailure() << shape_ << ": error " << error;
  }

  /// The same in place, in an array of the given kind.
  [[nodiscard]] testing::AssertionResult is_transformed(const TestJob& job, const Plan<Complex>& plan,
                                                        Arrays arrays) const {
    if (arrays == Arrays::library) {
      const auto buffer = plan.make_buffer();
      return is_transformed(job, plan, buffer.data(), buffer.data());
    }
    std::vector<Complex> buffer(plan.buffer_size());
    return is_transformed(job, plan, buffer.data(), buffer.data());
  }

 private:
  using Factors = std::array<oracle::Grid, 3>;

  static oracle::Exact product(const Factors& factors, const Index3& index) {
    return factors[0][index[0]] * factors[1][index[1]] * factors[2][index[2]];
  }

  Index3 shape_;
  Factors lines_;
  Factors spectra_;
};

}  // namespace poolfft
