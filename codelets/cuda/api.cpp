#include "codelets/cuda/api.hpp"

#include <string>

#include "codelets/cuda/driver.hpp"

namespace poolfft::codelets::cuda {
namespace {

static_assert(static_cast<int>(Memory::pinned) == CU_MEMORYTYPE_HOST);
static_assert(static_cast<int>(Memory::device) == CU_MEMORYTYPE_DEVICE);
static_assert(static_cast<int>(PointerAttribute::memory_type) == CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
static_assert(static_cast<int>(PointerAttribute::device_ordinal) == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
static_assert(static_cast<int>(PointerAttribute::range_start) == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR);
static_assert(static_cast<int>(PointerAttribute::range_size) == CU_POINTER_ATTRIBUTE_RANGE_SIZE);
static_assert(static_cast<int>(PointerAttribute::buffer_id) == CU_POINTER_ATTRIBUTE_BUFFER_ID);
static_assert(static_cast<int>(PointerAttribute::is_managed) == CU_POINTER_ATTRIBUTE_IS_MANAGED);
static_assert(static_cast<int>(PointerAttribute::is_shareable) ==
              CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE);

/// Found at run time, since a machine that only builds has no driver to link.
template <class Function>
Function required(const char* name) {
  void* function = driver_function(name);
  if (function == nullptr) device::fail(std::errc::not_supported, std::string{"the driver lacks "} + name);
  return reinterpret_cast<Function>(function);
}

/// The driver numbers its errors as the runtime does.
void check_driver(CUresult status, const char* call) {
  if (status == CUDA_SUCCESS) return;
  device::fail(status == CUDA_ERROR_OUT_OF_MEMORY ? std::errc::not_enough_memory : std::errc::io_error,
               std::string{call} + " failed: " + cudaGetErrorString(static_cast<cudaError_t>(status)));
}

}  // namespace

void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  // Else the host would find our error when it next checks a launch of its own.
  static_cast<void>(cudaGetLastError());
  device::fail(status == cudaErrorMemoryAllocation ? std::errc::not_enough_memory : std::errc::io_error,
               std::string{call} + " failed: " + cudaGetErrorString(status));
}

Context::Context(int device)
    : push_(required<decltype(push_)>("cuCtxPushCurrent_v2")),
      pop_(required<decltype(pop_)>("cuCtxPopCurrent_v2")) {
  CUdevice handle = 0;
  check_driver(required<decltype(&cuInit)>("cuInit")(0), "cuInit");
  check_driver(required<decltype(&cuDeviceGet)>("cuDeviceGet")(&handle, device), "cuDeviceGet");
  check_driver(required<decltype(&cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain")(&handle_, handle),
               "cuDevicePrimaryCtxRetain");
  call("cudaMalloc", cudaMalloc, &sentinel_, 1);
  sentinel_id_ = allocation_holding(sentinel_).id;
}

bool Context::is_lost() const {
  return sentinel_id_ != 0 && allocation_holding(sentinel_).id != sentinel_id_;
}

Context::Scope::Scope(const Context& context) : context_(context) {
  if (context.is_lost())
    device::fail(std::errc::no_such_device, "the GPU's context is gone, as after cudaDeviceReset");
  check_driver(context.push_(context.handle_), "cuCtxPushCurrent");
}

Context::Scope::~Scope() {
  CUcontext popped = nullptr;
  context_.pop_(&popped);
}

}  // namespace poolfft::codelets::cuda
