// What comes before and after the passes across a tile: the steps between real lines and complex ones, and
// the products in Rader's convolution and in a long line. Included once for each target, by kernels-inl.hpp.
// NOLINTBEGIN(misc-definitions-in-headers)

/// Neighbouring rows of reals become the parts of one complex row. An odd number get zeros instead.
void pair_rows(const RealRows& job, Lookahead& lookahead) {
  Prefetcher prefetcher{lookahead};
  const auto [from, from_stride, to, to_stride, length, lines, twiddles] = job;
  const Index bytes = lines * Index{sizeof(Real)};
  const bool is_even = length % 2 == 0;
  for (Index row = 0; row < (is_even ? length / 2 : length); ++row) {
    const std::byte* reals = from + (is_even ? 2 : 1) * row * from_stride;
    for (Index column = 0; column < bytes; column += vector_bytes) {
      prefetcher.advance<2 * vector_bytes>();
      const Index left = bytes - column;
      store_interleaved(load_first<sizeof(Real)>(reals + column, left),
                        is_even ? load_first<sizeof(Real)>(reals + from_stride + column, left) : splat(0),
                        to + row * to_stride + 2 * column);
    }
  }
}

void unpair_rows(const RealRows& job, Lookahead& lookahead) {
  Prefetcher prefetcher{lookahead};
  const auto [from, from_stride, to, to_stride, length, lines, twiddles] = job;
  const Index bytes = lines * Index{sizeof(Real)};
  const bool is_even = length % 2 == 0;
  for (Index row = 0; row < (is_even ? length / 2 : length); ++row) {
    std::byte* reals = to + (is_even ? 2 : 1) * row * to_stride;
    for (Index column = 0; column < bytes; column += vector_bytes) {
      prefetcher.advance<2 * vector_bytes>();
      Vector real;
      Vector imaginary;
      load_interleaved(from + row * from_stride + 2 * column, real, imaginary);
      store_first<sizeof(Real)>(real, reals + column, bytes - column);
      if (is_even) store_first<sizeof(Real)>(imaginary, reals + to_stride + column, bytes - column);
    }
  }
}

/// As the mirror pass along a line. The spectrum has a row more than the packed transform.
template <bool Unpack>
void mirror_rows(const RealRows& job, Lookahead& lookahead) {
  Prefetcher prefetcher{lookahead};
  const auto [from, from_stride, to, to_stride, length, lines, twiddles] = job;
  const Index bytes = lines * element_bytes;
  const Index half = length / 2;
  for (Index k = 0; 2 * k <= half; ++k) {
    const std::byte* from_low = from + k * from_stride;
    const std::byte* from_high = from + (Unpack && k == 0 ? 0 : half - k) * from_stride;
    std::byte* to_low = to + k * to_stride;
    std::byte* to_high = to + (half - k) * to_stride;
    for (Index column = 0; column < bytes; column += vector_bytes) {
      prefetcher.advance<2 * vector_bytes>();
      Vector low = load_first(from_low + column, Unpack ? vector_bytes : bytes - column);
      Vector high = load_first(from_high + column, Unpack ? vector_bytes : bytes - column);
      if (!Unpack && k == 0) {
        low = real_parts(low);
        high = real_parts(high);
      }
      const Mirrored values = mirror(low, high, twiddles + 2 * k * vector_bytes);
      store_first(values.low, to_low + column, Unpack ? bytes - column : vector_bytes);
      store_first(values.high, to_high + column, Unpack ? bytes - column : vector_bytes);
    }
  }
}

/// Completes the spectra of lines of odd length.
void reflect_rows(const RealRows& job, Lookahead& lookahead) {
  Prefetcher prefetcher{lookahead};
  const auto [from, from_stride, to, to_stride, length, lines, twiddles] = job;
  const Index bytes = lines * element_bytes;
  for (Index column = 0; column < bytes; column += vector_bytes) {
    store(real_parts(load_first(from + column, bytes - column)), to + column);
    for (Index k = 1; 2 * k < length; ++k) {
      prefetcher.advance<2 * vector_bytes>();
      const Vector value = load_first(from + k * from_stride + column, bytes - column);
      store(value, to + k * to_stride + column);
      store(value * alternate(1, -1), to + (length - k) * to_stride + column);
    }
  }
}

void multiply_rows(const RaderProduct& job, Lookahead& lookahead) {
  Prefetcher prefetcher{lookahead};
  const Index bytes = job.vectors * vector_bytes;
  for (Index row = 0; row < job.rows; ++row) {
    const std::byte* from = job.from.base + job.from.offsets[row];
    std::byte* to = job.to.base + job.to.offsets[row];
    alignas(Vector) std::byte factor[twiddle_bytes];
    std::memcpy(factor, job.factors + row * twiddle_bytes, twiddle_bytes);
    for (Index column = 0; column < bytes; column += vector_bytes) {
      prefetcher.advance<vector_bytes>();
      store(rotate_by_shared(load(from + column), factor), to + column);
    }
  }
  std::byte* sum = job.from.base + job.from.offsets[0];
  std::byte* mean = job.to.base + job.to.offsets[0];
  for (Index column = 0; column < bytes; column += vector_bytes) {
    const Vector first = load(job.first_input.base + at_most(column, job.first_input.last_column)) *
                         splat(static_cast<Real>(job.scale));
    store(load(mean + column) + first, mean + column);
    store(load(sum + column) + first, sum + column);
  }
  // In place, a last vector that overlaps would have read this.
  for (Index column = 0; column < bytes; column += vector_bytes) {
    store(load(sum + column), job.first_output.base + at_most(column, job.first_output.last_column));
  }
}

HWY_INLINE Vector complex_product(Vector a, Vector b) {
  Vector imaginaries = b;
  exchange_pieces<sizeof(Real)>(b, imaginaries);
  return rotate(a, b, imaginaries * alternate(-1, 1));
}

void multiply_tile(const TileProduct& job, Lookahead& lookahead) {
  Prefetcher prefetcher{lookahead};
  const auto [values, factors, row_factors, rows, row_bytes] = job;
  for (Index row = 0; row < rows; ++row) {
    const Vector common = splat_element(row_factors + row * element_bytes);
    for (Index at = row * row_bytes; at < (row + 1) * row_bytes; at += vector_bytes) {
      prefetcher.advance<vector_bytes>();
      store(complex_product(load(values + at), complex_product(load(factors + at), common)), values + at);
    }
  }
}
// NOLINTEND(misc-definitions-in-headers)
