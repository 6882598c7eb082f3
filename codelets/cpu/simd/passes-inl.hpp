// The loops round the butterflies. Included once for each target, by kernels-inl.hpp.
// NOLINTBEGIN(misc-definitions-in-headers)

template <class V>
struct Column {
  using Value = V;
  std::byte* base;
  const Index* offsets;

  [[nodiscard]] HWY_INLINE Value get(int row) const {
    const std::byte* from = base + offsets[row];
    if constexpr (sizeof(Value) == vector_bytes) {
      return load(from);
    } else {
      return {load(from), load(from + vector_bytes)};
    }
  }
  HWY_INLINE void put(int row, Value value) const { store(value, base + offsets[row]); }
};

template <class V>
struct ScaledColumn {
  using Value = V;
  Column<Value> column;
  Vector scale;

  [[nodiscard]] HWY_INLINE Value get(int row) const { return column.get(row) * scale; }
};

template <class V>
struct TwiddledColumn {
  using Value = V;
  Column<Value> column;
  const std::byte* twiddles;

  [[nodiscard]] HWY_INLINE Value get(int row) const {
    if (row == 0) return column.get(0);
    return rotate_by_shared(column.get(row), twiddles + (row - 1) * twiddle_bytes);
  }
};

/// A butterfly of any odd radix, in time radix^2, nearly all of it multiply-adds.
template <class In>
HWY_INLINE void large_odd_butterfly(const Pass& pass, const In& in, const Column<Vector>& out) {
  const int radix = pass.radix;
  const int pairs = radix / 2;
  Vector sums[largest_radix / 2];
  Vector differences[largest_radix / 2];
  const Vector first = in.get(0);
  Vector total = first;
  for (int j = 0; j < pairs; ++j) {
    const Vector a = in.get(j + 1);
    const Vector b = in.get(radix - 1 - j);
    sums[j] = a + b;
    differences[j] = a - b;
    total = total + sums[j];
  }
  out.put(0, total);
  const std::byte* root = pass.odd_radix_roots;
  for (int k = 1; k <= pairs; k += odd_radix_block) {
    Vector even[odd_radix_block];
    Vector odd[odd_radix_block];
    POOLFFT_UNROLL for (int next = 0; next < odd_radix_block; ++next) {
      even[next] = first;
      odd[next] = splat(0);
    }
    for (int j = 0; j < pairs; ++j) {
      POOLFFT_UNROLL for (int next = 0; next < odd_radix_block; ++next, root += element_bytes) {
        even[next] = add_product(even[next], sums[j], splat(load_real(root)));
        odd[next] = add_product(odd[next], differences[j], splat(load_real(root + sizeof(Real))));
      }
    }
    POOLFFT_UNROLL for (int next = 0; next < odd_radix_block; ++next) {
      if (k + next <= pairs) put_quarter_turns(out, radix - k - next, k + next, even[next], odd[next]);
    }
  }
}

constexpr int any_odd_radix = 0;

template <int Radix, class In, class Out>
HWY_INLINE void column_butterfly(const Pass& pass, const In& in, const Out& out) {
  if constexpr (Radix == any_odd_radix) {
    large_odd_butterfly(pass, in, out);
  } else {
    butterfly<Radix>(in, out);
  }
}

enum class Factors { none, scale, twiddles };

template <int Radix, Factors Kind, class Value>
void run_pass(const Pass& pass, Lookahead& lookahead) {
  Prefetcher prefetcher{lookahead};
  const int radix = Radix == any_odd_radix ? pass.radix : Radix;
  [[maybe_unused]] const Vector scale = splat(static_cast<Real>(pass.scale));
  const std::byte* twiddles = pass.twiddles;
  for (Index row = 0; row < pass.rows; row += radix) {
    Column<Value> in{nullptr, pass.from.offsets + row};
    Column<Value> out{nullptr, pass.to.offsets + row};
    // Where registers suffice, a private copy lets the compiler keep the twiddles in them.
    constexpr bool keeps_twiddles =
        Kind == Factors::twiddles && broadcasts_twiddles && Radix > 1 && Radix <= 9;
    Real kept[keeps_twiddles ? 2 * (Radix - 1) : 1];
    const std::byte* factors = twiddles;
    if constexpr (keeps_twiddles) {
      POOLFFT_UNROLL for (int part = 0; part < 2 * (Radix - 1); ++part) {
        kept[part] = load_real(twiddles + part * sizeof(Real));
      }
      factors = reinterpret_cast<const std::byte*>(kept);
    }
    std::byte* from = pass.from.base;
    std::byte* to = pass.to.base;
    for (Index repeats = pass.repeats; repeats > 0; --repeats) {
      in.base = from;
      out.base = to;
      for (Index left = pass.vectors; left > 0; --left, in.base += sizeof(Value), out.base += sizeof(Value)) {
        if (left == 1) {
          in.base = from + pass.from.last_column;
          out.base = to + pass.to.last_column;
        }
        prefetcher.advance<Radix * sizeof(Value)>();
        if constexpr (Kind == Factors::twiddles) {
          column_butterfly<Radix>(pass, TwiddledColumn<Value>{in, factors}, out);
        } else if constexpr (Kind == Factors::scale) {
          column_butterfly<Radix>(pass, ScaledColumn<Value>{in, scale}, out);
        } else {
          column_butterfly<Radix>(pass, in, out);
        }
      }
      from += pass.from.repeat_stride;
      to += pass.to.repeat_stride;
    }
    if constexpr (Kind == Factors::twiddles) {
      twiddles += (radix - 1) * twiddle_bytes;
      if (twiddles == pass.twiddles_end) twiddles = pass.twiddles;
    }
  }
}

void copy_rows(const Rows& from, const Rows& to, Index count, Lookahead& lookahead) {
  Prefetcher prefetcher{lookahead};
  const Index last_column = from.last_column;
  for (Index row = 0; row < count; ++row) {
    const std::byte* source = from.base + from.offsets[row];
    std::byte* destination = to.base + to.offsets[row];
    Index column = 0;
    for (; column + 3 * vector_bytes <= last_column; column += 4 * vector_bytes) {
      prefetcher.advance<4 * vector_bytes>();
      POOLFFT_UNROLL for (Index next = 0; next < 4 * vector_bytes; next += vector_bytes) {
        store(load(source + column + next), destination + column + next);
      }
    }
    for (; column < last_column + vector_bytes; column += vector_bytes) {
      store(load(source + at_most(column, last_column)), destination + at_most(column, last_column));
    }
  }
}

template <int Radix>
void run_turning_pass(const TurningPass& pass, Lookahead& lookahead) {
  Prefetcher prefetcher{lookahead};
  constexpr int squares = (Radix + lanes - 1) / lanes;
  constexpr Index row_bytes = squares * vector_bytes;
  const Index last_column = pass.from.last_column;
  for (Index line = 0; line < pass.lines; ++line) {
    std::byte* from = pass.from.base + line * pass.from.repeat_stride;
    std::byte* to = pass.to + line * pass.to_stride;
    const std::byte* twiddles = pass.twiddles;
    for (Index next = 0; next < last_column + vector_bytes; next += vector_bytes) {
      const Index column = at_most(next, last_column);
      std::byte* rows = to + column * (row_bytes / element_bytes);
      prefetcher.advance<Radix * vector_bytes>();
      Vector outputs[Radix];
      butterfly<Radix>(Column<Vector>{from + column, pass.from.offsets}, Registers<Vector>{outputs});
      POOLFFT_UNROLL for (int index = 0; index < squares; ++index) {
        const int first = at_most(index * lanes, Radix - lanes);
        Vector square[lanes];
        POOLFFT_UNROLL for (int k = first; k < first + lanes; ++k) {
          if (k > 0 && k >= index * lanes) {
            outputs[k] = rotate(outputs[k], load(twiddles), load(twiddles + vector_bytes));
            twiddles += 2 * vector_bytes;
          }
          square[k - first] = outputs[k];
        }
        transpose(square);
        POOLFFT_UNROLL for (int row = 0; row < lanes; ++row) {
          store(square[row], rows + row * row_bytes + index * vector_bytes);
        }
      }
    }
  }
}

/// The last squares overlap those before them. Only rows or columns that are shorter than a vector take
/// parts.
template <Index ElementBytes, bool ShortRows, bool ShortColumns>
void transpose_squares(const Transposition& job, Lookahead& lookahead) {
  Prefetcher prefetcher{lookahead};
  constexpr Index side = vector_bytes / ElementBytes;
  const auto [first_from, from_stride, first_to, to_stride, rows, columns] = job;
  const Index row_bytes = ShortRows ? columns * ElementBytes : vector_bytes;
  const Index column_bytes = ShortColumns ? rows * ElementBytes : vector_bytes;
  for (Index next_row = 0; next_row < rows; next_row += side) {
    const Index row = ShortColumns ? 0 : at_most(next_row, rows - side);
    for (Index next_column = 0; next_column < columns; next_column += side) {
      const Index column = ShortRows ? 0 : at_most(next_column, columns - side);
      const std::byte* from = first_from + row * from_stride + column * ElementBytes;
      std::byte* to = first_to + column * to_stride + row * ElementBytes;
      prefetcher.advance<side * vector_bytes>();
      Vector square[side];
      POOLFFT_UNROLL for (int lane = 0; lane < side; ++lane, from += from_stride) {
        square[lane] = ShortColumns && lane >= rows ? splat(0) : load_first<ElementBytes>(from, row_bytes);
      }
      transpose<ElementBytes>(square);
      POOLFFT_UNROLL for (int lane = 0; lane < side; ++lane, to += to_stride) {
        if (!ShortRows || lane < columns) store_first<ElementBytes>(square[lane], to, column_bytes);
      }
    }
  }
}

template <Index ElementBytes>
void run_transposition(const Transposition& job, Lookahead& lookahead) {
  constexpr Index side = vector_bytes / ElementBytes;
  if (job.rows >= side && job.columns >= side)
    return transpose_squares<ElementBytes, false, false>(job, lookahead);
  if constexpr (has_masks) {
    if (job.rows >= side) return transpose_squares<ElementBytes, true, false>(job, lookahead);
    if (job.columns >= side) return transpose_squares<ElementBytes, false, true>(job, lookahead);
  }
  for (Index row = 0; row < job.rows; ++row) {
    for (Index column = 0; column < job.columns; ++column) {
      std::memcpy(job.to + column * job.to_stride + row * ElementBytes,
                  job.from + row * job.from_stride + column * ElementBytes, ElementBytes);
    }
  }
}
// NOLINTEND(misc-definitions-in-headers)
