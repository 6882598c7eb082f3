#include "bench/workloads/shift.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "bench/harness/random_values.hpp"
#include "bench/harness/widest_vectors.hpp"

namespace poolfft::bench {
namespace {

constexpr Index3 shift{1, 2, 3};

/// On pairs of doubles, because the operator of std::complex looks for NaN and so is not vectorised.
POOLFFT_WIDEST_VECTORS void multiply_row(double* __restrict modes, const double* __restrict factors,
                                         double common_real, double common_imaginary, Index count) {
  for (Index i = 0; i < 2 * count; i += 2) {
    const double real = modes[i] * factors[i] - modes[i + 1] * factors[i + 1];
    const double imaginary = modes[i] * factors[i + 1] + modes[i + 1] * factors[i];
    modes[i] = real * common_real - imaginary * common_imaginary;
    modes[i + 1] = real * common_imaginary + imaginary * common_real;
  }
}

/// Calls `visit(member, row, z, y)`.
template <class Visit>
void for_each_row(ThreadPool& thread_pool, const Field& field, const Visit& visit) {
  const Box& box = field.box;
  if (box.empty()) return;
  const ThreadPool::Engagement engagement{thread_pool};
  thread_pool.share_out(box.shape[0] * box.shape[1], [&](int member, Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const Index plane = row / box.shape[1];
      const Index line = row % box.shape[1];
      visit(member, static_cast<double*>(field.data) + plane * field.strides[0] + line * field.strides[1],
            box.start[0] + plane, box.start[1] + line);
    }
  });
}

}  // namespace

ShiftFactors::ShiftFactors(const Index3& shape) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Index length = shape[axis];
    for (Index mode = 0; mode < length; ++mode) {
      factors_[axis].emplace_back(std::polar(
          1.0L / length, -2 * std::numbers::pi_v<long double> * (mode * shift[axis] % length) / length));
    }
  }
}

void ShiftFactors::multiply(std::complex<double>* modes, const Index3& first, Index count) const {
  const std::complex<double> common = factors_[0][first[0]] * factors_[1][first[1]];
  multiply_row(reinterpret_cast<double*>(modes), reinterpret_cast<const double*>(&factors_[2][first[2]]),
               common.real(), common.imag(), count);
}

double ShiftCheck::value_at(Index z, Index y, Index x) const {
  return random_value<double>(seed_ + (z * shape_[1] + y) * shape_[2] + x, 0x1p-31);
}

void ShiftCheck::prepare(ThreadPool& thread_pool) {
  seed_ = random_bits(seed_);
  for_each_row(thread_pool, input_, [&](int /*member*/, double* row, Index z, Index y) {
    for (Index i = 0; i < input_.box.shape[2]; ++i) row[i] = value_at(z, y, input_.box.start[2] + i);
  });
}

double ShiftCheck::error_after(ThreadPool& thread_pool, int calls) {
  const int shifts = in_place_ ? calls : 1;
  const auto origin = [&](int axis, Index index) {
    return (index + shape_[axis] - shifts * shift[axis] % shape_[axis]) % shape_[axis];
  };
  std::vector<double> squares(thread_pool.size());
  for_each_row(thread_pool, output_, [&](int member, const double* row, Index z, Index y) {
    const Index3 from{origin(0, z), origin(1, y), origin(2, output_.box.start[2])};
    double sum = 0;
    for (Index i = 0, x = from[2]; i < output_.box.shape[2]; ++i, x = x + 1 == shape_[2] ? 0 : x + 1)
      sum += std::pow(row[i] - value_at(from[0], from[1], x), 2);
    squares[member] += sum;
  });
  double total = std::accumulate(squares.begin(), squares.end(), 0.0);
  job_.sum({&total, 1});
  constexpr double mean_square = 1.0 / 3;
  return std::sqrt(total / shape_.product() / mean_square) / shifts;
}

}  // namespace poolfft::bench
