// The entries of libcuda, which also holds the state of all three libraries.
#include <cuda.h>

#include <cstring>

#include "memory.hpp"
#include "streams.hpp"

namespace poolfft::emulator {
namespace {

class MachineControl final : public Control {
 public:
  [[nodiscard]] std::int64_t allocated_bytes() const override {
    const std::lock_guard lock{mutex()};
    std::int64_t bytes = 0;
    for (const Device& device : devices()) bytes += device.allocated_bytes;
    return bytes;
  }
  [[nodiscard]] bool is_idle() const override {
    const std::lock_guard lock{mutex()};
    return all_are_idle();
  }
  [[nodiscard]] void* backing_of(const void* pointer) const override {
    const std::lock_guard lock{mutex()};
    const Allocation* const known = allocation_holding(pointer);
    return known != nullptr && !known->is_on_host() ? known->backing_of(pointer) : nullptr;
  }
};

/// The driver numbers its errors as the runtime does, and keeps no last one.
template <class Body>
CUresult driver_call(Body body) {
  const cudaError_t before = last_error();
  const cudaError_t error = call(body);
  last_error() = before;
  return static_cast<CUresult>(error);
}

template <class Value>
void store(void* result, Value value) {
  std::memcpy(result, &value, sizeof value);
}

void answer(CUpointer_attribute attribute, const Allocation* known, void* result) {
  using Kind = Allocation::Kind;
  const auto is = [&](Kind kind) -> unsigned { return known != nullptr && known->kind == kind; };
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return store<unsigned>(result, known == nullptr      ? 0
                                     : known->is_on_host() ? CU_MEMORYTYPE_HOST
                                                           : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      return store<unsigned long long>(result, known != nullptr ? known->id : 0);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return store(result, is(Kind::managed));
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
      return store(result, is(Kind::device));
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return store<int>(result, known != nullptr ? known->device->number : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return store<void*>(result, known != nullptr ? known->start : nullptr);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return store<std::size_t>(result, known != nullptr ? known->bytes : 0);
    default:
      throw Refusal{cudaErrorNotSupported};
  }
}

}  // namespace

Control& control() {
  static auto& one = *new MachineControl;
  return one;
}

extern "C" Control* poolfft_emulator_control() { return &control(); }

POOLFFT_ENTRY(CUresult, cuInit)(unsigned) {
  return driver_call([] { device_numbered(0); });
}

POOLFFT_ENTRY(CUresult, cuDriverGetVersion)(int* version) {
  return driver_call([&] { *version = CUDA_VERSION; });
}

POOLFFT_ENTRY(CUresult, cuDeviceGetCount)(int* count) {
  return driver_call([&] { *count = static_cast<int>(devices().size()); });
}

POOLFFT_ENTRY(CUresult, cuDeviceGet)(CUdevice* device, int number) {
  return driver_call([&] { *device = device_numbered(number).number; });
}

POOLFFT_ENTRY(CUresult, cuDevicePrimaryCtxRetain)(CUcontext* context, CUdevice device) {
  return driver_call([&] { *context = reinterpret_cast<CUcontext>(&device_numbered(device)); });
}

POOLFFT_ENTRY(CUresult, cuCtxGetCurrent)(CUcontext* context) {
  *context = context_stack().empty() ? nullptr : reinterpret_cast<CUcontext>(context_stack().back());
  return CUDA_SUCCESS;
}

POOLFFT_ENTRY(CUresult, cuCtxPushCurrent)(CUcontext context) {
  if (context == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  context_stack().push_back(reinterpret_cast<Device*>(context));
  return CUDA_SUCCESS;
}

POOLFFT_ENTRY(CUresult, cuCtxPopCurrent)(CUcontext* context) {
  if (context_stack().empty()) return CUDA_ERROR_INVALID_CONTEXT;
  if (context != nullptr) *context = reinterpret_cast<CUcontext>(context_stack().back());
  context_stack().pop_back();
  return CUDA_SUCCESS;
}

POOLFFT_ENTRY(CUresult, cuPointerGetAttributes)
(unsigned count, CUpointer_attribute* attributes, void** results, CUdeviceptr pointer) {
  return driver_call([&] {
    const Allocation* const known = allocation_holding(reinterpret_cast<void*>(pointer));
    for (unsigned index = 0; index < count; ++index) answer(attributes[index], known, results[index]);
  });
}

}  // namespace poolfft::emulator
