#include "bench/harness/cuda.hpp"

#include <cuda_runtime_api.h>
#include <cufft.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <array>

#include <poolfft/error.hpp>

#include "bench/harness/element_type.hpp"

namespace poolfft::bench::cuda {
namespace {

void* load_library(const std::string& name) {
  void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr)
    library = dlopen((POOLFFT_CUDA_LIBRARY_FOLDER "/" + name).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Error{ErrorKind::unavailable, dlerror()};
  return library;
}

void* runtime_library() {
  static void* const library =
      load_library(CUDART_VERSION < 12000 ? std::string{"libcudart.so.11.0"}
                                          : fmt::format("libcudart.so.{}", CUDART_VERSION / 1000));
  return library;
}

void* cufft_library() {
  static void* const library = load_library(fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR));
  return library;
}

/// Each function is looked up once, since a transform may take only microseconds.
#define POOLFFT_FROM(library, name)                                                              \
  [] {                                                                                           \
    static const auto function = reinterpret_cast<decltype(&(name))>(dlsym((library)(), #name)); \
    return function;                                                                             \
  }()
#define POOLFFT_CUDA(name) POOLFFT_FROM(runtime_library, name)
#define POOLFFT_CUFFT(name) POOLFFT_FROM(cufft_library, name)

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  POOLFFT_CUDA(cudaGetLastError)();
  throw Error{status == cudaErrorMemoryAllocation ? ErrorKind::memory : ErrorKind::failure,
              fmt::format("CUDA: {}", POOLFFT_CUDA(cudaGetErrorString)(status))};
}

void require_gpu() {
  if (const std::string reason = why_unavailable(); !reason.empty())
    throw Error{ErrorKind::unavailable, reason};
}

cufftType forward_type(ElementType type) {
  if (is_real(type)) return is_single(type) ? CUFFT_R2C : CUFFT_D2Z;
  return is_single(type) ? CUFFT_C2C : CUFFT_Z2Z;
}

template <class Input, class Output, class... Direction>
cufftResult execute(cufftResult (*function)(cufftHandle, Input*, Output*, Direction...), cufftHandle plan,
                    void* input, void* output, Direction... direction) {
  return function(plan, static_cast<Input*>(input), static_cast<Output*>(output), direction...);
}

}  // namespace

std::string why_unavailable() {
  const std::string prefix = "no cuda device is available: ";
  if (dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) == nullptr)
    return prefix + "NVIDIA's driver is not installed";
  try {
    int count = 0;
    check(POOLFFT_CUDA(cudaGetDeviceCount)(&count));
    return count > 0 ? "" : prefix + "the driver shows none";
  } catch (const Error& error) {
    return prefix + error.what();
  }
}

void select_gpu(int rank_in_node) {
  require_gpu();
  int count = 0;
  check(POOLFFT_CUDA(cudaGetDeviceCount)(&count));
  check(POOLFFT_CUDA(cudaSetDevice)(rank_in_node % count));
}

std::shared_ptr<void> allocate_on_device(Index bytes) {
  require_gpu();
  void* memory = nullptr;
  check(POOLFFT_CUDA(cudaMalloc)(&memory, bytes));
  return {memory, POOLFFT_CUDA(cudaFree)};
}

std::shared_ptr<void> allocate_pinned(Index bytes) {
  require_gpu();
  void* memory = nullptr;
  check(POOLFFT_CUDA(cudaHostAlloc)(&memory, bytes, cudaHostAllocDefault));
  return {memory, POOLFFT_CUDA(cudaFreeHost)};
}

void copy(void* to, const void* from, Index bytes) {
  check(POOLFFT_CUDA(cudaMemcpyAsync)(to, from, bytes, cudaMemcpyDefault, nullptr));
}

void wait_for_device() { check(POOLFFT_CUDA(cudaDeviceSynchronize)()); }

Fft::Fft(const Problem& problem) : type_(problem.type) {
  require_gpu();
  if (POOLFFT_CUFFT(cufftCreate)(&handle_) != CUFFT_SUCCESS)
    throw Error{ErrorKind::failure, "cuFFT does not start"};
  std::array<long long, 3> lengths{problem.shape[0], problem.shape[1], problem.shape[2]};
  std::size_t work_bytes = 0;
  is_planned_ = POOLFFT_CUFFT(cufftMakePlanMany64)(handle_, 3, lengths.data(), nullptr, 1, 0, nullptr, 1, 0,
                                                   forward_type(type_), 1, &work_bytes) == CUFFT_SUCCESS;
}

Fft::~Fft() { POOLFFT_CUFFT(cufftDestroy)(handle_); }

std::string Fft::version() {
  int number = 0;
  POOLFFT_CUFFT(cufftGetVersion)(&number);
  return fmt::format("cuFFT {}.{}", number / 1000, number % 1000 / 100);
}

void Fft::forward(void* input, void* output) const {
  cufftResult status = CUFFT_SUCCESS;
  if (type_ == ElementType::float32) {
    status = execute(POOLFFT_CUFFT(cufftExecR2C), handle_, input, output);
  } else if (type_ == ElementType::float64) {
    status = execute(POOLFFT_CUFFT(cufftExecD2Z), handle_, input, output);
  } else if (type_ == ElementType::complex64) {
    status = execute(POOLFFT_CUFFT(cufftExecC2C), handle_, input, output, CUFFT_FORWARD);
  } else {
    status = execute(POOLFFT_CUFFT(cufftExecZ2Z), handle_, input, output, CUFFT_FORWARD);
  }
  if (status != CUFFT_SUCCESS) {
    throw Error{ErrorKind::failure, fmt::format("cuFFT failed with {}", static_cast<int>(status))};
  }
}

}  // namespace poolfft::bench::cuda
