#include "bench/harness/spectrum_checker.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "bench/harness/element_type.hpp"
#include "bench/harness/random_values.hpp"

namespace poolfft::bench {
namespace {

using Complex = std::complex<double>;
using WideComplex = std::complex<long double>;

/// Random phases for an axis's `modes`, or for as many as `transform_directly` can afford.
std::vector<Complex> random_weights(Index length, Index modes, std::uint64_t seed) {
  const Index weighted = length == 1 ? modes : std::min(modes, std::max<Index>(4, (Index{1} << 24) / length));
  std::vector<Complex> weights(modes);
  for (Index part = 0; part < weighted; ++part) {
    const Index begin = modes * part / weighted;
    const auto width = static_cast<std::uint64_t>(modes * (part + 1) / weighted - begin);
    const std::uint64_t bits = random_bits((seed << 32U) + part);
    weights[begin + bits % width] = std::polar(1.0, static_cast<double>(bits >> 40U));
  }
  return weights;
}

std::vector<Complex> transform_directly(const std::vector<Complex>& weights, Index length) {
  std::vector<WideComplex> roots(length);
  for (Index index = 0; index < length; ++index) {
    roots[index] = std::polar(1.0L, -2 * std::numbers::pi_v<long double> * index / length);
  }
  std::vector<WideComplex> sums(length);
  for (Index mode = 0; mode < std::ssize(weights); ++mode) {
    if (weights[mode] == 0.0) continue;
    for (Index index = 0; index < length; ++index) {
      sums[index] += WideComplex{weights[mode]} * roots[mode * index % length];
    }
  }
  return {sums.begin(), sums.end()};
}

/// The same for a cosine or sine transform, whose matrix is transposed for this.
std::vector<Complex> transform_directly(const std::vector<Complex>& weights, AxisKind kind) {
  using enum AxisKind;
  const Index length = std::ssize(weights);
  const bool is_sine = kind >= dst1;
  const int type = (static_cast<int>(kind) - static_cast<int>(dct1)) % 4 + 1;
  // Points and modes lie on whole or half steps from the centre of symmetry. These count halves.
  const Index whole = is_sine ? 2 : 0;
  const Index first_point = type == 2 || type == 4 ? 1 : whole;
  const Index first_mode = type >= 3 ? 1 : whole;
  const Index period = 8 * (kind == dct1 ? length - 1 : kind == dst1 ? length + 1 : length);
  std::vector<long double> waves(period);
  for (Index index = 0; index < period; ++index) {
    const long double angle = 2 * std::numbers::pi_v<long double> * index / period;
    waves[index] = is_sine ? std::sin(angle) : std::cos(angle);
  }
  std::vector<WideComplex> sums(length);
  for (Index mode = 0; mode < length; ++mode) {
    for (Index index = 0; index < length && weights[mode] != 0.0; ++index) {
      const Index point = 2 * index + first_point;
      const long double copies = point % (period / 4) == 0 ? 1 : 2;
      sums[index] += WideComplex{weights[mode]} * (copies * waves[point * (2 * mode + first_mode) % period]);
    }
  }
  return {sums.begin(), sums.end()};
}

}  // namespace

SpectrumChecker::SpectrumChecker(const Job& job, ThreadPool& thread_pool, const Index3& shape,
                                 ElementType type)
    : SpectrumChecker(job, thread_pool, Problem{.shape = shape, .type = type}) {}

SpectrumChecker::SpectrumChecker(const Job& job, ThreadPool& thread_pool, const Problem& problem)
    : job_(job),
      thread_pool_(thread_pool),
      problem_(problem),
      field_weights_(random_weights(1, problem.fields, 3)) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const AxisKind kind = problem.plan.kinds[axis];
    const Index length = problem.shape[axis];
    const auto& weights = output_weights_[axis] =
        random_weights(kind == AxisKind::none ? 1 : length, output_shape(problem)[axis], axis);
    input_weights_[axis] = kind == AxisKind::none       ? weights
                           : kind == AxisKind::periodic ? transform_directly(weights, length)
                                                        : transform_directly(weights, kind);
  }
}

/// Calls `prepare(row, grid, z, y)` on each row just before it reads that row.
template <class T, class Prepare>
SpectrumChecker::Sums SpectrumChecker::sum_rows(const Field& field, const Weights& weights,
                                                bool half_spectrum, const Prepare& prepare) const {
  const Box& box = field.box;
  if (box.empty()) return {};
  std::vector<Sums> parts(thread_pool_.size());
  const ThreadPool::Engagement engagement{thread_pool_};
  thread_pool_.share_out(field.count * box.shape[0] * box.shape[1], [&](int member, Index begin, Index end) {
    Sums part;
    for (Index row_number = begin; row_number < end; ++row_number) {
      const Index grid = row_number / box.shape[1] / box.shape[0];
      const Index plane = row_number / box.shape[1] % box.shape[0];
      const Index line = row_number % box.shape[1];
      T* const row = static_cast<T*>(field.data) + grid * field.distance + plane * field.strides[0] +
                     line * field.strides[1];
      prepare(row, grid, box.start[0] + plane, box.start[1] + line);

      double real = 0;
      double imaginary = 0;
      double energy = 0;
      for (Index x = box.start[2]; x < box.end(2); ++x) {
        const Complex value{row[(x - box.start[2]) * field.strides[2]]};
        const Complex weight = weights[2][x];
        real += value.real() * weight.real() - value.imag() * weight.imag();
        imaginary += value.real() * weight.imag() + value.imag() * weight.real();
        const bool has_mirror_image = half_spectrum && x != 0 && 2 * x != problem_.shape[2];
        energy += (value.real() * value.real() + value.imag() * value.imag()) * (has_mirror_image ? 2 : 1);
      }
      const Complex row_weight =
          field_weights_[grid] * weights[0][box.start[0] + plane] * weights[1][box.start[1] + line];
      part.projection += WideComplex{row_weight * Complex{real, imaginary}};
      part.energy += energy;
    }
    parts[member] = part;
  });
  Sums total;
  for (const Sums& part : parts) {
    total.projection += part.projection;
    total.energy += part.energy;
  }
  return total;
}

void SpectrumChecker::fill(const Field& input, int exponent) {
  exponent_ = exponent;
  const std::uint64_t seed = random_bits(++fills_);
  input_sums_ = with_element_type(problem_.type, [&]<class T>(T) {
    const RealOf<T> unit = std::ldexp(RealOf<T>{1}, exponent - 31);
    return sum_rows<T>(input, input_weights_, false, [&](T* row, Index grid, Index z, Index y) {
      const auto [nz, ny, nx] = problem_.shape;
      const std::uint64_t first = seed + ((grid * nz + z) * ny + y) * nx + input.box.start[2];
      for (Index x = 0; x < input.box.shape[2]; ++x)
        row[x * input.strides[2]] = random_value<T>(first + x, unit);
    });
  });
}

double SpectrumChecker::error_of(const Field& output, long double gain) const {
  const Sums found = with_element_type(output_type(problem_), [&]<class T>(T) {
    return sum_rows<T>(output, output_weights_, output_type(problem_) != problem_.type,
                       [](T*, Index, Index, Index) {});
  });
  const long double unit = std::ldexp(1.0L, -exponent_);
  const WideComplex miss = (found.projection / gain - input_sums_.projection) * unit;
  std::array<double, 4> sums{
      static_cast<double>(miss.real()), static_cast<double>(miss.imag()),
      static_cast<double>(found.energy / gain / gain * unit * unit),
      static_cast<double>(input_sums_.energy * problem_.transformed_points() * unit * unit)};
  job_.sum(sums);
  const auto [miss_real, miss_imaginary, energy, expected_energy] = sums;
  if (problem_.is_trigonometric()) return std::hypot(miss_real, miss_imaginary) / std::sqrt(energy);
  // A sum, because a maximum would drop a NaN.
  return std::hypot(miss_real, miss_imaginary) / std::sqrt(expected_energy) +
         std::abs(std::sqrt(energy / expected_energy) - 1);
}

double SpectrumChecker::tolerance(double plan_tolerance) const {
  constexpr double double_epsilon = std::numeric_limits<double>::epsilon();
  const double epsilon = is_single(problem_.type) ? std::numeric_limits<float>::epsilon() : double_epsilon;
  const double promised = 2 * epsilon * std::sqrt(std::max(1.0, std::log2(problem_.transformed_points())));
  const double own_rounding = double_epsilon * std::sqrt(problem_.shape[2]);
  // The estimate is one random draw around the true error.
  constexpr double margin = 8;
  return margin * (std::max(promised, plan_tolerance) + own_rounding);
}

}  // namespace poolfft::bench
