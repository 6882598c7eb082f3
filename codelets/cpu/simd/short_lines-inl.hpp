// Lines of `lanes * Radix` complex values, which stay in registers from the first pass to the last. Included
// once for each target, by kernels-inl.hpp.
// NOLINTBEGIN(misc-definitions-in-headers)

/// `column_at(first)` has the inputs of the turning pass from that value on.
template <int Radix, class ColumnAt, class Out>
HWY_INLINE void transform_short_line(const ColumnAt& column_at, const Out& out, const std::byte* twiddles,
                                     Real scale, Prefetcher& prefetcher) {
  Vector rows[Radix];
  POOLFFT_UNROLL for (int next = 0; next < Radix; next += lanes) {
    const int first = at_most(next, Radix - lanes);
    Vector* square = rows + first;
    // As much work as in the two passes that this stands for.
    prefetcher.advance<2 * lanes * vector_bytes>();
    butterfly<lanes>(column_at(first), Registers<Vector>{square});
    POOLFFT_UNROLL for (int k = 1; k < lanes; ++k) {
      const std::byte* twiddle = twiddles + (next / lanes * (lanes - 1) + k - 1) * 2 * vector_bytes;
      square[k] = rotate(square[k], load(twiddle), load(twiddle + vector_bytes));
    }
    transpose(square);
  }
  if (scale != 1) {
    POOLFFT_UNROLL for (Vector& row : rows) row = row * splat(scale);
  }
  butterfly<Radix>(Registers<Vector>{rows}, out);
}

template <int Radix>
void run_short_lines(const ShortLines& job, Lookahead& lookahead) {
  Prefetcher prefetcher{lookahead};
  const auto scale = static_cast<Real>(job.scale);
  const std::byte* const twiddles = job.twiddles;
  Column<Vector> in{job.from.base, job.from.offsets};
  Column<Vector> out{job.to.base, job.to.offsets};
  const auto column_at = [&in](int first) {
    return Column<Vector>{in.base + first * element_bytes, in.offsets};
  };
  for (Index left = job.lines; left > 0;
       --left, in.base += job.from.repeat_stride, out.base += job.to.repeat_stride) {
    transform_short_line<Radix>(column_at, out, twiddles, scale, prefetcher);
  }
}

#if HWY_TARGET == HWY_AVX3

/// Evenly spaced vectors.
struct Strided {
  using Value = Vector;
  std::byte* base;
  Index stride;

  [[nodiscard]] HWY_INLINE Vector get(int row) const { return load(base + row * stride); }
  HWY_INLINE void put(int row, Vector value) const { store(value, base + row * stride); }
};

/// The first value of `later`, and then all but the first of `earlier` in reverse.
HWY_INLINE Vector read_backwards(Vector later, Vector earlier) {
  const __m512i order = single_precision ? _mm512_setr_epi64(0, 15, 14, 13, 12, 11, 10, 9)
                                         : _mm512_setr_epi64(0, 1, 14, 15, 12, 13, 10, 11);
  const WideTag wide;
  return hn::BitCast(Tag{}, hn::Vec<WideTag>{_mm512_permutex2var_pd(hn::BitCast(wide, later).raw, order,
                                                                    hn::BitCast(wide, earlier).raw)});
}

/// Real lines to their spectra. Each low vector pairs with a high one that starts a value later than a
/// vector of the complex line does, so the first high one ends with the Nyquist value.
template <int Radix>
void run_short_real_lines(const ShortRealLines& job, Lookahead& lookahead) {
  constexpr Index half_bytes = Radix * vector_bytes;
  Prefetcher prefetcher{lookahead};
  const MirrorPass pass = job.mirror;
  const Index body_bytes = at_most(pass.spectrum_length * element_bytes, half_bytes);
  for (Index line = 0; line < pass.lines; ++line) {
    std::byte* const reals = pass.packed + line * pass.packed_stride;
    std::byte* const spectrum = pass.spectrum + line * pass.spectrum_stride;
    Vector packed[Radix];
    transform_short_line<Radix>(
        [reals](int first) {
          return Strided{reals + first * element_bytes, Radix * element_bytes};
        },
        Registers<Vector>{packed}, job.twiddles, static_cast<Real>(job.scale), prefetcher);
    POOLFFT_UNROLL for (int pair = 0; pair < Radix / 2; ++pair) {
      if (pair % 2 == 0) prefetcher.advance<4 * vector_bytes>();
      const Index low = pair * vector_bytes;
      const Index high = half_bytes + element_bytes - vector_bytes - low;
      const Mirrored values =
          mirror(packed[pair], read_backwards(packed[(Radix - pair) % Radix], packed[Radix - 1 - pair]),
                 pass.twiddles + 2 * low);
      store_first(values.low, spectrum + low, body_bytes - low);
      store_first(reverse(values.high), spectrum + high, body_bytes - high);
      if (pair == 0 && pass.spectrum_length > Radix * lanes)
        store_element(hn::GetLane(values.high), 0,
                      reinterpret_cast<Real*>(pass.nyquist + line * pass.nyquist_stride));
    }
    if (body_bytes > half_bytes / 2)
      store_first(packed[Radix / 2] * alternate(1, -1), spectrum + half_bytes / 2, element_bytes);
  }
}

/// The way back, with the same pairs.
template <int Radix>
void run_short_spectra(const ShortRealLines& job, Lookahead& lookahead) {
  constexpr Index half_bytes = Radix * vector_bytes;
  Prefetcher prefetcher{lookahead};
  const MirrorPass pass = job.mirror;
  const Index body_bytes = at_most(pass.spectrum_length * element_bytes, half_bytes);
  const auto first_scalar = hn::FirstN(Tag{}, 1);
  for (Index line = 0; line < pass.lines; ++line) {
    const std::byte* const spectrum = pass.spectrum + line * pass.spectrum_stride;
    Vector packed[Radix];
    Vector later = load_first(spectrum + half_bytes / 2, body_bytes - half_bytes / 2) * alternate(1, -1);
    POOLFFT_UNROLL for (int pair = Radix / 2 - 1; pair >= 0; --pair) {
      if (pair % 2 == 0) prefetcher.advance<4 * vector_bytes>();
      const Index low = pair * vector_bytes;
      const Index high = half_bytes + element_bytes - vector_bytes - low;
      Vector lower = load_first(spectrum + low, body_bytes - low);
      Vector mirrored = reverse(load_first(spectrum + high, body_bytes - high));
      if (pair == 0) {
        // The imaginary parts at both ends are redundant.
        lower = hn::IfThenZeroElse(hn::AndNot(first_scalar, hn::FirstN(Tag{}, 2)), lower);
        if (pass.spectrum_length > Radix * lanes)
          mirrored = hn::IfThenElse(first_scalar, splat(load_real(pass.nyquist + line * pass.nyquist_stride)),
                                    mirrored);
      }
      const Mirrored values = mirror(lower, mirrored, pass.twiddles + 2 * low);
      packed[pair] = values.low;
      packed[Radix - 1 - pair] = read_backwards(later, values.high);
      later = values.high;
    }
    // A butterfly goes backward if it takes its rows in reverse, or gives them so.
    const Registers<Vector> in{packed};
    const Strided out{pass.packed + line * pass.packed_stride, vector_bytes};
    transform_short_line<Radix>(
        [&in](int first) {
          return Subset<Radix, Registers<Vector>>{in, first / lanes, Radix - Radix / lanes};
        },
        Subset<Radix, Strided>{out, 0, Radix - 1}, job.twiddles, static_cast<Real>(job.scale), prefetcher);
  }
}

#endif
// NOLINTEND(misc-definitions-in-headers)
