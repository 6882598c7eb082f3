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

/// Where a square of values starts. The last may overlap the one before it.
template <int Length>
constexpr int square_start(int next) {
  return next + lanes <= Length || next == 0 ? next : Length - lanes;
}

/// Dense lines, which stay in registers between two transpositions. Lanes beyond the last line repeat it.
template <int Length>
void run_rows(const WholePass& pass, Lookahead& lookahead) {
  Prefetcher prefetcher{lookahead};
  const auto scale = static_cast<Real>(pass.scale);
  const bool is_plain = scale == 1 && !pass.backward;
  for (Index line = 0; line < pass.lines; line += lanes) {
    prefetcher.advance<Length * vector_bytes>();
    const Index last_lane = pass.lines - 1 - line;
    Vector values[Length];
    POOLFFT_UNROLL for (int next = 0; next < Length; next += lanes) {
      const int first = square_start<Length>(next);
      Vector square[lanes];
      POOLFFT_UNROLL for (int lane = 0; lane < lanes; ++lane) {
        const std::byte* from = pass.from + (line + at_most(lane, last_lane)) * pass.from_stride;
        square[lane] = load_first(from + first * element_bytes, Length * element_bytes);
      }
      transpose(square);
      POOLFFT_UNROLL for (int k = next - first; k < lanes; ++k) {
        if (first + k < Length) values[first + k] = square[k];
      }
    }
    if (!is_plain) [[unlikely]] {
      Vector scaled[Length + 1];
      POOLFFT_UNROLL for (int k = 0; k < Length; ++k) scaled[k] = values[k] * splat(scale);
      values[0] = scaled[0];
      const Vector* const others = scaled + (pass.backward ? Length : 0);
      const Index step = unforeseen(pass.backward ? -1 : 1);
      POOLFFT_UNROLL for (int k = 1; k < Length; ++k) values[k] = others[k * step];
    }
    butterfly<Length>(Registers<Vector>{values}, Registers<Vector>{values});
    std::byte* to[lanes];
    POOLFFT_UNROLL for (int lane = 0; lane < lanes; ++lane) {
      to[lane] = pass.to + (line + at_most(lane, last_lane)) * pass.to_stride;
    }
    POOLFFT_UNROLL for (int next = 0; next < Length; next += lanes) {
      const int first = square_start<Length>(next);
      Vector square[lanes];
      POOLFFT_UNROLL for (int k = 0; k < lanes; ++k) square[k] = values[(first + k) % Length];
      transpose(square);
      POOLFFT_UNROLL for (int lane = 0; lane < lanes; ++lane) {
        store_first(square[lane], to[lane] + first * element_bytes, Length * element_bytes);
      }
    }
  }
}
// NOLINTEND(misc-definitions-in-headers)
