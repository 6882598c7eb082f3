#include "bench/harness/pages.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <poolfft/error.hpp>

#include "bench/harness/process_usage.hpp"

namespace poolfft::bench {

std::shared_ptr<void> allocate_pages(const Problem& problem, Index bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  const auto size = static_cast<std::size_t>(bytes);
  const std::size_t mapped = size + 2 * huge_page;
  const std::optional<Index> available = available_bytes();
  void* const base = available && bytes > *available
                         ? MAP_FAILED
                         : mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) {
    throw Error{ErrorKind::memory, fmt::format("no memory for another array of {} bytes; --peers can leave "
                                               "some peers out",
                                               bytes)};
  }
  if (!problem.host_arrays) madvise(base, mapped, MADV_HUGEPAGE);

  void* aligned = base;
  std::size_t space = mapped;
  std::align(huge_page, size, aligned, space);
  return {aligned, [base, mapped](void*) { munmap(base, mapped); }};
}

}  // namespace poolfft::bench
