// Values that depend on a counter alone, so that any thread can make any part of a grid.
#pragma once

#include <cstdint>

#include "bench/harness/element_type.hpp"

namespace poolfft::bench {

/// SplitMix64.
inline std::uint64_t random_bits(std::uint64_t counter) {
  std::uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

/// Each part is uniform within ±2^31 `unit`.
template <class T>
T random_value(std::uint64_t counter, RealOf<T> unit) {
  const std::uint64_t bits = random_bits(counter);
  const auto first = static_cast<RealOf<T>>(static_cast<std::int32_t>(bits)) * unit;
  if constexpr (std::is_floating_point_v<T>) {
    return first;
  } else {
    return {first, static_cast<RealOf<T>>(static_cast<std::int32_t>(bits >> 32U)) * unit};
  }
}

}  // namespace poolfft::bench
