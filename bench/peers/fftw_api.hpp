// FFTW's two precisions under one set of names.
#pragma once

#include <fftw3.h>

#include <memory>
#include <type_traits>

/// `fftw_NAME` or `fftwf_NAME`, as the type `Real` says.
#define POOLFFT_FFTW(Real, name) ::poolfft::bench::by_precision<Real>(fftw_##name, fftwf_##name)

namespace poolfft::bench {

template <class Real, class ForDouble, class ForFloat>
constexpr auto by_precision(ForDouble for_double, ForFloat for_float) {
  if constexpr (std::is_same_v<Real, double>) {
    return for_double;
  } else {
    return for_float;
  }
}

template <class Real>
using FftwComplex = std::conditional_t<std::is_same_v<Real, double>, fftw_complex, fftwf_complex>;

/// Null where FFTW has no plan.
template <class Real>
using FftwPlan = std::shared_ptr<std::conditional_t<std::is_same_v<Real, double>, fftw_plan_s, fftwf_plan_s>>;

template <class Real>
FftwPlan<Real> owned_plan(typename FftwPlan<Real>::element_type* plan) {
  return plan != nullptr ? FftwPlan<Real>{plan, POOLFFT_FFTW(Real, destroy_plan)} : nullptr;
}

}  // namespace poolfft::bench
