// Real lines of `2 * Half` points, too short to spread over the lanes. Each takes one lane, and stays in
// registers between two transpositions. Included once for each target, by kernels-inl.hpp.
// NOLINTBEGIN(misc-definitions-in-headers)

#if HWY_TARGET == HWY_AVX3

/// A line for each lane. Lanes beyond the last line repeat it.
struct LaneLines {
  std::byte* first;
  Index stride;
  Index last_lane;

  [[nodiscard]] HWY_INLINE std::byte* line(int lane) const {
    return first + at_most(lane, last_lane) * stride;
  }
};

/// Where a square of values starts. The last may overlap the one before it.
template <int Half>
constexpr int square_start(int next) {
  return next + lanes <= Half || next == 0 ? next : Half - lanes;
}

/// Gives value k of all lines as `values[k]`. Those beyond `bytes` are zero.
template <int Half>
HWY_INLINE void load_across(const LaneLines& from, Index bytes, Vector* values) {
  POOLFFT_UNROLL for (int next = 0; next < Half; next += lanes) {
    const int first = square_start<Half>(next);
    const Index offset = first * element_bytes;
    Vector square[lanes];
    POOLFFT_UNROLL for (int lane = 0; lane < lanes; ++lane) {
      square[lane] = load_first(from.line(lane) + offset, bytes - offset);
    }
    transpose(square);
    POOLFFT_UNROLL for (int k = 0; k < lanes; ++k) {
      if (first + k < Half) values[first + k] = square[k];
    }
  }
}

template <int Half>
HWY_INLINE void store_across(const Vector* values, const LaneLines& to, Index bytes) {
  POOLFFT_UNROLL for (int next = 0; next < Half; next += lanes) {
    const int first = square_start<Half>(next);
    const Index offset = first * element_bytes;
    Vector square[lanes];
    POOLFFT_UNROLL for (int k = 0; k < lanes; ++k) square[k] = values[(first + k) % Half];
    transpose(square);
    POOLFFT_UNROLL for (int lane = 0; lane < lanes; ++lane) {
      store_first(square[lane], to.line(lane) + offset, bytes - offset);
    }
  }
}

template <int Half>
void run_tiny_real_lines(const ShortRealLines& job, Lookahead& lookahead) {
  Prefetcher prefetcher{lookahead};
  const MirrorPass pass = job.mirror;
  const auto scale = static_cast<Real>(job.scale);
  for (Index line = 0; line < pass.lines; line += lanes) {
    prefetcher.advance<2 * Half * vector_bytes>();
    const Index last_lane = pass.lines - 1 - line;
    Vector packed[Half];
    Vector values[Half + 1];
    load_across<Half>({pass.packed + line * pass.packed_stride, pass.packed_stride, last_lane},
                      Half * element_bytes, packed);
    if (scale != 1) {
      POOLFFT_UNROLL for (Vector& value : packed) value = value * splat(scale);
    }
    butterfly<Half>(Registers<Vector>{packed}, Registers<Vector>{values});
    POOLFFT_UNROLL for (int k = 0; 2 * k < Half; ++k) {
      const Mirrored pair =
          mirror(values[k], values[(Half - k) % Half], pass.twiddles + 2 * k * vector_bytes);
      values[k] = pair.low;
      values[Half - k] = pair.high;
    }
    if (Half % 2 == 0) values[Half / 2] = values[Half / 2] * alternate(1, -1);

    store_across<Half>(values, {pass.spectrum + line * pass.spectrum_stride, pass.spectrum_stride, last_lane},
                       at_most(pass.spectrum_length, Half) * element_bytes);
    if (pass.spectrum_length <= Half) continue;
    const LaneLines nyquist{pass.nyquist + line * pass.nyquist_stride, pass.nyquist_stride, last_lane};
    std::byte ends[vector_bytes];
    store(values[Half], ends);
    POOLFFT_UNROLL for (int lane = 0; lane < lanes; ++lane) {
      std::memcpy(nyquist.line(lane), ends + lane * element_bytes, element_bytes);
    }
  }
}

template <int Half>
void run_tiny_spectra(const ShortRealLines& job, Lookahead& lookahead) {
  Prefetcher prefetcher{lookahead};
  const MirrorPass pass = job.mirror;
  const Vector scale = splat(static_cast<Real>(job.scale));
  for (Index line = 0; line < pass.lines; line += lanes) {
    prefetcher.advance<2 * Half * vector_bytes>();
    const Index last_lane = pass.lines - 1 - line;
    std::byte ends[vector_bytes]{};
    if (pass.spectrum_length > Half) {
      const LaneLines nyquist{pass.nyquist + line * pass.nyquist_stride, pass.nyquist_stride, last_lane};
      POOLFFT_UNROLL for (int lane = 0; lane < lanes; ++lane) {
        std::memcpy(ends + lane * element_bytes, nyquist.line(lane), sizeof(Real));
      }
    }
    Vector values[Half + 1];
    load_across<Half>({pass.spectrum + line * pass.spectrum_stride, pass.spectrum_stride, last_lane},
                      at_most(pass.spectrum_length, Half) * element_bytes, values);
    // The imaginary parts at both ends are redundant.
    values[0] = hn::OddEven(splat(0), values[0]);
    values[Half] = load(ends);
    POOLFFT_UNROLL for (int k = 0; 2 * k < Half; ++k) {
      const Mirrored pair = mirror(values[k], values[Half - k], pass.twiddles + 2 * k * vector_bytes);
      values[k] = pair.low;
      values[Half - k] = pair.high;
    }
    if (Half % 2 == 0) values[Half / 2] = values[Half / 2] * alternate(1, -1);

    // A butterfly goes backward if it takes its rows in reverse.
    const Registers<Vector> in{values};
    Vector packed[Half];
    butterfly<Half>(Subset<Half, Registers<Vector>>{in, 0, Half - 1}, Registers<Vector>{packed});
    POOLFFT_UNROLL for (Vector& value : packed) value = value * scale;
    store_across<Half>(packed, {pass.packed + line * pass.packed_stride, pass.packed_stride, last_lane},
                       Half * element_bytes);
  }
}

#endif
// NOLINTEND(misc-definitions-in-headers)
