// The arithmetic of tasks on a device with its own memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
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
  const void* opencl_id = nullptr;
};

struct DeviceOptions {
  /// The axes of the arrays, from the longest stride to the shortest. Other views are right, but slower.
  tasks::AxisOrder memory_order = tasks::row_major;
  /// The source region of one task. A region to run is a box of such tiles, cut off at the end of a home.
  Index3 tile;
  /// The largest region.
  Index3 home;
  /// For its buffers and the device's workspace arrays together. 0 leaves only the device's own limit.
  Index memory_limit = 0;
};

/// The end of work that a device does by itself. Both give 0 or an errno. The device must outlive it.
class Completion {
 public:
  virtual ~Completion() = default;
  /// Nothing while the work goes on.
  [[nodiscard]] virtual std::optional<int> poll() noexcept = 0;
  virtual int wait() noexcept = 0;
};

/// An allocation on a device, in terms with which another process of the machine can map it. Plain bytes.
struct SharedAllocation {
  /// No other allocation of its process ever has it. 0 where it cannot be shared.
  std::uint64_t id = 0;
  std::uintptr_t start = 0;
  Index bytes = 0;
  std::array<std::byte, 64> handle{};
};

/// Between blocks of one box in host memory, of which one is a dense part of a pinned buffer.
struct HostCopy {
  tasks::Block from;
  tasks::Block to;
  tasks::AxisOrder order;
  Index element_bytes = 0;
};
using HostCopier = std::function<void(const HostCopy&)>;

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
    /// Of work that was only started.
    std::unique_ptr<Completion> completion;
  };

  /// As `CpuCodelet::run`, for blocks in host or device memory. A region of any size goes through the device
  /// in chunks whose copies overlap the arithmetic. Returns when all is stored.
  virtual Outcome run(const Box& region, tasks::View source, tasks::View destination,
                      double scale) noexcept = 0;

  /// The same for one of many regions. It returns while its last chunk is still leaving, so that the next
  /// region can arrive meanwhile, and `stage` makes the host's copies.
  virtual Outcome run_in_series(const Box& region, tasks::View source, tasks::View destination, double scale,
                                const HostCopier& stage) noexcept = 0;

  /// As `run`, but it need not wait where all host memory is pinned. All blocks are in use until the
  /// outcome's completion.
  virtual Outcome start(const Box& region, tasks::View source, tasks::View destination,
                        double scale) noexcept = 0;

  /// For blocks on the device: queues the work on the caller's stream and returns. In a stream that is being
  /// captured, it can do only what it has done before, and the device keeps what that uses while it has
  /// codelets.
  virtual Outcome enqueue(const Box& region, tasks::View source, tasks::View destination, double scale,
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
  /// The same for the library's own use: it holds anything, `device_holding` need not know it, and it is null
  /// where there is no room. It counts towards `memory_limit` and that of any codelet, and leaves them a
  /// quarter.
  [[nodiscard]] virtual std::shared_ptr<std::byte> allocate_workspace(Index bytes, Index memory_limit) = 0;
  /// Of the allocation that holds `pointer`.
  [[nodiscard]] virtual SharedAllocation share(const std::byte* pointer) noexcept = 0;
  /// Maps another process's allocation for this device's tasks. Null where that fails.
  [[nodiscard]] virtual std::shared_ptr<std::byte> map(const SharedAllocation& allocation) = 0;
  /// Locks host memory for faster copies until the result is destroyed. Null where that fails.
  [[nodiscard]] virtual std::shared_ptr<void> pin(std::byte* memory, Index bytes) = 0;

  /// Copies between blocks of one box, of which any may be on the device, and waits. Elements are a multiple
  /// of 4 bytes. Returns 0 or an errno.
  virtual int copy(const tasks::Block& from, const tasks::Block& to, Index element_bytes) noexcept = 0;
  /// The same, as `DeviceCodelet::start`. Earlier work on these blocks must have ended.
  virtual DeviceCodelet::Outcome start_copy(const tasks::Block& from, const tasks::Block& to,
                                            Index element_bytes, Index memory_limit) noexcept = 0;
  /// Queues it on the caller's stream, for blocks of one box on the device. Returns 0 or an errno.
  virtual int multiply(const tasks::Product& product, const tasks::Block& values, const tasks::Block& factors,
                       void* stream) noexcept = 0;
  /// Waits for what the caller has queued on its stream, and what codelets have on any. Returns 0 or an
  /// errno.
  virtual int finish(void* stream) noexcept = 0;
  /// Whether the caller records the stream's work in a CUDA graph.
  [[nodiscard]] virtual bool is_capturing(void* stream) noexcept = 0;
  /// Calls the user's code with this device current, and then leaves the thread as it was.
  virtual void with_current(const std::function<void()>& function) = 0;
};

/// What lies behind the last errno that a device gave this thread: the call that failed, and the driver's own
/// words. Asking clears it.
std::string take_device_error();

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

/// Whether it is a device's memory that the host may touch too.
bool is_managed(const void* pointer);

}  // namespace poolfft::codelets
