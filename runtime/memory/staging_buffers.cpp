#include "runtime/memory/staging_buffers.hpp"

#include <poolfft/error.hpp>

namespace poolfft::runtime {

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
    try {
      best = buffers_.emplace_back(std::make_unique<Buffer>(Buffer{Mapping{bytes}})).get();
    } catch (const Error&) {
      return nullptr;
    }
    bytes_ += best->memory.bytes();
  }
  if (device != nullptr && !best->pin) best->pin = device->pin(best->memory.data(), best->memory.bytes());
  best->is_used = true;
  return best;
}

}  // namespace poolfft::runtime
