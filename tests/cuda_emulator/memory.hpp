// All memory that the emulator knows of. Device memory lies in a file that is mapped twice: the host gets
// addresses that fault, and queued work uses their backing.
#pragma once

#include <sys/types.h>

#include <cstddef>

#include "machine.hpp"

namespace poolfft::emulator {

struct Allocation {
  enum class Kind { device, imported, managed, pinned, registered };

  Kind kind = Kind::device;
  std::byte* start = nullptr;
  std::size_t bytes = 0;
  std::byte* backing = nullptr;
  Device* device = nullptr;
  std::uint64_t id = 0;
  /// Of an imported one: whose it is, what it is called there, and how often it is open.
  pid_t exporter = 0;
  std::uint64_t exported_id = 0;
  int openings = 1;

  [[nodiscard]] bool is_on_host() const { return kind == Kind::pinned || kind == Kind::registered; }
  [[nodiscard]] std::byte* backing_of(const void* pointer) const {
    return backing + (static_cast<const std::byte*>(pointer) - start);
  }
  [[nodiscard]] bool holds(const void* pointer, std::size_t count) const {
    return static_cast<const std::byte*>(pointer) - start + count <= bytes;
  }
};

/// Null for pageable memory.
const Allocation* allocation_holding(const void* pointer);

/// On the current device. It holds NaN.
void* allocate(Allocation::Kind kind, std::size_t bytes);
void register_pages(void* start, std::size_t bytes);
/// Refuses all but the start of an allocation of that kind.
void release(void* start, Allocation::Kind kind);
void release_all(const Device& device);

cudaIpcMemHandle_t export_allocation(const void* start);
void* import_allocation(const cudaIpcMemHandle_t& opaque);

/// The backing of a range that a kernel on `device` may touch, and else null.
std::byte* reach_from(const Device& device, const void* start, std::size_t bytes);

}  // namespace poolfft::emulator
