// The entries of libcudart for kernels. nvcc's code tells it their names, and it runs poolfft's as C++.
#include <map>
#include <string>

#include "codelets/device/move_kernel.h"
#include "memory.hpp"
#include "streams.hpp"

namespace poolfft::emulator {
namespace {

std::map<const void*, std::string>& kernel_names() {
  static auto& names = *new std::map<const void*, std::string>;
  return names;
}

/// Null if any element lies outside the memory that the device can reach.
template <class Scalar>
Scalar* reach_elements(const Device& device, Scalar* first, const MoveGrid& grid, const long* strides,
                       bool has_imaginary) {
  long lowest = 0;
  long highest = has_imaginary ? 1 : 0;
  for (int axis = 0; axis < 3; ++axis)
    (strides[axis] < 0 ? lowest : highest) += (grid.shape[axis] - 1) * strides[axis];
  std::byte* const backing = reach_from(device, first + lowest, (highest - lowest + 1) * sizeof(Scalar));
  return backing != nullptr ? reinterpret_cast<Scalar*>(backing) - lowest : nullptr;
}

template <class Scalar, class Bits>
Action move_action(const Device& device, unsigned groups, unsigned threads, void** arguments) {
  const MoveGrid grid = *static_cast<MoveGrid*>(arguments[2]);
  Scalar* const from = reach_elements(device, *static_cast<Scalar**>(arguments[0]), grid, grid.from_strides,
                                      grid.reads_imaginary != 0);
  Scalar* const to = reach_elements(device, *static_cast<Scalar**>(arguments[1]), grid, grid.to_strides,
                                    grid.writes_imaginary != 0);
  const Scalar real_factor = *static_cast<Scalar*>(arguments[3]);
  const Scalar imaginary_factor = *static_cast<Scalar*>(arguments[4]);
  const long scalars =
      1 + grid.reads_imaginary + (1 + grid.writes_imaginary) * (1 + grid.adds + grid.multiplies);
  control().counts.device_traffic +=
      grid.shape[0] * grid.shape[1] * grid.shape[2] * scalars * static_cast<long>(sizeof(Scalar));
  return [=] {
    if (from == nullptr || to == nullptr) return cudaErrorIllegalAddress;
    if ((reinterpret_cast<std::uintptr_t>(from) | reinterpret_cast<std::uintptr_t>(to)) % sizeof(Scalar) != 0)
      return cudaErrorMisalignedAddress;
    // Backwards, since CUDA promises no order.
    for (unsigned group = groups; group-- > 0;) {
      for (unsigned thread = 0; thread < threads; ++thread)
        move_element<Scalar, Bits>(from, to, &grid, real_factor, imaginary_factor, group, thread);
    }
    return cudaSuccess;
  };
}

using MakeAction = Action (*)(const Device&, unsigned, unsigned, void**);

MakeAction kernel_at(const void* function) {
  const auto known = kernel_names().find(function);
  require(known != kernel_names().end(), cudaErrorInvalidDeviceFunction);
  const auto has = [&](const char* part) { return known->second.find(part) != std::string::npos; };
  if (has("7poolfft") && has("4moveIdm")) return move_action<double, unsigned long>;
  if (has("7poolfft") && has("4moveIfj")) return move_action<float, unsigned>;
  throw Refusal{cudaErrorNoKernelImageForDevice};
}

struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};
thread_local Configuration pushed_configuration;

}  // namespace

POOLFFT_ENTRY(cudaError_t, cudaFuncGetAttributes)(cudaFuncAttributes* attributes, const void* function) {
  return call([&] {
    current_device();
    kernel_at(function);
    *attributes = {};
    attributes->maxThreadsPerBlock = 1024;
  });
}

POOLFFT_ENTRY(cudaError_t, cudaLaunchKernel)
(const void* function, dim3 grid, dim3 block, void** arguments, size_t, cudaStream_t handle) {
  return call([&] {
    const Device& device = current_device();
    Stream& stream = stream_of(handle);
    require(stream.device == &device, cudaErrorInvalidResourceHandle);
    require(grid.x > 0 && grid.x <= INT32_MAX && block.x > 0 && block.x <= 1024,
            cudaErrorInvalidConfiguration);
    enqueue(stream, kernel_at(function)(device, grid.x, block.x, arguments));
    ++control().counts.launches;
  });
}

// What nvcc's generated code calls. Only that code sees the declarations.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

void** __cudaRegisterFatBinary(void* binary) { return static_cast<void**>(binary); }
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
char __cudaInitModule(void**) { return 1; }
void __cudaRegisterVar(void**, char*, char*, const char*, int, size_t, int, int) {}

void __cudaRegisterFunction(void**, const char* function, char*, const char* name, int, uint3*, uint3*, dim3*,
                            dim3*, int*) {
  const std::lock_guard lock{mutex()};
  kernel_names()[function] = name;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  pushed_configuration = {grid, block, shared_bytes, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, cudaStream_t* stream) {
  *grid = pushed_configuration.grid;
  *block = pushed_configuration.block;
  *shared_bytes = pushed_configuration.shared_bytes;
  *stream = pushed_configuration.stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* function) {
  *kernel = function;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return emulated_cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace poolfft::emulator
