#include "runtime/memory/mapping.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <cstring>
#include <mutex>
#include <vector>

#include <poolfft/error.hpp>

#include "tasks/tiling.hpp"

namespace poolfft::runtime {
namespace {

/// MADV_COLLAPSE, which older headers lack. Kernels before 6.1 refuse it.
constexpr int collapse_advice = 25;

}  // namespace

/// Starts on a huge page, so that the kernel can use those for all of it.
Mapping Mapping::reserve(Index bytes) {
  bytes = tasks::round_up(bytes, granule_bytes);
  const Index slack = bytes >= huge_page_bytes ? huge_page_bytes : 0;
  void* const start = mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  Mapping mapping;
  if (start == MAP_FAILED) return mapping;
  const auto address = static_cast<Index>(reinterpret_cast<std::uintptr_t>(start));
  const Index before = slack > 0 ? tasks::round_up(address, slack) - address : 0;
  mapping.data_ = static_cast<std::byte*>(start) + before;
  mapping.bytes_ = bytes;
  if (before > 0) munmap(start, before);
  if (slack > before) munmap(mapping.data_ + bytes, slack - before);
  return mapping;
}

Mapping::Mapping(Index bytes) {
  if (bytes == 0) return;
  *this = reserve(bytes);
  if (data_ == nullptr)
    throw Error(ErrorKind::memory, "the system refuses to map " + std::to_string(bytes) + " bytes");
  if (bytes >= huge_page_bytes) madvise(data_, bytes_, MADV_HUGEPAGE);
}

Mapping Mapping::of_file(int descriptor, Index bytes) {
  Mapping mapping = reserve(bytes);
  if (mapping.data_ == nullptr || mmap(mapping.data_, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                                       descriptor, 0) == MAP_FAILED) {
    return {};
  }
  if (bytes >= huge_page_bytes) madvise(mapping.data_, bytes, MADV_HUGEPAGE);
  return mapping;
}

Mapping::~Mapping() {
  if (data_ != nullptr) munmap(data_, bytes_);
}

bool make_private(std::span<std::byte> memory) {
  Mapping copy = Mapping::reserve(std::ssize(memory));
  if (copy.data_ == nullptr) return false;
  std::memcpy(copy.data_, memory.data(), memory.size());
  if (mremap(copy.data_, memory.size(), memory.size(), MREMAP_MAYMOVE | MREMAP_FIXED, memory.data()) ==
      MAP_FAILED)
    return false;
  copy.data_ = nullptr;
  return true;
}

// Most systems give shared memory no huge pages on their own, but they do on this request.
void fill_with_huge_pages(std::span<std::byte> memory) {
  for (; std::ssize(memory) >= huge_page_bytes; memory = memory.subspan(huge_page_bytes)) {
    *static_cast<volatile std::byte*>(memory.data()) = std::byte{0};
    if (madvise(memory.data(), huge_page_bytes, collapse_advice) != 0) return;
  }
}

void keep_for_ever(std::shared_ptr<const void> memory) {
  if (!memory) return;
  static std::mutex mutex;
  static auto& kept = *new std::vector<std::shared_ptr<const void>>;
  const std::lock_guard lock{mutex};
  kept.push_back(std::move(memory));
}

}  // namespace poolfft::runtime
