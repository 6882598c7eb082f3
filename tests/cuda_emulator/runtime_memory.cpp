// The entries of libcudart for memory and copies, by the manual's "API synchronization behavior".
#include <climits>
#include <cstring>

#include "memory.hpp"
#include "streams.hpp"

namespace poolfft::emulator {
namespace {

using Kind = Allocation::Kind;

cudaError_t allocate_into(void** pointer, Kind kind, std::size_t bytes) {
  return call([&] {
    require_no_capture();
    *pointer = allocate(kind, bytes);
  });
}

cudaError_t free_when_idle(void* pointer, Kind kind) {
  return call([&] {
    require_no_capture();
    if (pointer == nullptr) return void(current_device());
    const Allocation* const known = allocation_holding(pointer);
    if (known != nullptr && known->kind == Kind::managed && kind == Kind::device) kind = Kind::managed;
    if (known != nullptr) drain(*known->device);
    release(pointer, kind);
  });
}

/// One end of a copy.
struct End {
  End(const void* pointer, std::size_t row_pitch, std::size_t width, std::size_t height)
      : known(allocation_holding(pointer)),
        data(known != nullptr ? known->backing_of(pointer)
                              : static_cast<std::byte*>(const_cast<void*>(pointer))),
        pitch(row_pitch) {
    require(pointer != nullptr && (known == nullptr || known->holds(pointer, (height - 1) * pitch + width)));
  }
  [[nodiscard]] bool is_pageable() const { return known == nullptr; }
  [[nodiscard]] bool is_on_device() const { return known != nullptr && !known->is_on_host(); }
  [[nodiscard]] bool may_be(bool on_device) const {
    return is_on_device() == on_device || (known != nullptr && known->kind == Kind::managed);
  }

  const Allocation* known;
  std::byte* data;
  std::size_t pitch;
};

void count_copy(const End& to, const End& from, std::int64_t bytes) {
  Counts& counts = control().counts;
  ++counts.copies;
  counts.device_traffic += (to.is_on_device() ? bytes : 0) + (from.is_on_device() ? bytes : 0);
  if (to.is_on_device() == from.is_on_device()) return;
  (to.is_on_device() ? counts.bytes_to_device : counts.bytes_to_host) += bytes;
  if (to.is_pageable() || from.is_pageable()) counts.pageable_bytes += bytes;
}

void copy_rows(const End& to, const End& from, std::size_t width, std::size_t height) {
  for (std::size_t row = 0; row < height; ++row)
    std::memmove(to.data + row * to.pitch, from.data + row * from.pitch, width);
}

cudaError_t copy(void* destination, std::size_t to_pitch, const void* source, std::size_t from_pitch,
                 std::size_t width, std::size_t height, cudaMemcpyKind kind, cudaStream_t handle,
                 bool is_async) {
  return call([&] {
    Stream& stream = stream_of(handle);
    if (width == 0 || height == 0) return;
    require(
        width <= std::min(to_pitch, from_pitch) && (height == 1 || std::max(to_pitch, from_pitch) <= INT_MAX),
        cudaErrorInvalidPitchValue);
    const End to{destination, to_pitch, width, height};
    End from{source, from_pitch, width, height};
    require(kind == cudaMemcpyDefault ||
            (to.may_be(kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice) &&
             from.may_be(kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice)));
    count_copy(to, from, static_cast<std::int64_t>(width * height));

    // Pageable memory has been read on return, though it need not have arrived.
    const bool is_staged = from.is_pageable() && to.is_on_device() && !stream.capture;
    const auto staging = std::make_shared<std::vector<std::byte>>(is_staged ? width * height : 0);
    if (is_staged) {
      if (!is_async) wait_for(stream.end());
      const End staged{staging->data(), width, width, height};
      copy_rows(staged, from, width, height);
      from = staged;
    }
    const bool is_awaited = is_async ? to.is_pageable() && !stream.capture
                                     : !is_staged && !(to.is_on_device() && from.is_on_device());
    enqueue(stream, [to, from, width, height, staging] {
      copy_rows(to, from, width, height);
      return cudaSuccess;
    });
    if (is_awaited) wait_for(stream.end());
  });
}

}  // namespace

POOLFFT_ENTRY(cudaError_t, cudaMalloc)(void** pointer, size_t bytes) {
  return allocate_into(pointer, Kind::device, bytes);
}
POOLFFT_ENTRY(cudaError_t, cudaMallocManaged)(void** pointer, size_t bytes, unsigned) {
  return allocate_into(pointer, Kind::managed, bytes);
}
POOLFFT_ENTRY(cudaError_t, cudaHostAlloc)(void** pointer, size_t bytes, unsigned) {
  return allocate_into(pointer, Kind::pinned, bytes);
}
POOLFFT_ENTRY(cudaError_t, cudaMallocHost)(void** pointer, size_t bytes) {
  return allocate_into(pointer, Kind::pinned, bytes);
}
POOLFFT_ENTRY(cudaError_t, cudaMallocPitch)(void** pointer, size_t* pitch, size_t width, size_t height) {
  *pitch = (width + 511) / 512 * 512;
  return allocate_into(pointer, Kind::device, *pitch * height);
}
POOLFFT_ENTRY(cudaError_t, cudaHostRegister)(void* pointer, size_t bytes, unsigned) {
  return call([&] { register_pages(pointer, bytes); });
}

POOLFFT_ENTRY(cudaError_t, cudaFree)(void* pointer) { return free_when_idle(pointer, Kind::device); }
POOLFFT_ENTRY(cudaError_t, cudaFreeHost)(void* pointer) { return free_when_idle(pointer, Kind::pinned); }
POOLFFT_ENTRY(cudaError_t, cudaHostUnregister)(void* pointer) {
  return free_when_idle(pointer, Kind::registered);
}

POOLFFT_ENTRY(cudaError_t, cudaIpcGetMemHandle)(cudaIpcMemHandle_t* handle, void* pointer) {
  return call([&] { *handle = export_allocation(pointer); });
}
POOLFFT_ENTRY(cudaError_t, cudaIpcOpenMemHandle)(void** pointer, cudaIpcMemHandle_t handle, unsigned flags) {
  return call([&] {
    require(flags == cudaIpcMemLazyEnablePeerAccess);
    *pointer = import_allocation(handle);
  });
}
POOLFFT_ENTRY(cudaError_t, cudaIpcCloseMemHandle)(void* pointer) {
  return free_when_idle(pointer, Kind::imported);
}

POOLFFT_ENTRY(cudaError_t, cudaMemGetInfo)(size_t* free, size_t* total) {
  return call([&] {
    *total = control().settings.memory_bytes;
    *free = std::max<std::int64_t>(0, control().settings.memory_bytes - current_device().allocated_bytes);
  });
}

POOLFFT_ENTRY(cudaError_t, cudaPointerGetAttributes)(cudaPointerAttributes* facts, const void* pointer) {
  return call([&] {
    const Allocation* const known = allocation_holding(pointer);
    *facts = {};
    facts->type = known == nullptr               ? cudaMemoryTypeUnregistered
                  : known->is_on_host()          ? cudaMemoryTypeHost
                  : known->kind == Kind::managed ? cudaMemoryTypeManaged
                                                 : cudaMemoryTypeDevice;
    facts->device = known != nullptr ? known->device->number : cudaInvalidDeviceId;
    if (known != nullptr) facts->devicePointer = const_cast<void*>(pointer);
    if (facts->type != cudaMemoryTypeDevice) facts->hostPointer = const_cast<void*>(pointer);
  });
}

POOLFFT_ENTRY(cudaError_t, cudaMemcpy)(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return copy(to, bytes, from, bytes, bytes, 1, kind, nullptr, false);
}
POOLFFT_ENTRY(cudaError_t, cudaMemcpyAsync)
(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy(to, bytes, from, bytes, bytes, 1, kind, stream, true);
}
POOLFFT_ENTRY(cudaError_t, cudaMemcpy2D)
(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
 cudaMemcpyKind kind) {
  return copy(to, to_pitch, from, from_pitch, width, height, kind, nullptr, false);
}
POOLFFT_ENTRY(cudaError_t, cudaMemcpy2DAsync)
(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
 cudaMemcpyKind kind, cudaStream_t stream) {
  return copy(to, to_pitch, from, from_pitch, width, height, kind, stream, true);
}

POOLFFT_ENTRY(cudaError_t, cudaMemsetAsync)(void* pointer, int value, size_t bytes, cudaStream_t handle) {
  return call([&] {
    Stream& stream = stream_of(handle);
    if (bytes == 0) return;
    const End to{pointer, bytes, bytes, 1};
    require(!to.is_pageable());
    control().counts.device_traffic += static_cast<std::int64_t>(bytes);
    enqueue(stream, [=] {
      std::memset(to.data, value, bytes);
      return cudaSuccess;
    });
  });
}
POOLFFT_ENTRY(cudaError_t, cudaMemset)(void* pointer, int value, size_t bytes) {
  return emulated_cudaMemsetAsync(pointer, value, bytes, nullptr);
}

}  // namespace poolfft::emulator
