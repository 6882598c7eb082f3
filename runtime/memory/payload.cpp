#include "runtime/memory/payload.hpp"

#if __has_include(<mpi-ext.h>) && defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

#include <cstring>

#include "tasks/problem.hpp"

namespace poolfft::runtime {

Payload Payload::packed_at(std::byte* memory) const {
  return {{block.box, memory, tasks::dense_strides_in(order, block.box.shape, element_bytes)},
          element_bytes,
          order};
}

bool Payload::is_packed() const {
  const Index3 packed = packed_at(nullptr).block.strides;
  return std::ranges::all_of(
      order, [&](int axis) { return block.box.shape[axis] == 1 || block.strides[axis] == packed[axis]; });
}

int copy(const Payload& from, const Payload& to) {
  if (codelets::Device* device = from.device != nullptr ? from.device : to.device)
    return device->copy(from.block, to.block, from.element_bytes);
  const auto [slow, middle, fast] = from.order;
  const Index3& shape = from.block.box.shape;
  const Index3& read = from.block.strides;
  const Index3& written = to.block.strides;
  const Index run = read[fast] == from.element_bytes && written[fast] == from.element_bytes ? shape[fast] : 1;
  for (Index i = 0; i < shape[slow]; ++i) {
    for (Index j = 0; j < shape[middle]; ++j) {
      for (Index k = 0; k < shape[fast]; k += run) {
        std::memcpy(to.block.data + i * written[slow] + j * written[middle] + k * written[fast],
                    from.block.data + i * read[slow] + j * read[middle] + k * read[fast],
                    run * from.element_bytes);
      }
    }
  }
  return 0;
}

bool mpi_is_cuda_aware() {
#if (defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
  return MPIX_Query_cuda_support() == 1;
#else
  return false;
#endif
}

StagingBuffers::Buffer* StagingBuffers::take(Index bytes, Index limit, codelets::Device* device) {
  Buffer* best = nullptr;
  for (const std::unique_ptr<Buffer>& buffer : buffers_) {
    if (buffer->is_used || buffer->memory.bytes() < bytes) continue;
    if (best == nullptr || buffer->memory.bytes() < best->memory.bytes()) best = buffer.get();
  }
  if (best == nullptr) {
    // None that is free is large enough, so they only take up room.
    std::erase_if(buffers_, [&](const std::unique_ptr<Buffer>& buffer) {
      const bool goes = !buffer->is_used && bytes > limit - bytes_;
      if (goes) bytes_ -= buffer->memory.bytes();
      return goes;
    });
    if (bytes > limit - bytes_) return nullptr;
    best = buffers_.emplace_back(std::make_unique<Buffer>(Buffer{Mapping{bytes}})).get();
    bytes_ += best->memory.bytes();
  }
  if (device != nullptr && !best->pin) best->pin = device->pin(best->memory.data(), best->memory.bytes());
  best->is_used = true;
  return best;
}

}  // namespace poolfft::runtime
