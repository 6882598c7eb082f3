#pragma once

#include <cstdio>
#include <cstdlib>

namespace poolfft::fuzz {

/// Aborts, so that libFuzzer keeps the input.
inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "This does not hold: %s\n", promise);
  std::abort();
}

}  // namespace poolfft::fuzz
