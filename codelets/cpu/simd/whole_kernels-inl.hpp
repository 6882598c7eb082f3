// Builds the kernels of one precision that take a whole line in one butterfly, apart from the others so that
// both compile at once. Highway includes this once for each target, so it has no guard.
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

#include "codelets/cpu/simd/whole_lines-inl.hpp"

#if HWY_TARGET == HWY_AVX3
template <int Length>
void add_real_length(Kernels& kernels) {
  kernels.whole[Length].real_rows = run_real_rows<Length>;
  kernels.whole[Length].spectrum_rows = run_spectrum_rows<Length>;
}
#endif

template <int Length>
void add_length(Kernels& kernels) {
  kernels.whole[Length].columns = run_columns<Length>;
  // The longer ones take the longest to compile, and gain the least.
  constexpr bool is_common = Length <= 48 && Length % 4 == 0;
  if constexpr (Length <= registers || is_common) kernels.whole[Length].rows = run_rows<Length>;
#if HWY_TARGET == HWY_AVX3
  if constexpr (Length > 1 && Length <= registers && Length != 11 && Length != 13)
    add_real_length<2 * Length>(kernels);
  if constexpr (Length % 2 == 1 && Length > 1 && Length <= 35) add_real_length<Length>(kernels);
#endif
}

template <int... Lengths>
void add_lengths(Kernels& kernels) {
  (add_length<Lengths>(kernels), ...);
}

void fill(Kernels& kernels) {
  add_lengths<1, 2, 3, 4, 5>(kernels);
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  add_lengths<6, 7, 8, 9, 10, 12, 14, 15, 16>(kernels);
#endif
#if HWY_TARGET == HWY_AVX3 && defined(POOLFFT_FEW_WHOLE_LENGTHS)
  // One of each kind is enough for the sanitizers, under which all would take minutes to compile.
  add_lengths<32, 45>(kernels);
#elif HWY_TARGET == HWY_AVX3
  add_lengths<11, 13, 18, 20, 21, 24, 25, 27, 28, 30, 32>(kernels);
  add_lengths<35, 36, 40, 42, 45, 48, 49, 50, 54, 56, 60, 63, 64>(kernels);
#endif
}

}  // namespace
}  // namespace poolfft::codelets::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace poolfft::codelets::simd {

template <>
Fillers whole_kernel_fillers<Real>() {
  return POOLFFT_FILLERS(fill);
}

}  // namespace poolfft::codelets::simd
#endif
// NOLINTEND(misc-definitions-in-headers)
