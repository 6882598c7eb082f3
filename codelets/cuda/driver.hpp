// The few calls that go to NVIDIA's driver directly. They need no toolkit, to build or to run.
#pragma once

#include <cstddef>
#include <cstdint>

namespace poolfft::codelets::cuda {

inline constexpr const char* driver_library = "libcuda.so.1";

/// A function of the driver, or null where the process has not loaded the driver.
void* driver_function(const char* name);

/// The values of CUmemorytype. Managed memory counts as a device's.
enum class Memory : unsigned { ordinary = 0, pinned = 1, device = 2 };
/// The values of CUpointer_attribute.
enum class PointerAttribute {
  memory_type = 2,
  buffer_id = 7,
  is_managed = 8,
  device_ordinal = 9,
  is_shareable = 10,
  range_start = 11,
  range_size = 12,
};

struct PointerFacts {
  Memory memory = Memory::ordinary;
  int device = 0;
  /// Of the allocation or the pinned range that holds it.
  std::uintptr_t range_start = 0;
};

/// Neither loads nor starts the driver: until someone has, all memory is ordinary.
PointerFacts facts_about(const void* pointer);

struct AllocationFacts {
  /// No other allocation of the process ever has it. 0 for ordinary memory.
  unsigned long long id = 0;
  std::uintptr_t start = 0;
  std::size_t bytes = 0;
  unsigned is_managed = 0;
  /// With cudaIpcGetMemHandle.
  unsigned is_shareable = 0;
};

AllocationFacts allocation_holding(const void* pointer);

}  // namespace poolfft::codelets::cuda
