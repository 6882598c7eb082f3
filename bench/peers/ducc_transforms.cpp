#include "bench/peers/ducc_transforms.hpp"

// NOLINTBEGIN(bugprone-suspicious-include): ducc is made to be included, and has no library.
#include <ducc0/fft/fft.h>
#include <ducc0/fft/fftnd_impl.h>
#include <ducc0/infra/mav.cc>
#include <ducc0/infra/string_utils.cc>
#include <ducc0/infra/threading.cc>
// NOLINTEND(bugprone-suspicious-include)

namespace poolfft::bench {
namespace {

template <class Real>
void run_ducc_in(const DuccTransform& job) {
  using Complex = std::complex<Real>;
  using Kind = DuccTransform::Kind;
  const ducc0::fmav_info::shape_t shape(job.lengths, job.lengths + job.dimensions);
  ducc0::fmav_info::shape_t output_shape = shape;
  if (job.kind == Kind::real) output_shape.back() = shape.back() / 2 + 1;
  ducc0::fmav_info::shape_t axes(job.transformed);
  std::iota(axes.begin(), axes.end(), job.dimensions - job.transformed);
  const auto input = [&]<class T>(T) {
    return ducc0::cfmav<T>(static_cast<const T*>(job.input), shape,
                           ducc0::fmav_info::stride_t(job.input_strides, job.input_strides + job.dimensions));
  };
  const auto output = [&]<class T>(T) {
    return ducc0::vfmav<T>(
        static_cast<T*>(job.output), output_shape,
        ducc0::fmav_info::stride_t(job.output_strides, job.output_strides + job.dimensions));
  };
  const Real scale = 1;
  switch (job.kind) {
    case Kind::complex:
      return ducc0::c2c(input(Complex{}), output(Complex{}), axes, true, scale, job.threads);
    case Kind::real:
      return ducc0::r2c(input(Real{}), output(Complex{}), axes, true, scale, job.threads);
    case Kind::cosine:
      return ducc0::dct(input(Real{}), output(Real{}), axes, job.type, scale, false, job.threads);
    case Kind::sine:
      return ducc0::dst(input(Real{}), output(Real{}), axes, job.type, scale, false, job.threads);
  }
}

}  // namespace

void run_ducc(const DuccTransform& transform) {
  transform.is_single ? run_ducc_in<float>(transform) : run_ducc_in<double>(transform);
}

}  // namespace poolfft::bench
