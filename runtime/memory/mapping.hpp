// Memory straight from the kernel: zero-filled, and costing nothing until it is touched.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include <poolfft/box.hpp>

namespace poolfft::runtime {

inline constexpr Index page_bytes = Index{4} << 10;
/// A multiple of every page size in use.
inline constexpr Index granule_bytes = Index{64} << 10;
inline constexpr Index huge_page_bytes = Index{2} << 20;

class Mapping {
 public:
  Mapping() = default;
  /// Private to this process, in huge pages where it is large. Throws Error.
  explicit Mapping(Index bytes);
  /// Of a whole file of whole granules, and shared. Empty where that fails.
  static Mapping of_file(int descriptor, Index bytes);

  Mapping(Mapping&& other) noexcept { *this = std::move(other); }
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] Index bytes() const { return bytes_; }

 private:
  friend bool make_private(std::span<std::byte> memory);
  static Mapping reserve(Index bytes);

  std::byte* data_ = nullptr;
  Index bytes_ = 0;
};

/// Fills shared memory with huge pages where the kernel can. Z lines touch a page for each point.
void fill_with_huge_pages(std::span<std::byte> memory);

/// Keeps the address and the content, but other processes no longer share it. False where that fails.
[[nodiscard]] bool make_private(std::span<std::byte> memory);

/// For what an abandoned MPI request may still touch, or what a child of fork cannot end.
void keep_for_ever(std::shared_ptr<const void> memory);

}  // namespace poolfft::runtime
