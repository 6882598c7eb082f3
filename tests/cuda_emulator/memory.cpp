#include "memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <string>

namespace poolfft::emulator {
namespace {

using Kind = Allocation::Kind;

constexpr std::size_t arena_bytes = std::size_t{64} << 30;
/// CUDA promises no more, and a program that counts on whole pages should notice.
constexpr std::size_t alignment = 256;
const std::size_t page_bytes = sysconf(_SC_PAGESIZE);

std::size_t whole_pages(std::size_t bytes) { return (bytes + page_bytes - 1) / page_bytes * page_bytes; }
std::size_t offset_in_page(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer) % page_bytes;
}

std::byte* map(std::size_t bytes, int protection, int file = -1, std::size_t offset = 0) {
  const int flags = MAP_NORESERVE | (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED);
  void* const start = mmap(nullptr, bytes, protection, flags, file, static_cast<off_t>(offset));
  require(start != MAP_FAILED, cudaErrorMemoryAllocation);
  return static_cast<std::byte*>(start);
}

void unmap(std::byte* start, std::size_t bytes) {
  munmap(start - offset_in_page(start), offset_in_page(start) + bytes);
}

struct Arena {
  Arena() { require(ftruncate(file, arena_bytes) == 0, cudaErrorMemoryAllocation); }

  int file = memfd_create("emulated device memory", MFD_CLOEXEC);
  std::byte* addresses = map(arena_bytes, PROT_NONE);
  std::byte* backing = map(arena_bytes, PROT_READ | PROT_WRITE, file);
};

const Arena& arena() {
  static const Arena one;
  return one;
}

std::map<const void*, Allocation>& allocations() {
  static auto& all = *new std::map<const void*, Allocation>;
  return all;
}

void* add(Allocation allocation) {
  static std::uint64_t ids = 0;
  allocation.id = ++ids;
  ++(allocation.is_on_host() ? control().counts.pinned_allocations : control().counts.allocations);
  allocations().emplace(allocation.start, allocation);
  return allocation.start;
}

/// The first gap, so that addresses come back as CUDA's do.
std::byte* free_addresses(std::size_t bytes) {
  std::byte* start = arena().addresses;
  for (const auto& [address, other] : allocations()) {
    if (other.kind != Kind::device) continue;
    if (start + whole_pages(alignment + bytes) < other.start) break;
    start = other.start - alignment + whole_pages(alignment + other.bytes);
  }
  require(start + alignment + bytes <= arena().addresses + arena_bytes, cudaErrorMemoryAllocation);
  return start + alignment;
}

void discard(const Allocation& allocation) {
  if (allocation.kind == Kind::device) {
    allocation.device->allocated_bytes -= static_cast<std::int64_t>(allocation.bytes);
    madvise(allocation.backing - alignment, whole_pages(alignment + allocation.bytes), MADV_REMOVE);
    // A graph that still uses it should fault.
    mprotect(allocation.backing - alignment, whole_pages(alignment + allocation.bytes), PROT_NONE);
    return;
  }
  if (allocation.kind != Kind::registered) unmap(allocation.start, allocation.bytes);
  if (allocation.backing != allocation.start) unmap(allocation.backing, allocation.bytes);
}

struct Handle {
  pid_t process;
  int file;
  int device;
  std::uint64_t id;
  std::size_t offset;
  std::size_t bytes;
};
static_assert(sizeof(Handle) <= sizeof(cudaIpcMemHandle_t));

}  // namespace

const Allocation* allocation_holding(const void* pointer) {
  auto above = allocations().upper_bound(pointer);
  if (above == allocations().begin()) return nullptr;
  const Allocation& below = (--above)->second;
  return below.holds(pointer, 1) ? &below : nullptr;
}

void* allocate(Kind kind, std::size_t bytes) {
  Device& device = current_device();
  if (bytes == 0) return nullptr;
  Allocation made{.kind = kind, .bytes = bytes, .device = &device};
  if (kind == Kind::device) {
    // No later allocation gets this range of the file, so that another process's mapping of freed memory
    // never shows what now lies at its addresses.
    static std::size_t file_used = 0;
    const Settings& settings = control().settings;
    const std::int64_t room = std::min(settings.memory_bytes, settings.usable_bytes) - device.allocated_bytes;
    require(
        room > 0 && bytes <= static_cast<std::size_t>(room) && file_used + alignment + bytes <= arena_bytes,
        cudaErrorMemoryAllocation);
    made.start = free_addresses(bytes);
    made.backing = arena().backing + file_used + alignment;
    file_used += whole_pages(alignment + bytes);
    device.allocated_bytes += static_cast<std::int64_t>(bytes);
    control().counts.peak_bytes = std::max(control().counts.peak_bytes, device.allocated_bytes);
  } else {
    made.backing = made.start = map(bytes, PROT_READ | PROT_WRITE);
  }
  std::memset(made.backing, 0xff, bytes);
  return add(made);
}

void register_pages(void* start, std::size_t bytes) {
  Device& device = current_device();
  auto* const first = static_cast<std::byte*>(start);
  require(first != nullptr && bytes > 0);
  const auto above = allocations().upper_bound(start);
  require(allocation_holding(start) == nullptr &&
              (above == allocations().end() || above->second.start >= first + bytes),
          cudaErrorHostMemoryAlreadyRegistered);
  // A device keeps the pages, whatever is later mapped at their addresses. Linux can give a second mapping of
  // shared pages only.
  const std::size_t before = offset_in_page(start);
  void* const pages = mremap(first - before, 0, before + bytes, MREMAP_MAYMOVE);
  add({Kind::registered, first, bytes, pages == MAP_FAILED ? first : static_cast<std::byte*>(pages) + before,
       &device});
}

void release(void* start, Kind kind) {
  const auto known = allocations().find(start);
  require(known != allocations().end() && known->second.kind == kind,
          kind == Kind::registered ? cudaErrorHostMemoryNotRegistered : cudaErrorInvalidValue);
  if (--known->second.openings > 0) return;
  discard(known->second);
  allocations().erase(known);
}

void release_all(const Device& device) {
  std::erase_if(allocations(), [&](const auto& entry) {
    if (entry.second.device == &device) discard(entry.second);
    return entry.second.device == &device;
  });
}

cudaIpcMemHandle_t export_allocation(const void* start) {
  const Allocation* const own = allocation_holding(start);
  require(own != nullptr && own->kind == Kind::device && own->start == start);
  const Handle handle{getpid(),
                      arena().file,
                      own->device->number,
                      own->id,
                      static_cast<std::size_t>(own->backing - arena().backing) - alignment,
                      own->bytes};
  cudaIpcMemHandle_t opaque{};
  std::memcpy(&opaque, &handle, sizeof handle);
  return opaque;
}

void* import_allocation(const cudaIpcMemHandle_t& opaque) {
  Device& device = current_device();
  Handle handle{};
  std::memcpy(&handle, &opaque, sizeof handle);
  require(handle.process != getpid(), cudaErrorDeviceUninitialized);
  require(handle.device == device.number || control().settings.has_peer_access,
          cudaErrorPeerAccessUnsupported);
  for (auto& [start, known] : allocations()) {
    if (known.exporter != handle.process || known.exported_id != handle.id || known.device != &device)
      continue;
    ++known.openings;
    return known.start;
  }
  const std::string path = "/proc/" + std::to_string(handle.process) + "/fd/" + std::to_string(handle.file);
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  require(file >= 0, cudaErrorMapBufferObjectFailed);
  std::byte* const backing = map(alignment + handle.bytes, PROT_READ | PROT_WRITE, file, handle.offset);
  close(file);
  return add({Kind::imported, map(alignment + handle.bytes, PROT_NONE) + alignment, handle.bytes,
              backing + alignment, &device, 0, handle.process, handle.id});
}

std::byte* reach_from(const Device& device, const void* start, std::size_t bytes) {
  const Allocation* const known = allocation_holding(start);
  if (known == nullptr || !known->holds(start, bytes)) return nullptr;
  const bool is_private = known->kind == Kind::device || known->kind == Kind::imported;
  const bool is_near = known->device == &device || std::ranges::count(device.peers, known->device) > 0;
  return is_private && !is_near ? nullptr : known->backing_of(start);
}

}  // namespace poolfft::emulator
