// The library's allocations, which the ranks of a node share where they can.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/memory/mapping.hpp"

namespace poolfft::runtime {

/// One allocation on each rank. Those of a node lie in one mapping, unless that failed.
struct Segment {
  /// Private memory. Throws Error.
  explicit Segment(Index bytes)
      : memory(bytes), parts{{memory.data(), static_cast<std::size_t>(memory.bytes())}} {}
  Segment() = default;

  /// The same on all ranks, and 0 for private memory.
  std::uint64_t id = 0;
  Mapping memory;
  /// For each rank of the node. Of private memory, only the own one is there.
  std::vector<std::span<std::byte>> parts;
  std::size_t own_part = 0;
  /// Undone before the memory goes.
  std::vector<std::shared_ptr<void>> pins;

  [[nodiscard]] std::span<std::byte> own() const { return parts[own_part]; }
  /// Keeps the own part's address and content, but other processes no longer share it. False where that
  /// fails.
  [[nodiscard]] bool unshare();
};

/// Where an array lies, in terms that another process of the node can use.
struct Address {
  std::uint64_t segment = 0;
  Index offset = 0;
  std::byte* in_owner = nullptr;
};

/// The segments that are alive. Any thread may use it.
class SegmentTable {
 public:
  void add(const std::shared_ptr<Segment>& segment);
  /// Null for memory that is not the library's.
  [[nodiscard]] std::shared_ptr<Segment> holding(const std::byte* pointer) const;
  /// Null if this rank does not have it mapped.
  [[nodiscard]] std::shared_ptr<Segment> find(std::uint64_t id) const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<Segment>> segments_;
};

}  // namespace poolfft::runtime
