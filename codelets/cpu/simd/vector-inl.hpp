// A vector of complex values with interleaved parts. All that differs between targets is here.
// Included once for each target, by kernels-inl.hpp and whole_kernels-inl.hpp.
// NOLINTBEGIN(misc-definitions-in-headers)

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

// Highway's fallback may have a single lane, too few for a complex value, so this uses the compiler's
// vectors.
using Vector [[gnu::vector_size(2 * sizeof(Real))]] = Real;

HWY_INLINE Vector load(const std::byte* from) {
  Vector value;
  std::memcpy(&value, from, sizeof(value));
  return value;
}
HWY_INLINE void store(Vector value, std::byte* to) { std::memcpy(to, &value, sizeof(value)); }

HWY_INLINE Vector splat(Real value) { return Vector{value, value}; }

HWY_INLINE Vector alternate(Real real, Real imaginary) { return Vector{real, imaginary}; }
HWY_INLINE Vector swap_parts(Vector value) { return Vector{value[1], value[0]}; }
HWY_INLINE Vector reverse(Vector value) { return value; }
HWY_INLINE Vector add_product(Vector sum, Vector a, Vector b) { return sum + a * b; }
HWY_INLINE Vector subtract_product(Vector sum, Vector a, Vector b) { return sum - a * b; }
HWY_INLINE Vector splat_element(const std::byte* from) { return load(from); }
HWY_INLINE Vector real_parts(Vector value) { return Vector{value[0], 0}; }

HWY_INLINE void store_interleaved(Vector reals, Vector imaginaries, std::byte* to) {
  store(Vector{reals[0], imaginaries[0]}, to);
  store(Vector{reals[1], imaginaries[1]}, to + sizeof(Vector));
}
HWY_INLINE void load_interleaved(const std::byte* from, Vector& reals, Vector& imaginaries) {
  const Vector low = load(from);
  const Vector high = load(from + sizeof(Vector));
  reals = Vector{low[0], high[0]};
  imaginaries = Vector{low[1], high[1]};
}

template <std::size_t PieceBytes>
HWY_INLINE void exchange_pieces(Vector& low, Vector& high) {
  const Vector a = low;
  low = Vector{a[0], high[0]};
  high = Vector{a[1], high[1]};
}

#else

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<Real>;
using WideTag = hn::Repartition<double, Tag>;
using Vector = hn::Vec<Tag>;
constexpr bool single_precision = sizeof(Real) == sizeof(float);

HWY_INLINE Vector load(const std::byte* from) {
  return hn::LoadU(Tag{}, reinterpret_cast<const Real*>(from));
}
HWY_INLINE void store(Vector value, std::byte* to) { hn::StoreU(value, Tag{}, reinterpret_cast<Real*>(to)); }

HWY_INLINE Vector splat(Real value) { return hn::Set(Tag{}, value); }

HWY_INLINE Vector alternate(Real real, Real imaginary) {
  // In this form compilers see a constant, which they do not in a blend.
  alignas(Vector) Real parts[sizeof(Vector) / sizeof(Real)];
  POOLFFT_UNROLL for (std::size_t part = 0; part < sizeof(Vector) / sizeof(Real); ++part) {
    parts[part] = part % 2 == 0 ? real : imaginary;
  }
  return hn::Load(Tag{}, parts);
}

/// One complex value in every lane.
HWY_INLINE Vector splat_element(const std::byte* from) {
  if (!single_precision) return hn::LoadDup128(Tag{}, reinterpret_cast<const Real*>(from));
  double both_parts;
  std::memcpy(&both_parts, from, sizeof(both_parts));
  return hn::BitCast(Tag{}, hn::Set(WideTag{}, both_parts));
}

HWY_INLINE Vector swap_parts(Vector value) { return hn::Reverse2(Tag{}, value); }

HWY_INLINE Vector real_parts(Vector value) { return hn::OddEven(splat(0), value); }

/// Between two vectors of parts and two of complex values.
HWY_INLINE void store_interleaved(Vector reals, Vector imaginaries, std::byte* to) {
  hn::StoreInterleaved2(reals, imaginaries, Tag{}, reinterpret_cast<Real*>(to));
}
HWY_INLINE void load_interleaved(const std::byte* from, Vector& reals, Vector& imaginaries) {
  hn::LoadInterleaved2(Tag{}, reinterpret_cast<const Real*>(from), reals, imaginaries);
}

HWY_INLINE Vector reverse(Vector value) {
  if (!single_precision) return hn::ReverseBlocks(Tag{}, value);
  return hn::BitCast(Tag{}, hn::Reverse(WideTag{}, hn::BitCast(WideTag{}, value)));
}

HWY_INLINE Vector add_product(Vector sum, Vector a, Vector b) { return hn::MulAdd(a, b, sum); }
HWY_INLINE Vector subtract_product(Vector sum, Vector a, Vector b) { return hn::NegMulAdd(a, b, sum); }

/// Swaps the odd pieces of `low` with the even pieces of `high`. On AVX-512 the rounds for 16 and 32 bytes
/// have that effect only together.
template <std::size_t PieceBytes>
HWY_INLINE void exchange_pieces(Vector& low, Vector& high) {
  const Vector a = low;
  const Vector b = high;
  if constexpr (PieceBytes == 4) {
    low = hn::OddEven(hn::DupEven(b), a);
    high = hn::OddEven(b, hn::DupOdd(a));
  } else if constexpr (PieceBytes == 8) {
    const WideTag wide;
    low = hn::BitCast(Tag{}, hn::InterleaveLower(wide, hn::BitCast(wide, a), hn::BitCast(wide, b)));
    high = hn::BitCast(Tag{}, hn::InterleaveUpper(wide, hn::BitCast(wide, a), hn::BitCast(wide, b)));
  } else {
#if HWY_TARGET == HWY_AVX3
    // Highway 1.0 would take two instructions for each.
    const __m512d first = hn::BitCast(WideTag{}, a).raw;
    const __m512d second = hn::BitCast(WideTag{}, b).raw;
    low = hn::BitCast(Tag{}, hn::Vec<WideTag>{_mm512_shuffle_f64x2(first, second, 0x88)});
    high = hn::BitCast(Tag{}, hn::Vec<WideTag>{_mm512_shuffle_f64x2(first, second, 0xdd)});
#else
    low = hn::ConcatLowerLower(Tag{}, b, a);
    high = hn::ConcatUpperUpper(Tag{}, b, a);
#endif
  }
}

#endif

constexpr Index element_bytes = 2 * sizeof(Real);
constexpr Index vector_bytes = sizeof(Vector);
constexpr int lanes = vector_bytes / element_bytes;
constexpr int registers = HWY_TARGET == HWY_AVX3 ? 32 : 16;

HWY_INLINE Index at_most(Index value, Index limit) { return value < limit ? value : limit; }

HWY_INLINE Real load_real(const std::byte* from) { return *reinterpret_cast<const Real*>(from); }

HWY_INLINE void store_element(Real real, Real imaginary, Real* to) {
  using Element [[gnu::vector_size(element_bytes)]] = Real;
  const Element element{real, imaginary};
  std::memcpy(to, &element, element_bytes);
}

/// Transposes as many vectors as each has elements.
template <Index ElementBytes = element_bytes, Index Distance = 1>
HWY_INLINE void transpose(Vector* square) {
  constexpr Index size = vector_bytes / ElementBytes;
  if constexpr (Distance < size) {
    POOLFFT_UNROLL for (Index row = 0; row < size; ++row) {
      if ((row & Distance) == 0)
        exchange_pieces<Distance * ElementBytes>(square[row], square[row + Distance]);
    }
    transpose<ElementBytes, 2 * Distance>(square);
  }
}

#if HWY_TARGET == HWY_AVX3 && !HWY_MEM_OPS_MIGHT_FAULT

constexpr bool has_masks = true;

/// The lanes in the first `bytes` of a vector, for the same price as all.
class FirstLanes {
 public:
  HWY_INLINE explicit FirstLanes(Index bytes)
      : mask_(hn::FirstN(Tag{}, at_most(bytes, vector_bytes) / sizeof(Real))) {}

  [[nodiscard]] HWY_INLINE Vector load_from(const std::byte* from) const {
    return hn::MaskedLoad(mask_, Tag{}, reinterpret_cast<const Real*>(from));
  }
  /// No intrinsic promises this one instruction, which makes a scale as cheap as a load.
  [[nodiscard]] HWY_INLINE Vector load_times(const std::byte* from, Vector factor) const {
    Vector product;
    const auto& memory = *reinterpret_cast<const __m512_u*>(from);
    if constexpr (single_precision) {
      asm("vmulps %1, %2, %0%{%3%}%{z%}" : "=v"(product.raw) : "m"(memory), "v"(factor.raw), "Yk"(mask_.raw));
    } else {
      asm("vmulpd %1, %2, %0%{%3%}%{z%}" : "=v"(product.raw) : "m"(memory), "v"(factor.raw), "Yk"(mask_.raw));
    }
    return product;
  }
  HWY_INLINE void store_to(Vector value, std::byte* to) const {
    hn::BlendedStore(value, mask_, Tag{}, reinterpret_cast<Real*>(to));
  }

 private:
  hn::Mask<Tag> mask_;
};

#else

constexpr bool has_masks = false;

/// Always all of them.
struct FirstLanes {
  Index bytes;

  [[nodiscard]] static HWY_INLINE Vector load_from(const std::byte* from) { return load(from); }
  [[nodiscard]] static HWY_INLINE Vector load_times(const std::byte* from, Vector factor) {
    return load(from) * factor;
  }
  static HWY_INLINE void store_to(Vector value, std::byte* to) { store(value, to); }
};

#endif

/// Touches only the first `bytes`, which may be none or more than a vector. The other lanes are zero.
template <Index Unit = element_bytes>
HWY_INLINE Vector load_first(const std::byte* from, Index bytes) {
  if (bytes >= vector_bytes) return load(from);
  if (bytes <= 0) return splat(0);
  if constexpr (has_masks) return FirstLanes{bytes}.load_from(from);
  std::byte part[vector_bytes]{};
  POOLFFT_UNROLL for (Index offset = 0; offset < vector_bytes - Unit; offset += Unit) {
    if (offset < bytes) std::memcpy(part + offset, from + offset, Unit);
  }
  return load(part);
}

template <Index Unit = element_bytes>
HWY_INLINE void store_first(Vector value, std::byte* to, Index bytes) {
  if (bytes >= vector_bytes) return store(value, to);
  if (bytes <= 0) return;
  if constexpr (has_masks) return FirstLanes{bytes}.store_to(value, to);
  std::byte whole[vector_bytes];
  store(value, whole);
  POOLFFT_UNROLL for (Index offset = 0; offset < vector_bytes - Unit; offset += Unit) {
    if (offset < bytes) std::memcpy(to + offset, whole + offset, Unit);
  }
}

/// Two vectors that adjoin in memory, and take the same factors.
struct Twin {
  Vector low;
  Vector high;
};

HWY_INLINE void store(Twin value, std::byte* to) {
  store(value.low, to);
  store(value.high, to + vector_bytes);
}

HWY_INLINE Twin operator+(Twin a, Twin b) { return {a.low + b.low, a.high + b.high}; }
HWY_INLINE Twin operator-(Twin a, Twin b) { return {a.low - b.low, a.high - b.high}; }
HWY_INLINE Twin operator*(Twin a, Vector b) { return {a.low * b, a.high * b}; }
HWY_INLINE Twin swap_parts(Twin value) { return {swap_parts(value.low), swap_parts(value.high)}; }
HWY_INLINE Twin add_product(Twin sum, Twin a, Vector b) {
  return {add_product(sum.low, a.low, b), add_product(sum.high, a.high, b)};
}
HWY_INLINE Twin subtract_product(Twin sum, Twin a, Vector b) {
  return {subtract_product(sum.low, a.low, b), subtract_product(sum.high, a.high, b)};
}

/// Multiplies by complex factors that are given as {re, re} and {-im, im}.
template <class Value>
HWY_INLINE Value rotate(Value value, Vector reals, Vector imaginaries) {
  return add_product(value * reals, swap_parts(value), imaginaries);
}

#if HWY_TARGET == HWY_AVX3

[[maybe_unused]] constexpr bool broadcasts_twiddles = true;
[[maybe_unused]] constexpr Index twiddle_bytes = element_bytes;

// Highway 1.0 lacks the instruction that subtracts in even lanes and adds in odd ones.
[[maybe_unused]] HWY_INLINE __m512 add_alternately(__m512 a, __m512 b, __m512 term) {
  return _mm512_fmaddsub_ps(a, b, term);
}
[[maybe_unused]] HWY_INLINE __m512d add_alternately(__m512d a, __m512d b, __m512d term) {
  return _mm512_fmaddsub_pd(a, b, term);
}

/// Multiplies by a twiddle that all lanes share.
HWY_INLINE Vector rotate_by_shared(Vector value, const std::byte* twiddle) {
  const Vector crossed = swap_parts(value) * splat(load_real(twiddle + sizeof(Real)));
  return Vector{add_alternately(value.raw, splat(load_real(twiddle)).raw, crossed.raw)};
}

#else

[[maybe_unused]] constexpr bool broadcasts_twiddles = false;
[[maybe_unused]] constexpr Index twiddle_bytes = 2 * vector_bytes;

template <class Value>
HWY_INLINE Value rotate_by_shared(Value value, const std::byte* twiddle) {
  return rotate(value, load(twiddle), load(twiddle + vector_bytes));
}

#endif
// NOLINTEND(misc-definitions-in-headers)
