// The arithmetic of tasks on a device with its own memory.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "tasks/operation.hpp"
#include "tasks/tiling.hpp"

namespace poolfft::codelets {

enum class DeviceKind { cuda, opencl };

struct DeviceDescription {
  DeviceKind kind = DeviceKind::cuda;
  int number = 0;  ///< Among those of its kind.
  std::string name;
  std::string pci_address;  ///< As "0000:3b:00.0". Empty where it is unknown.
  Index memory_bytes = 0;
  bool is_gpu = true;
};

struct DeviceOptions {
  /// The axes of the arrays, from the longest stride to the shortest. Other views are right, but slower.
  tasks::AxisOrder memory_order = tasks::row_major;
  /// The source region of one task. A region to run is a box of such tiles, cut off at the end of a home.
  Index3 tile;
  /// The largest region.
  Index3 home;
};

/// An operation, planned for one device.
class DeviceCodelet {
 public:
  virtual ~DeviceCodelet() = default;

  /// As "cuFFT" or "VkFFT".
  [[nodiscard]] virtual std::string description() const = 0;

  struct Outcome {
    /// 0 or an errno: ENOMEM where not even the smallest chunk fits the device.
    int error = 0;
    /// It may have stored something, and so cannot run again.
    bool has_committed = false;
    /// Time that went into planning and compiling, and says nothing of the device's speed.
    double preparation_seconds = 0;
    /// Moved between the host and the device.
    Index bytes_copied = 0;
  };

  /// As `CpuCodelet::run`, for blocks in host or device memory. A region of any size goes through the device
  /// in chunks whose copies overlap the arithmetic. Returns when all is stored.
  virtual Outcome run(const Box& region, tasks::View source, tasks::View destination,
                      double scale) noexcept = 0;

  /// For one block on each side, both on the device: queues the work on the caller's stream and returns.
  virtual Outcome enqueue(const tasks::Block& source, const tasks::Block& destination, double scale,
                          void* stream) noexcept = 0;
};

/// Any thread may call any function, of a device and of its codelets. They take turns.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual const DeviceDescription& description() const = 0;

  /// Cheap: what takes time waits for the first run. Null where the device has no form of the operation, or
  /// no room for one line or plane of it. The codelet keeps the device alive.
  [[nodiscard]] virtual std::unique_ptr<DeviceCodelet> plan(const tasks::Operation& operation,
                                                            const DeviceOptions& options) = 0;

  /// Zero-filled device memory, by an address that the host cannot touch. Throws Error.
  [[nodiscard]] virtual std::shared_ptr<std::byte> allocate(Index bytes) = 0;
  /// Locks host memory for faster copies until the result is destroyed. Null where that fails.
  [[nodiscard]] virtual std::shared_ptr<void> pin(std::byte* memory, Index bytes) = 0;

  /// Copies between blocks of one box, of which any may be on the device, and waits. Elements are a multiple
  /// of 4 bytes. Returns 0 or an errno.
  virtual int copy(const tasks::Block& from, const tasks::Block& to, Index element_bytes) noexcept = 0;
  /// Waits for what the caller has queued on its stream. Returns 0 or an errno.
  virtual int finish(void* stream) noexcept = 0;
};

[[nodiscard]] bool is_compiled_in(DeviceKind kind);

/// Silent, and empty where there is no driver. Leaves the process's signal handlers as they were.
std::vector<DeviceDescription> list_devices(DeviceKind kind);

/// The reason for an empty list, as a clause.
std::string why_no_devices(DeviceKind kind);

/// It uses at most `memory_limit` bytes for chunks and work areas, or what is free where that is 0. Throws
/// Error.
std::shared_ptr<Device> open_device(const DeviceDescription& description, Index memory_limit);

/// The device whose memory holds `pointer`, or null for host memory. It starts no driver that the process has
/// not started, and then takes nanoseconds. Throws Error for the memory of a GPU that cannot be used.
std::shared_ptr<Device> device_holding(const void* pointer);

}  // namespace poolfft::codelets
