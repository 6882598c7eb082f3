// What a test can read from the CUDA emulator, and tell it.
#pragma once

#include <dlfcn.h>

#include <cstdint>

namespace poolfft::emulator {

/// Of this process. All are counted when the work is queued.
struct Counts {
  /// Of device memory and of pinned memory, with registrations and opened IPC handles.
  std::int64_t allocations = 0;
  std::int64_t pinned_allocations = 0;
  /// The most device memory in use after any allocation.
  std::int64_t peak_bytes = 0;
  std::int64_t plans = 0;
  std::int64_t transforms = 0;
  /// The most transforms that were queued and had not run.
  std::int64_t most_waiting_transforms = 0;
  std::int64_t launches = 0;
  std::int64_t copies = 0;
  /// Calls that block the host until a device is ready. Queries are none.
  std::int64_t waits = 0;
  std::int64_t bytes_to_device = 0;
  std::int64_t bytes_to_host = 0;
  /// Those of both whose host memory was not pinned.
  std::int64_t pageable_bytes = 0;
  /// Read from and written to device memory. cuFFT makes one pass for each dimension.
  std::int64_t device_traffic = 0;
};

struct Settings {
  /// Work runs only once the host waits or asks for it. Otherwise it also starts after some milliseconds.
  bool holds_work = false;
  bool has_peer_access = true;
  std::int64_t memory_bytes = std::int64_t{4} << 30;
  /// Allocations fail beyond this, although cudaMemGetInfo says that there is room.
  std::int64_t usable_bytes = INT64_MAX;
  /// The transforms that start before cuFFT refuses one. Negative for never, as is the next.
  std::int64_t transforms_until_refusal = -1;
  /// The same before one faults when it runs, which spoils its device until cudaDeviceReset.
  std::int64_t transforms_until_fault = -1;
};

/// Use `counts` and `settings` only while no other thread calls CUDA.
class Control {
 public:
  Counts counts;
  Settings settings;

  virtual ~Control() = default;
  [[nodiscard]] virtual std::int64_t allocated_bytes() const = 0;
  [[nodiscard]] virtual bool is_idle() const = 0;
  /// Where the host can touch a device's memory, as a network card would. Null for any other address.
  [[nodiscard]] virtual void* backing_of(const void* pointer) const = 0;
};

/// Null where the driver is NVIDIA's, or missing.
inline Control* find_control() {
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  void* const entry = driver != nullptr ? dlsym(driver, "poolfft_emulator_control") : nullptr;
  return entry != nullptr ? reinterpret_cast<Control* (*)()>(entry)() : nullptr;
}

}  // namespace poolfft::emulator
