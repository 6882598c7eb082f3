// `fftw_malloc` aligns only as far as its FFTW's vectors need. Ours may be wider, and lose a third of their
// speed where each one straddles two cache lines.
#pragma once

#include <cstddef>

#include <poolfft/export.hpp>

namespace poolfft::fftw {

/// Null for an array that is FFTW's to allocate. `free` works on the result too, as programs assume.
POOLFFT_API void* allocate_aligned(std::size_t bytes) noexcept;

/// False for an array that is FFTW's to free.
POOLFFT_API bool free_aligned(void* array) noexcept;

}  // namespace poolfft::fftw
