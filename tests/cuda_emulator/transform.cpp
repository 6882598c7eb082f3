#include "transform.hpp"

#include <fftw3.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <mutex>

namespace poolfft::emulator {
namespace {

using Kind = Transform::Kind;
using Dimension = Transform::Dimension;

bool holds_reals(const Transform& transform, bool is_input) {
  return transform.kind == (is_input ? Kind::real_to_complex : Kind::complex_to_real);
}

std::size_t element_bytes(const Transform& transform, bool is_input) {
  return transform.complex_bytes() / (holds_reals(transform, is_input) ? 2 : 1);
}

/// The extents of one side, and then its batch.
std::vector<Dimension> extents(const Transform& transform, bool is_input) {
  std::vector<Dimension> all = transform.dimensions;
  if (holds_reals(transform, !is_input)) all.back().length = all.back().length / 2 + 1;
  all.push_back(transform.batch);
  return all;
}

/// Compares each value at wavenumber 0 or n/2 of the real axis with the conjugate of its mirror image.
template <class Scalar>
bool is_hermitian(const Transform& transform, const Scalar* spectrum) {
  const std::vector<Dimension>& dimensions = transform.dimensions;
  const Dimension& real_axis = dimensions.back();
  std::ptrdiff_t points = 1;
  for (std::size_t axis = 0; axis + 1 < dimensions.size(); ++axis) points *= dimensions[axis].length;
  double mismatch = 0;
  double norm = 0;
  for (std::ptrdiff_t end = 0; end < (real_axis.length % 2 == 0 ? 2 : 1); ++end) {
    for (std::ptrdiff_t point = 0; point < points; ++point) {
      std::ptrdiff_t own = end * (real_axis.length / 2) * real_axis.input_stride;
      std::ptrdiff_t image = own;
      std::ptrdiff_t rest = point;
      for (std::size_t axis = 0; axis + 1 < dimensions.size(); rest /= dimensions[axis++].length) {
        const auto [length, stride, unused] = dimensions[axis];
        own += rest % length * stride;
        image += (length - rest % length) % length * stride;
      }
      mismatch += std::abs(spectrum[2 * own] - spectrum[2 * image]) +
                  std::abs(spectrum[2 * own + 1] + spectrum[2 * image + 1]);
      norm += std::abs(spectrum[2 * own]) + std::abs(spectrum[2 * own + 1]);
    }
  }
  // Rounding leaves as much in the spectrum of any real grid.
  return mismatch <= std::sqrt(std::numeric_limits<Scalar>::epsilon()) * (norm + 1);
}

/// The manual asks for a valid signal in all of a batch, since cuFFT may combine them. A NaN anywhere in one
/// reaches its first result.
template <class Scalar>
void spread_nan_through_batch(const Transform& transform, Scalar* output) {
  const std::ptrdiff_t distance = transform.batch.output_stride * (holds_reals(transform, false) ? 1 : 2);
  bool has_nan = false;
  for (std::ptrdiff_t one = 0; one < transform.batch.length; ++one)
    has_nan = has_nan || std::isnan(output[one * distance]);
  for (std::ptrdiff_t one = 0; has_nan && one < transform.batch.length; ++one)
    output[one * distance] = std::numeric_limits<Scalar>::quiet_NaN();
}

template <class Scalar, class Complex, class Plan>
void run_with(const Transform& transform, Scalar* input, Scalar* output, auto plan_complex, auto plan_r2c,
              auto plan_c2r, void (*execute)(Plan), void (*destroy)(Plan)) {
  for (std::ptrdiff_t one = 0; transform.kind == Kind::complex_to_real && one < transform.batch.length;
       ++one) {
    Scalar* const spectrum = input + 2 * one * transform.batch.input_stride;
    if (!is_hermitian(transform, spectrum)) spectrum[0] = std::numeric_limits<Scalar>::quiet_NaN();
  }
  std::vector<fftw_iodim64> dimensions;
  dimensions.reserve(transform.dimensions.size());
  for (const Dimension& axis : transform.dimensions)
    dimensions.push_back({axis.length, axis.input_stride, axis.output_stride});
  const fftw_iodim64 batch{transform.batch.length, transform.batch.input_stride,
                           transform.batch.output_stride};
  const auto rank = static_cast<int>(dimensions.size());
  auto* const from = reinterpret_cast<Complex*>(input);
  auto* const to = reinterpret_cast<Complex*>(output);

  static std::mutex planner;
  std::unique_lock lock{planner};
  const Plan plan =
      transform.kind == Kind::real_to_complex
          ? plan_r2c(rank, dimensions.data(), 1, &batch, input, to, FFTW_ESTIMATE)
      : transform.kind == Kind::complex_to_real
          ? plan_c2r(rank, dimensions.data(), 1, &batch, from, output, FFTW_ESTIMATE)
          : plan_complex(rank, dimensions.data(), 1, &batch, from, to,
                         transform.kind == Kind::forward ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE);
  lock.unlock();
  execute(plan);
  spread_nan_through_batch(transform, output);
  lock.lock();
  destroy(plan);
}

}  // namespace

std::size_t Transform::span_bytes(bool is_input) const {
  std::size_t elements = 1;
  for (const Dimension& axis : extents(*this, is_input))
    elements += (axis.length - 1) * (is_input ? axis.input_stride : axis.output_stride);
  return elements * element_bytes(*this, is_input);
}

std::size_t Transform::data_bytes(bool is_input) const {
  std::size_t bytes = element_bytes(*this, is_input);
  for (const Dimension& axis : extents(*this, is_input)) bytes *= axis.length;
  return bytes;
}

void Transform::run(std::byte* input, std::byte* output) const {
  if (is_double) {
    run_with<double, fftw_complex>(*this, reinterpret_cast<double*>(input), reinterpret_cast<double*>(output),
                                   fftw_plan_guru64_dft, fftw_plan_guru64_dft_r2c, fftw_plan_guru64_dft_c2r,
                                   fftw_execute, fftw_destroy_plan);
  } else {
    run_with<float, fftwf_complex>(*this, reinterpret_cast<float*>(input), reinterpret_cast<float*>(output),
                                   fftwf_plan_guru64_dft, fftwf_plan_guru64_dft_r2c,
                                   fftwf_plan_guru64_dft_c2r, fftwf_execute, fftwf_destroy_plan);
  }
  if (kind == Kind::complex_to_real && input != output && span_bytes(true) == data_bytes(true))
    std::memset(input, 0xff, data_bytes(true));
}

}  // namespace poolfft::emulator
