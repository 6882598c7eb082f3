// The emulator's devices and errors, and the lock under which all its calls run.
#pragma once

#include <cuda_runtime_api.h>

#include <mutex>
#include <vector>

#include "control.hpp"

#define POOLFFT_TEXT_OF(name) #name
/// Starts the definition of a function of NVIDIA's, and checks it against their header.
#define POOLFFT_ENTRY(Result, name)                                       \
  extern "C" decltype(::name) emulated_##name asm(POOLFFT_TEXT_OF(name)); \
  extern "C" Result emulated_##name

namespace poolfft::emulator {

/// A device with its primary context.
struct Device {
  int number = 0;
  /// Grows with each reset.
  int generation = 0;
  /// Every call returns it, until a reset.
  cudaError_t sticky_error = cudaSuccess;
  std::int64_t allocated_bytes = 0;
  std::vector<const Device*> peers;
};

Control& control();
std::mutex& mutex();
std::vector<Device>& devices();
Device& device_numbered(int number);

/// This thread's. The last is current.
std::vector<Device*>& context_stack();
/// As the runtime finds it: device 0 on a thread that has chosen none. Throws its sticky error.
Device& current_device();
cudaError_t& last_error();

struct Refusal {
  cudaError_t error;
};
inline void require(bool condition, cudaError_t error = cudaErrorInvalidValue) {
  if (!condition) throw Refusal{error};
}
inline void require_health(const Device& device) {
  require(device.sticky_error == cudaSuccess, device.sticky_error);
}
/// For what CUDA leaves undefined: prints the cause and aborts.
[[noreturn]] void crash(const char* cause);

/// Runs the body of a call of the runtime.
template <class Body>
cudaError_t call(Body body) {
  const std::lock_guard lock{mutex()};
  try {
    body();
    return cudaSuccess;
  } catch (const Refusal& refusal) {
    if (refusal.error != cudaErrorNotReady) last_error() = refusal.error;
    return refusal.error;
  }
}

}  // namespace poolfft::emulator
