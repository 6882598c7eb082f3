// The names by which entries know the types of their precision.
#pragma once

#include <fftw3.h>

#include "fftw/problem.hpp"

namespace poolfft::fftw {

namespace in_double {
using Real = double;
using Complex = fftw_complex;
using Handle = fftw_plan;
inline constexpr Precision precision = Precision::float64;
}  // namespace in_double

namespace in_single {
using Real = float;
using Complex = fftwf_complex;
using Handle = fftwf_plan;
inline constexpr Precision precision = Precision::float32;
}  // namespace in_single

}  // namespace poolfft::fftw
