// Builds the kernels of one precision. Highway includes this once for each target, so it has no guard.
// NOLINTBEGIN(misc-definitions-in-headers)
#include <hwy/highway.h>

#include <cstring>
#include <numeric>
#include <utility>

#include "codelets/cpu/simd/kernels.hpp"
#include "codelets/cpu/simd/roots.hpp"

HWY_BEFORE_NAMESPACE();
namespace poolfft::codelets::simd::HWY_NAMESPACE {
namespace {

// Each needs those before it.
#include "codelets/cpu/simd/vector-inl.hpp"

#include "codelets/cpu/simd/butterflies-inl.hpp"

#include "codelets/cpu/simd/passes-inl.hpp"

#include "codelets/cpu/simd/mirror-inl.hpp"

#include "codelets/cpu/simd/short_lines-inl.hpp"

#include "codelets/cpu/simd/tile_rows-inl.hpp"

#include "codelets/cpu/simd/row_sums-inl.hpp"

template <int Radix>
void add_radix(Kernels& kernels) {
  Kernels::ForRadix& entry = kernels.unrolled[Radix];
  // A length needs the largest radices only once, and they take the longest to compile.
  constexpr bool first_only = Radix == 1 || Radix > 20;
  entry.plain.single = run_pass<Radix, Factors::none, Vector>;
  entry.scaled.single = run_pass<Radix, Factors::scale, Vector>;
  if constexpr (!first_only) entry.twiddled.single = run_pass<Radix, Factors::twiddles, Vector>;
  // These two serve Rader's convolutions.
  constexpr bool is_rare = Radix == 11 || Radix == 13;
  // Twins of larger radices lose more to spilled registers than they gain.
  if constexpr (2 * vector_bytes == cache_line_bytes && Radix >= 4 && Radix <= 16 && !is_rare) {
    entry.plain.twin = run_pass<Radix, Factors::none, Twin>;
    entry.scaled.twin = run_pass<Radix, Factors::scale, Twin>;
    entry.twiddled.twin = run_pass<Radix, Factors::twiddles, Twin>;
  }
  if constexpr (!first_only && !is_rare && Radix > 2 && Radix >= lanes)
    entry.turning = run_turning_pass<Radix>;
  if constexpr (lanes >= 4 && Radix >= lanes && Radix <= registers && !is_rare)
    entry.short_lines = run_short_lines<Radix>;
#if HWY_TARGET == HWY_AVX3
  if constexpr (Radix > 8 && Radix % lanes == 0) {
    entry.short_real_lines = run_short_real_lines<Radix>;
    entry.short_spectra = run_short_spectra<Radix>;
  }
#endif
}

template <int... Radices>
void add_radices(Kernels& kernels) {
  (add_radix<Radices>(kernels), ...);
}

void fill(Kernels& kernels) {
  kernels.lanes = lanes;
  kernels.element_bytes = element_bytes;
  kernels.registers = registers;
  kernels.broadcasts_twiddles = broadcasts_twiddles;
  kernels.has_masks = has_masks;
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  // Few machines need this target, so it gets little of the compile time.
  add_radices<1, 2, 3, 4, 5, 8>(kernels);
#else
  add_radices<1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 15, 16, 20>(kernels);
#endif
#if HWY_TARGET == HWY_AVX3
  add_radices<24, 25, 32>(kernels);
#endif
  kernels.odd_radix.scaled.single = run_pass<any_odd_radix, Factors::scale, Vector>;
  kernels.odd_radix.plain = kernels.odd_radix.scaled;
  kernels.odd_radix.twiddled.single = run_pass<any_odd_radix, Factors::twiddles, Vector>;
  kernels.copy_rows = copy_rows;
  kernels.unpack_spectrum = run_mirror_pass<true>;
  kernels.pack_spectrum = run_mirror_pass<false>;
  kernels.transpose = run_transposition<element_bytes>;
  kernels.transpose_reals = run_transposition<sizeof(Real)>;
  kernels.pair_rows = pair_rows;
  kernels.unpair_rows = unpair_rows;
  kernels.unpack_rows = mirror_rows<true>;
  kernels.pack_rows = mirror_rows<false>;
  kernels.reflect_rows = reflect_rows;
  kernels.multiply_rows = multiply_rows;
  kernels.multiply_tile = multiply_tile;
  kernels.sum_real_rows = run_real_sums;
  kernels.sum_complex_rows = run_complex_sums;
}

}  // namespace
}  // namespace poolfft::codelets::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace poolfft::codelets::simd {

template <>
const std::vector<Kernels>& runnable_kernels<Real>() {
  static const std::vector<Kernels> runnable = [] {
    std::vector<Kernels> list;
    const Fillers fillers = POOLFFT_FILLERS(fill);
    const std::array names{"AVX-512", "AVX2", "NEON", "portable"};
    const std::array<std::int64_t, 4> targets{HWY_AVX3, HWY_AVX2, HWY_NEON, HWY_STATIC_TARGET};
    const std::int64_t supported = hwy::SupportedTargets() | HWY_STATIC_TARGET;
    const auto precision = sizeof(Real) == 4 ? tasks::Precision::float32 : tasks::Precision::float64;
    for (std::size_t index = 0; index < fillers.size(); ++index) {
      if (fillers[index] == nullptr || (supported & targets[index]) == 0) continue;
      fillers[index](list.emplace_back(Kernels{.target = names[index], .precision = precision}));
      whole_kernel_fillers<Real>()[index](list.back());
    }
    if (list.size() > 1 && list[1].target == "AVX2") list[0].narrower = &list[1];
    return list;
  }();
  return runnable;
}

}  // namespace poolfft::codelets::simd
#endif
// NOLINTEND(misc-definitions-in-headers)
