// The transforms. A host's workspace is accepted and left untouched, since poolfft's plans have their own.
#pragma once

#include <complex>
#include <cstddef>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "heffte_backends.h"

namespace heffte {

/// A host may specialise these for complex types of its own, of two floats or two doubles.
template <class T>
struct is_ccomplex : std::is_same<T, std::complex<float>> {};
template <class T>
struct is_zcomplex : std::is_same<T, std::complex<double>> {};

namespace detail {

template <class T>
struct element {
  static constexpr bool is_complex = is_ccomplex<T>::value || is_zcomplex<T>::value;
  static constexpr bool is_single = is_ccomplex<T>::value || std::is_same<T, float>::value;
  static_assert(is_complex || is_single || std::is_same<T, double>::value,
                "values must be floats, doubles, or complex numbers of those");
  using real = typename std::conditional<is_single, float, double>::type;
  using complex = typename std::conditional<is_complex, T, std::complex<real>>::type;
};

#ifdef Heffte_ENABLE_CUDA
inline std::shared_ptr<void> copy_on_device(const void* array, std::size_t bytes, void* stream) {
  void* memory = nullptr;
  if (cudaMalloc(&memory, bytes) != cudaSuccess) return nullptr;
  const std::shared_ptr<void> copy(memory, cudaFree);
  const cudaError_t status =
      cudaMemcpyAsync(memory, array, bytes, cudaMemcpyDefault, static_cast<cudaStream_t>(stream));
  return status == cudaSuccess ? copy : nullptr;
}
#else
inline std::shared_ptr<void> copy_on_device(const void* /*array*/, std::size_t /*bytes*/, void* /*stream*/) {
  return nullptr;
}
#endif

template <class Backend, class index, bool is_halved>
class plan {
 public:
  template <class T>
  using buffer_container =
      typename std::conditional<backend::uses_gpu<Backend>::value, gpu::vector<T>, std::vector<T>>::type;
  template <class T>
  using real_buffer_container = buffer_container<typename element<T>::real>;
  template <class T>
  using output_buffer_container = buffer_container<
      typename std::conditional<Backend::kind() == kind::fourier, typename element<T>::complex, T>::type>;
  using location_tag = typename Backend::location;

  box3d<index> inbox() const { return input_; }
  box3d<index> outbox() const { return output_; }
  long long size_inbox() const { return input_.count(); }
  long long size_outbox() const { return output_.count(); }
  std::size_t size_workspace() const { return transform_.workspace_size(); }

  template <class In, class Out>
  void forward(int count, const In* input, Out* output, scale scaling = scale::none) const {
    run<In, Out>(false, count, input, output, scaling);
  }
  template <class In, class Out>
  void forward(int count, const In* input, Out* output, Out* /*workspace*/,
               scale scaling = scale::none) const {
    forward(count, input, output, scaling);
  }
  template <class In, class Out>
  void forward(const In* input, Out* output, scale scaling = scale::none) const {
    forward(1, input, output, scaling);
  }
  template <class In, class Out>
  void forward(const In* input, Out* output, Out* /*workspace*/, scale scaling = scale::none) const {
    forward(1, input, output, scaling);
  }
  template <class Vector, class T = typename Vector::value_type>
  output_buffer_container<T> forward(const Vector& input, scale scaling = scale::none) const {
    output_buffer_container<T> output(size_outbox());
    forward(checked(input, size_inbox()), output.data(), scaling);
    return output;
  }

  template <class In, class Out>
  void backward(int count, const In* input, Out* output, scale scaling = scale::none) const {
    run<Out, In>(true, count, input, output, scaling);
  }
  template <class In, class Out>
  void backward(int count, const In* input, Out* output, In* /*workspace*/,
                scale scaling = scale::none) const {
    backward(count, input, output, scaling);
  }
  template <class In, class Out>
  void backward(const In* input, Out* output, scale scaling = scale::none) const {
    backward(1, input, output, scaling);
  }
  template <class In, class Out>
  void backward(const In* input, Out* output, In* /*workspace*/, scale scaling = scale::none) const {
    backward(1, input, output, scaling);
  }
  template <class Vector, class T = typename Vector::value_type,
            class Result =
                typename std::conditional<is_halved, real_buffer_container<T>, buffer_container<T>>::type>
  Result backward(const Vector& input, scale scaling = scale::none) const {
    Result output(size_inbox());
    backward(checked(input, size_outbox()), output.data(), scaling);
    return output;
  }
  /// Drops the imaginary parts.
  template <class Vector, class T = typename Vector::value_type>
  real_buffer_container<T> backward_real(const Vector& input, scale scaling = scale::none) const {
    return backward<Vector, T, real_buffer_container<T>>(input, scaling);
  }

 protected:
  plan(void* stream, const box3d<index>& input, const box3d<index>& output, int halved_dimension,
       MPI_Comm communicator)
      : input_(input),
        output_(output),
        transform_({widened(input), widened(output), Backend::kind(), is_halved, halved_dimension,
                    backend::uses_gpu<Backend>::value ? copy_on_device : nullptr, stream},
                   communicator) {}

 private:
  static box3d<long long> widened(const box3d<index>& box) {
    using corner = std::array<long long, 3>;
    return {corner{{box.low[0], box.low[1], box.low[2]}}, corner{{box.high[0], box.high[1], box.high[2]}},
            box.order};
  }

  /// A null pointer makes all ranks throw, where an exception here would leave the others waiting.
  template <class Vector>
  static const typename Vector::value_type* checked(const Vector& values, long long needed) {
    return static_cast<long long>(values.size()) < needed ? nullptr : values.data();
  }

  template <class Physical, class Spectral>
  void run(bool is_backward, int count, const void* from, void* to, scale scaling) const {
    constexpr bool is_fourier = Backend::kind() == kind::fourier;
    static_assert(element<Physical>::is_single == element<Spectral>::is_single,
                  "both arrays must have one precision");
    static_assert(element<Spectral>::is_complex == is_fourier,
                  "a Fourier spectrum is complex, and any other is real");
    static_assert(!element<Physical>::is_complex || (is_fourier && !is_halved), "this transform takes reals");
    transform_.run({is_backward, element<Physical>::is_single, !element<Physical>::is_complex, count, from,
                    to, scaling});
  }

  box3d<index> input_;
  box3d<index> output_;
  transform transform_;
};

}  // namespace detail

/// Reals or complex values to the whole spectrum, or with a cosine or sine tag reals to reals.
template <class Backend, class index = int>
class fft3d : public detail::plan<Backend, index, false> {
 public:
  fft3d(const box3d<index>& input, const box3d<index>& output, MPI_Comm communicator,
        const plan_options& options = default_options<Backend>())
      : fft3d(nullptr, input, output, communicator, options) {}
  fft3d(void* stream, const box3d<index>& input, const box3d<index>& output, MPI_Comm communicator,
        const plan_options& /*options*/ = default_options<Backend>())
      : fft3d::plan(stream, input, output, 0, communicator) {}
};

/// Reals to the half of the spectrum that determines the rest.
template <class Backend, class index = int>
class fft3d_r2c : public detail::plan<Backend, index, true> {
  static_assert(Backend::kind() == detail::kind::fourier, "only a Fourier transform has a half spectrum");

 public:
  fft3d_r2c(const box3d<index>& input, const box3d<index>& output, int halved_dimension,
            MPI_Comm communicator, const plan_options& options = default_options<Backend>())
      : fft3d_r2c(nullptr, input, output, halved_dimension, communicator, options) {}
  fft3d_r2c(void* stream, const box3d<index>& input, const box3d<index>& output, int halved_dimension,
            MPI_Comm communicator, const plan_options& /*options*/ = default_options<Backend>())
      : fft3d_r2c::plan(stream, input, output, halved_dimension, communicator) {}
};

template <class Backend, class index = int>
using fft2d = fft3d<Backend, index>;
template <class Backend, class index = int>
using fft2d_r2c = fft3d_r2c<Backend, index>;
template <class Backend, class index = int>
using rtransform = fft3d<Backend, index>;

template <class Backend, class index>
fft3d<Backend, index> make_fft3d(const box3d<index>& input, const box3d<index>& output, MPI_Comm communicator,
                                 const plan_options& options = default_options<Backend>()) {
  return {input, output, communicator, options};
}

template <class Backend, class index>
fft3d_r2c<Backend, index> make_fft3d_r2c(const box3d<index>& input, const box3d<index>& output,
                                         int halved_dimension, MPI_Comm communicator,
                                         const plan_options& options = default_options<Backend>()) {
  return {input, output, halved_dimension, communicator, options};
}

}  // namespace heffte
