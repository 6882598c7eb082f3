#pragma once

// Compiles a function for each SIMD width. The resolver that picks a clone runs before the thread sanitizer
// is ready.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define POOLFFT_WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define POOLFFT_WIDEST_VECTORS
#endif
