// Back-end tags and options. A tag chooses the kind of transform and where its vectors lie; poolfft computes
// all.
#pragma once

#include <mpi.h>

#include <string>
#include <type_traits>
#include <vector>

#include "heffte_transform.h"

#ifdef Heffte_ENABLE_CUDA
#include "heffte_gpu.h"
#endif

namespace heffte {

namespace tag {
struct cpu {};
struct gpu {};
}  // namespace tag

namespace backend {

#define POOLFFT_HEFFTE_BACKEND(label, where, transform)                      \
  struct label {                                                             \
    using location = tag::where;                                             \
    static constexpr detail::kind kind() { return detail::kind::transform; } \
    static const char* name() { return #label; }                             \
  }
POOLFFT_HEFFTE_BACKEND(stock, cpu, fourier);
POOLFFT_HEFFTE_BACKEND(stock_cos, cpu, cosine);
POOLFFT_HEFFTE_BACKEND(stock_sin, cpu, sine);
POOLFFT_HEFFTE_BACKEND(fftw, cpu, fourier);
POOLFFT_HEFFTE_BACKEND(fftw_cos, cpu, cosine);
POOLFFT_HEFFTE_BACKEND(fftw_sin, cpu, sine);
POOLFFT_HEFFTE_BACKEND(fftw_cos1, cpu, cosine1);
POOLFFT_HEFFTE_BACKEND(fftw_sin1, cpu, sine1);
POOLFFT_HEFFTE_BACKEND(cufft, gpu, fourier);
POOLFFT_HEFFTE_BACKEND(cufft_cos, gpu, cosine);
POOLFFT_HEFFTE_BACKEND(cufft_sin, gpu, sine);
#undef POOLFFT_HEFFTE_BACKEND

// Hosts name these in order to ask whether they are enabled.
struct mkl;
struct onemkl;
struct rocfft;

template <class Backend, class = void>
struct is_enabled : std::false_type {};
template <class Backend>
struct is_enabled<Backend, decltype(void(Backend::kind()))> : std::true_type {};

template <class Backend>
struct uses_gpu : std::is_same<typename Backend::location, tag::gpu> {};

template <class Location>
struct default_backend {
  using type = typename std::conditional<std::is_same<Location, tag::gpu>::value, cufft, fftw>::type;
};

template <class Backend>
std::string name() {
  return Backend::name();
}

}  // namespace backend

namespace gpu {
/// Defined with Heffte_ENABLE_CUDA. Pointers to device memory work without it.
template <class T>
class vector;
}  // namespace gpu

enum class reshape_algorithm { alltoallv = 0, p2p_plined = 1, p2p = 2, alltoall = 3 };

/// These tune heFFTe and never change its results. poolfft makes its own choices.
struct plan_options {
  template <class Backend, class = decltype(Backend::kind())>
  plan_options(Backend /*tag*/) {}
  plan_options(bool reorder, reshape_algorithm exchange, bool pencils)
      : use_reorder(reorder), algorithm(exchange), use_pencils(pencils) {}

  void use_num_subranks(int count) { subranks_ = count; }
  void use_subcomm(MPI_Comm /*communicator*/) { subranks_ = 1; }
  int get_subranks() const { return subranks_; }

  bool use_reorder = true;
  reshape_algorithm algorithm = reshape_algorithm::alltoallv;
  bool use_pencils = true;
  bool use_gpu_aware = true;

 private:
  int subranks_ = -1;
};

template <class Backend>
plan_options default_options() {
  return plan_options(Backend());
}

}  // namespace heffte
