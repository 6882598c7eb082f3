// Lines that are one butterfly long, with one in each lane. They need neither tables nor twiddles from
// memory. Included once for each target, by whole_kernels-inl.hpp. NOLINTBEGIN(misc-definitions-in-headers)

/// Compilers would keep a table of a stride's multiples on the stack, which costs more than multiplying.
HWY_INLINE Index unforeseen(Index value) {
  asm volatile("" : "+r"(value));
  return value;
}

/// Row 0 lies apart from the others, so that they can run backwards.
struct ScaledRows {
  using Value = Vector;
  const std::byte* first;
  const std::byte* others;
  Index stride;
  Vector scale;
  FirstLanes part;

  [[nodiscard]] HWY_INLINE Vector get(int row) const {
    return part.load_times(row == 0 ? first : others + row * stride, scale);
  }
};

struct EvenRows {
  using Value = Vector;
  std::byte* first;
  Index stride;
  FirstLanes part;

  HWY_INLINE void put(int row, Vector value) const { part.store_to(value, first + row * stride); }
};

template <int Length>
void run_columns(const WholePass& pass, Lookahead& lookahead) {
  Prefetcher prefetcher{lookahead};
  const Vector scale = splat(static_cast<Real>(pass.scale));
  // A butterfly goes backward if it takes its rows in reverse.
  const Index from_stride = pass.backward ? -pass.from_stride : pass.from_stride;
  const Index others = pass.backward ? Length * pass.from_stride : 0;
  const Index to_stride = pass.to_stride;
  const Index bytes = pass.lines * element_bytes;
  // A load waits for a store to the same vector, whatever the masks, so ragged rows take the repeats first.
  const bool is_ragged = bytes % vector_bytes != 0;
  const Index from_step = is_ragged ? pass.from_repeat : vector_bytes;
  const Index to_step = is_ragged ? pass.to_repeat : vector_bytes;
  for (Index outer = 0; is_ragged ? outer * vector_bytes < bytes : outer < pass.repeats; ++outer) {
    const FirstLanes part{is_ragged ? bytes - outer * vector_bytes : vector_bytes};
    const std::byte* from = pass.from + outer * (is_ragged ? vector_bytes : pass.from_repeat);
    std::byte* to = pass.to + outer * (is_ragged ? vector_bytes : pass.to_repeat);
    for (Index left = is_ragged ? pass.repeats : bytes / vector_bytes; left > 0;
         --left, from += from_step, to += to_step) {
      prefetcher.advance<Length * vector_bytes>();
      butterfly<Length>(ScaledRows{from, from + others, unforeseen(from_stride), scale, part},
                        EvenRows{to, unforeseen(to_stride), part});
    }
  }
}

/// A dense line for each lane. Lanes beyond the last line repeat it.
template <class Byte>
struct LinesInLanes {
  Byte* lines[lanes];

  HWY_INLINE LinesInLanes(Byte* first, Index stride, Index count) {
    POOLFFT_UNROLL for (int lane = 0; lane < lanes; ++lane) lines[lane] =
        first + at_most(lane, count - 1) * stride;
  }

  /// Gives the complex value k of all lines as `values[k]`. The last square may overlap the one before it.
  template <Index Bytes>
  HWY_INLINE void get(Vector* values) const {
    constexpr int count = divide_up(Bytes, element_bytes);
    POOLFFT_UNROLL for (int next = 0; next < count; next += lanes) {
      const int first = next == 0 ? 0 : at_most(next, count - lanes);
      Vector square[lanes];
      POOLFFT_UNROLL for (int lane = 0; lane < lanes; ++lane) {
        square[lane] = load_first(lines[lane] + first * element_bytes, Bytes - first * element_bytes);
      }
      transpose(square);
      POOLFFT_UNROLL for (int k = next - first; k < lanes; ++k) {
        if (first + k < count) values[first + k] = square[k];
      }
    }
  }

  template <Index Bytes>
  HWY_INLINE void put(const Vector* values) const {
    constexpr int count = divide_up(Bytes, element_bytes);
    POOLFFT_UNROLL for (int next = 0; next < count; next += lanes) {
      const int first = next == 0 ? 0 : at_most(next, count - lanes);
      Vector square[lanes];
      POOLFFT_UNROLL for (int k = 0; k < lanes; ++k) square[k] = values[(first + k) % count];
      transpose(square);
      POOLFFT_UNROLL for (int lane = 0; lane < lanes; ++lane) {
        store_first(square[lane], lines[lane] + first * element_bytes, Bytes - first * element_bytes);
      }
    }
  }
};

/// Dense lines, which stay in registers between two transpositions.
template <int Length>
void run_rows(const WholePass& pass, Lookahead& lookahead) {
  Prefetcher prefetcher{lookahead};
  const auto scale = static_cast<Real>(pass.scale);
  const bool is_plain = scale == 1 && !pass.backward;
  for (Index line = 0; line < pass.lines; line += lanes) {
    prefetcher.advance<Length * vector_bytes>();
    Vector values[Length];
    LinesInLanes{pass.from + line * pass.from_stride, pass.from_stride, pass.lines - line}
        .template get<Length * element_bytes>(values);
    if (!is_plain) [[unlikely]] {
      Vector scaled[Length + 1];
      POOLFFT_UNROLL for (int k = 0; k < Length; ++k) scaled[k] = values[k] * splat(scale);
      values[0] = scaled[0];
      const Vector* const others = scaled + (pass.backward ? Length : 0);
      const Index step = unforeseen(pass.backward ? -1 : 1);
      POOLFFT_UNROLL for (int k = 1; k < Length; ++k) values[k] = others[k * step];
    }
    butterfly<Length>(Registers<Vector>{values}, Registers<Vector>{values});
    LinesInLanes{pass.to + line * pass.to_stride, pass.to_stride, pass.lines - line}
        .template put<Length * element_bytes>(values);
  }
}

#if HWY_TARGET == HWY_AVX3

/// The same for real lines, with the arithmetic of those in a tile.
template <int Length>
void run_real_rows(const ShortRealLines& job, Lookahead& lookahead) {
  constexpr int half = Length / 2;
  constexpr int points = Length % 2 == 0 ? half : Length;
  Prefetcher prefetcher{lookahead};
  const MirrorPass& pass = job.mirror;
  const Vector scale = splat(static_cast<Real>(job.scale));
  for (Index line = 0; line < pass.lines; line += lanes) {
    prefetcher.advance<points * vector_bytes>();
    const Index count = pass.lines - line;
    Vector pairs[half + 1];
    Vector values[points + 1];
    LinesInLanes{pass.packed + line * pass.packed_stride, pass.packed_stride, count}
        .template get<Length * sizeof(Real)>(pairs);
    POOLFFT_UNROLL for (int j = 0; j < points; ++j) {
      if constexpr (Length % 2 == 0) {
        values[j] = pairs[j] * scale;
      } else {
        values[j] = real_parts(j % 2 == 0 ? pairs[j / 2] * scale : swap_parts(pairs[j / 2] * scale));
      }
    }
    butterfly<points>(Registers<Vector>{values}, Registers<Vector>{values});
    POOLFFT_UNROLL for (int k = 0; 2 * k <= half && Length % 2 == 0; ++k) {
      const Mirrored pair =
          mirror(values[k], values[(half - k) % half], pass.twiddles + 2 * k * vector_bytes);
      values[k] = pair.low;
      values[half - k] = pair.high;
    }
    LinesInLanes{pass.spectrum + line * pass.spectrum_stride, pass.spectrum_stride, count}
        .template put<half * element_bytes>(values);
    std::byte ends[vector_bytes];
    store(values[half], ends);
    const LinesInLanes last{pass.nyquist + line * pass.nyquist_stride, pass.nyquist_stride, count};
    POOLFFT_UNROLL for (int lane = 0; lane < lanes; ++lane)
        std::memcpy(last.lines[lane], ends + lane * element_bytes, element_bytes);
  }
}

template <int Length>
void run_spectrum_rows(const ShortRealLines& job, Lookahead& lookahead) {
  constexpr int half = Length / 2;
  constexpr int points = Length % 2 == 0 ? half : Length;
  Prefetcher prefetcher{lookahead};
  const MirrorPass& pass = job.mirror;
  const Vector scale = splat(static_cast<Real>(job.scale));
  for (Index line = 0; line < pass.lines; line += lanes) {
    prefetcher.advance<points * vector_bytes>();
    const Index count = pass.lines - line;
    std::byte ends[vector_bytes];
    const LinesInLanes last{pass.nyquist + line * pass.nyquist_stride, pass.nyquist_stride, count};
    POOLFFT_UNROLL for (int lane = 0; lane < lanes; ++lane)
        std::memcpy(ends + lane * element_bytes, last.lines[lane], element_bytes);
    Vector values[points + 1];
    LinesInLanes{pass.spectrum + line * pass.spectrum_stride, pass.spectrum_stride, count}
        .template get<half * element_bytes>(values);
    values[0] = real_parts(values[0]);
    values[half] = Length % 2 == 0 ? real_parts(load(ends)) : load(ends);
    POOLFFT_UNROLL for (int k = 0; 2 * k <= half && Length % 2 == 0; ++k) {
      const Mirrored pair = mirror(values[k], values[half - k], pass.twiddles + 2 * k * vector_bytes);
      values[k] = pair.low;
      values[half - k] = pair.high;
    }
    POOLFFT_UNROLL for (int k = 0; k < points; ++k) values[k] =
        k <= half ? values[k] * scale : values[points - k] * alternate(1, -1);
    const Registers<Vector> in{values};
    butterfly<points>(Subset<points, Registers<Vector>>{in, 0, points - 1}, in);
    POOLFFT_UNROLL for (int j = 0; j <= half && Length % 2 == 1; ++j) {
      values[j] = hn::OddEven(swap_parts(values[at_most(2 * j + 1, points - 1)]), values[2 * j]);
    }
    LinesInLanes{pass.packed + line * pass.packed_stride, pass.packed_stride, count}
        .template put<Length * sizeof(Real)>(values);
  }
}

#endif
// NOLINTEND(misc-definitions-in-headers)
