// Builds the kernels of one precision. Highway includes this once for each target, so it has no guard.
// NOLINTBEGIN(misc-definitions-in-headers)
#include <hwy/highway.h>

#include <cstring>
#include <numeric>
#include <utility>

#include "codelets/cpu/simd/kernels.hpp"
#include "codelets/cpu/simd/roots.hpp"

#define POOLFFT_UNROLL _Pragma("GCC unroll 32")

HWY_BEFORE_NAMESPACE();
namespace poolfft::codelets::simd::HWY_NAMESPACE {
namespace {

// Each needs those before it.
#include "codelets/cpu/simd/vector-inl.hpp"

#include "codelets/cpu/simd/butterflies-inl.hpp"

#include "codelets/cpu/simd/passes-inl.hpp"

#include "codelets/cpu/simd/mirror-inl.hpp"

#include "codelets/cpu/simd/short_lines-inl.hpp"

#include "codelets/cpu/simd/tiny_real_lines-inl.hpp"

#include "codelets/cpu/simd/row_sums-inl.hpp"

constexpr int registers = HWY_TARGET == HWY_AVX3 ? 32 : 16;

template <int Radix>
void add_radix(Kernels& kernels) {
  Kernels::ForRadix& entry = kernels.unrolled[Radix];
  // A length needs the largest radices only once, and they take the longest to compile.
  constexpr bool first_only = Radix == 1 || Radix > 20;
  entry.plain.single = run_pass<Radix, Factors::none, Vector>;
  entry.scaled.single = run_pass<Radix, Factors::scale, Vector>;
  if constexpr (!first_only) entry.twiddled.single = run_pass<Radix, Factors::twiddles, Vector>;
  // Twins of larger radices lose more to spilled registers than they gain.
  if constexpr (2 * vector_bytes == cache_line_bytes && Radix >= 4 && Radix <= 16) {
    entry.plain.twin = run_pass<Radix, Factors::none, Twin>;
    entry.scaled.twin = run_pass<Radix, Factors::scale, Twin>;
    entry.twiddled.twin = run_pass<Radix, Factors::twiddles, Twin>;
  }
  if constexpr (!first_only && Radix > 2 && Radix >= lanes) entry.turning = run_turning_pass<Radix>;
  if constexpr (lanes >= 4 && Radix >= lanes && Radix <= registers)
    entry.short_lines = run_short_lines<Radix>;
#if HWY_TARGET == HWY_AVX3
  if constexpr (Radix > 8 && Radix % lanes == 0) {
    entry.short_real_lines = run_short_real_lines<Radix>;
    entry.short_spectra = run_short_spectra<Radix>;
  }
  if constexpr (Radix % 4 == 0 && Radix < registers) {
    entry.tiny_real_lines = run_tiny_real_lines<Radix>;
    entry.tiny_spectra = run_tiny_spectra<Radix>;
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
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  // Few machines need this target, so it gets little of the compile time.
  add_radices<1, 2, 3, 4, 5, 8>(kernels);
#else
  add_radices<1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 16, 20>(kernels);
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
    const auto add = [&list](const char* name, bool runs, void (*fill)(Kernels&)) {
      if (fill == nullptr || !runs) return;
      const auto precision = sizeof(Real) == 4 ? tasks::Precision::float32 : tasks::Precision::float64;
      fill(list.emplace_back(Kernels{.target = name, .precision = precision}));
    };
    const std::int64_t supported = hwy::SupportedTargets();
    add("AVX-512", (supported & HWY_AVX3) != 0, HWY_CHOOSE_AVX3(fill));
    add("AVX2", (supported & HWY_AVX2) != 0, HWY_CHOOSE_AVX2(fill));
    add("NEON", (supported & HWY_NEON) != 0, HWY_CHOOSE_NEON(fill));
#if HWY_STATIC_TARGET == HWY_SCALAR || HWY_STATIC_TARGET == HWY_EMU128
    add("portable", true, HWY_STATIC_DISPATCH(fill));
#endif
    if (list.size() > 1 && list[1].target == "AVX2") list[0].narrower = &list[1];
    return list;
  }();
  return runnable;
}

}  // namespace poolfft::codelets::simd
#endif
// NOLINTEND(misc-definitions-in-headers)
