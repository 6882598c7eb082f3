// The entries of libcudart for devices and errors.
#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

#include "memory.hpp"
#include "streams.hpp"

namespace poolfft::emulator {
namespace {

struct ErrorText {
  cudaError_t error;
  const char* name;
  const char* text;
};

#define POOLFFT_ERROR(error, text) (ErrorText{error, #error, text})
constexpr std::array error_texts{
    POOLFFT_ERROR(cudaSuccess, "no error"),
    POOLFFT_ERROR(cudaErrorInvalidValue, "invalid argument"),
    POOLFFT_ERROR(cudaErrorMemoryAllocation, "out of memory"),
    POOLFFT_ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    POOLFFT_ERROR(cudaErrorInvalidPitchValue, "invalid pitch argument"),
    POOLFFT_ERROR(cudaErrorNoDevice, "no CUDA-capable device is detected"),
    POOLFFT_ERROR(cudaErrorInvalidDevice, "invalid device ordinal"),
    POOLFFT_ERROR(cudaErrorMapBufferObjectFailed, "mapping of buffer object failed"),
    POOLFFT_ERROR(cudaErrorNoKernelImageForDevice, "the CUDA emulator runs only poolfft's own kernels"),
    POOLFFT_ERROR(cudaErrorPeerAccessUnsupported, "peer access is not supported between these two devices"),
    POOLFFT_ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    POOLFFT_ERROR(cudaErrorNotReady, "device not ready"),
    POOLFFT_ERROR(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
    POOLFFT_ERROR(cudaErrorMisalignedAddress, "misaligned address"),
    POOLFFT_ERROR(cudaErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing"),
    POOLFFT_ERROR(cudaErrorStreamCaptureInvalidated,
                  "operation failed due to a previous error during capture"),
    POOLFFT_ERROR(cudaErrorStreamCaptureIsolation, "dependency created on uncaptured work in another stream"),
};

ErrorText text_of(cudaError_t error) {
  const auto known = std::ranges::find(error_texts, error, &ErrorText::error);
  return known != error_texts.end() ? *known
                                    : ErrorText{error, "cudaErrorUnknown", "unrecognized error code"};
}

/// Whether or not it has failed.
Device& chosen_device() { return context_stack().empty() ? device_numbered(0) : *context_stack().back(); }

}  // namespace

POOLFFT_ENTRY(const char*, cudaGetErrorName)(cudaError_t error) { return text_of(error).name; }
POOLFFT_ENTRY(const char*, cudaGetErrorString)(cudaError_t error) { return text_of(error).text; }

POOLFFT_ENTRY(cudaError_t, cudaPeekAtLastError)() {
  return context_stack().empty() || call(current_device) == cudaSuccess ? last_error()
                                                                        : chosen_device().sticky_error;
}

POOLFFT_ENTRY(cudaError_t, cudaGetLastError)() {
  const cudaError_t error = emulated_cudaPeekAtLastError();
  last_error() = cudaSuccess;
  return error;
}

POOLFFT_ENTRY(cudaError_t, cudaRuntimeGetVersion)(int* version) {
  return call([&] { *version = CUDART_VERSION; });
}
POOLFFT_ENTRY(cudaError_t, cudaDriverGetVersion)(int* version) {
  return emulated_cudaRuntimeGetVersion(version);
}

POOLFFT_ENTRY(cudaError_t, cudaGetDeviceCount)(int* count) {
  return call([&] {
    *count = static_cast<int>(devices().size());
    device_numbered(0);
  });
}

POOLFFT_ENTRY(cudaError_t, cudaGetDeviceProperties)(cudaDeviceProp* properties, int device) {
  return call([&] {
    *properties = {};
    properties->pciBusID = 0xe0 + device_numbered(device).number;
    std::snprintf(properties->name, sizeof properties->name, "CUDA emulator");
    properties->totalGlobalMem = control().settings.memory_bytes;
    properties->major = 9;
    properties->multiProcessorCount = 1;
    properties->warpSize = 32;
    properties->maxThreadsPerBlock = 1024;
    properties->unifiedAddressing = properties->managedMemory = properties->concurrentManagedAccess = 1;
  });
}

POOLFFT_ENTRY(cudaError_t, cudaGetDevice)(int* device) {
  return call([&] { *device = chosen_device().number; });
}

POOLFFT_ENTRY(cudaError_t, cudaSetDevice)(int device) {
  return call([&] {
    Device& chosen = device_numbered(device);
    if (!context_stack().empty()) context_stack().pop_back();
    context_stack().push_back(&chosen);
  });
}

POOLFFT_ENTRY(cudaError_t, cudaDeviceSynchronize)() {
  return call([] {
    require_no_capture();
    drain(current_device());
    current_device();
  });
}

POOLFFT_ENTRY(cudaError_t, cudaDeviceReset)() {
  return call([] {
    Device& device = chosen_device();
    // Work that has not begun never will.
    device.sticky_error = cudaErrorContextIsDestroyed;
    drain(device);
    release_all(device);
    device = {device.number, device.generation + 1};
    last_error() = cudaSuccess;
  });
}

POOLFFT_ENTRY(cudaError_t, cudaDeviceCanAccessPeer)(int* answer, int device, int peer) {
  return call([&] {
    *answer = &device_numbered(device) != &device_numbered(peer) && control().settings.has_peer_access;
  });
}

POOLFFT_ENTRY(cudaError_t, cudaDeviceEnablePeerAccess)(int peer, unsigned flags) {
  return call([&] {
    Device& device = current_device();
    require(flags == 0);
    require(&device_numbered(peer) != &device, cudaErrorInvalidDevice);
    require(control().settings.has_peer_access, cudaErrorPeerAccessUnsupported);
    require(std::ranges::count(device.peers, &devices()[peer]) == 0, cudaErrorPeerAccessAlreadyEnabled);
    device.peers.push_back(&devices()[peer]);
  });
}

}  // namespace poolfft::emulator
