#include "fftw/aligned_arrays.hpp"

#include <cstdlib>

#include "fftw/address_table.hpp"
#include "fftw/settings.hpp"

namespace poolfft::fftw {
namespace {

struct Allocation {};

/// Some builds of FFTW have an allocator of their own.
constinit AddressTable<Allocation> allocations;

}  // namespace

void* allocate_aligned(std::size_t bytes) noexcept {
  constexpr std::size_t least_bytes = std::size_t{64} << 10U;
  constexpr std::size_t cache_line_bytes = 64;
  void* array = nullptr;
  if (bytes < least_bytes || settings().share == Share::none ||
      posix_memalign(&array, cache_line_bytes, bytes) != 0)
    return nullptr;
  allocations.insert(array, std::make_unique<Allocation>());
  return array;
}

bool free_aligned(void* array) noexcept {
  if (!allocations.remove(array)) return false;
  std::free(array);
  return true;
}

}  // namespace poolfft::fftw
