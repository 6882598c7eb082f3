// Forward DFTs of a few vectors, unrolled. Included once for each target, as vector-inl.hpp is.
//
// A butterfly calls `in.get(j)` for every input before it calls `out.put(k, value)` for any output. Both come
// as close to the arithmetic as they can, because compilers keep this order and registers are few.

template <class V>
struct Registers {
  using Value = V;
  Value* values;

  [[nodiscard]] HWY_INLINE Value get(int index) const { return values[index]; }
  HWY_INLINE void put(int index, Value value) const { values[index] = value; }
};

/// Every `step`th of `Radix` inputs or outputs, from `first` and wrapping round.
template <int Radix, class Whole>
struct Subset {
  using Value = typename Whole::Value;
  const Whole& whole;
  int first;
  int step;

  [[nodiscard]] HWY_INLINE Value get(int index) const { return whole.get((first + index * step) % Radix); }
  HWY_INLINE void put(int index, Value value) const { whole.put((first + index * step) % Radix, value); }
};

template <int Order>
struct RootTable {
  Real real[Order]{};
  Real imaginary[Order]{};

  constexpr RootTable() {
    for (int power = 0; power < Order; ++power) {
      real[power] = static_cast<Real>(unit_root(power, Order).real);
      imaginary[power] = static_cast<Real>(unit_root(power, Order).imaginary);
    }
  }
};

template <int Order>
constexpr RootTable<Order> roots;

template <int Radix, class In, class Out>
HWY_INLINE void butterfly(const In& in, const Out& out);

/// Puts a - ib and a + ib.
template <class Out, class Value>
HWY_INLINE void put_quarter_turns(const Out& out, int minus, int plus, Value a, Value b) {
  const Value swapped = swap_parts(b);
  out.put(minus, add_product(a, swapped, alternate(1, -1)));
  out.put(plus, subtract_product(a, swapped, alternate(1, -1)));
}

template <class In, class Out>
HWY_INLINE void butterfly_of_4(const In& in, const Out& out) {
  using Value = typename Out::Value;
  Value even[2];
  Value odd[2];
  butterfly<2>(Subset<4, In>{in, 0, 2}, Registers<Value>{even});
  butterfly<2>(Subset<4, In>{in, 1, 2}, Registers<Value>{odd});
  out.put(0, even[0] + odd[0]);
  out.put(2, even[0] - odd[0]);
  put_quarter_turns(out, 1, 3, even[1], odd[1]);
}

template <class In, class Out>
HWY_INLINE void butterfly_of_8(const In& in, const Out& out) {
  using Value = typename Out::Value;
  Value even[4];
  Value odd[4];
  butterfly<4>(Subset<8, In>{in, 0, 2}, Registers<Value>{even});
  butterfly<4>(Subset<8, In>{in, 1, 2}, Registers<Value>{odd});
  out.put(0, even[0] + odd[0]);
  out.put(4, even[0] - odd[0]);
  put_quarter_turns(out, 2, 6, even[2], odd[2]);
  const Vector root_of_half = splat(roots<8>.real[1]);
  const Value first = add_product(odd[1], swap_parts(odd[1]), alternate(1, -1));
  out.put(1, add_product(even[1], first, root_of_half));
  out.put(5, subtract_product(even[1], first, root_of_half));
  const Value third = subtract_product(odd[3], swap_parts(odd[3]), alternate(1, -1));
  out.put(3, subtract_product(even[3], third, root_of_half));
  out.put(7, add_product(even[3], third, root_of_half));
}

/// Inputs j and Radix - j share their cosines and sines, as do outputs k and Radix - k.
template <int Radix, class In, class Out>
HWY_INLINE void odd_butterfly(const In& in, const Out& out) {
  using Value = typename Out::Value;
  constexpr int pairs = Radix / 2;
  Value sums[pairs];
  Value differences[pairs];
  const Value first = in.get(0);
  Value total = first;
  POOLFFT_UNROLL for (int j = 1; j <= pairs; ++j) {
    const Value a = in.get(j);
    const Value b = in.get(Radix - j);
    sums[j - 1] = a + b;
    differences[j - 1] = swap_parts(a - b);
    total = total + sums[j - 1];
  }
  out.put(0, total);
  POOLFFT_UNROLL for (int k = 1; k <= pairs; ++k) {
    Value even = first;
    Value odd = first;
    POOLFFT_UNROLL for (int j = 1; j <= pairs; ++j) {
      const Real imaginary = roots<Radix>.imaginary[j * k % Radix];
      const Vector sine = alternate(-imaginary, imaginary);
      even = add_product(even, sums[j - 1], splat(roots<Radix>.real[j * k % Radix]));
      odd = j == 1 ? differences[0] * sine : add_product(odd, differences[j - 1], sine);
    }
    out.put(k, even + odd);
    out.put(Radix - k, even - odd);
  }
}

template <int Order, class Value>
HWY_INLINE Value rotate_by_root(Value value, int power) {
  if (power == 0) return value;
  const Real imaginary = roots<Order>.imaginary[power];
  if (4 * power == Order) return swap_parts(value) * alternate(1, -1);
  return rotate(value, splat(roots<Order>.real[power]), alternate(-imaginary, imaginary));
}

/// The multiple of `factor` that is 1 modulo `other`.
constexpr int unit_multiple(int factor, int other) {
  int multiple = factor;
  while (multiple % other != 1) multiple += factor;
  return multiple;
}

/// Good and Thomas's index map where the factors are coprime, which needs no twiddles; else Cooley and
/// Tukey's.
template <int First, int Second, class In, class Out>
HWY_INLINE void composite_butterfly(const In& in, const Out& out) {
  using Value = typename Out::Value;
  constexpr int radix = First * Second;
  constexpr bool coprime = std::gcd(First, Second) == 1;
  constexpr int input_step = coprime ? First : 1;
  constexpr int first_output_step = coprime ? unit_multiple(Second, First) : 1;
  constexpr int second_output_step = coprime ? unit_multiple(First, Second) : First;

  Value middle[radix];
  const Registers<Value> between{middle};
  POOLFFT_UNROLL for (int j = 0; j < Second; ++j) {
    butterfly<First>(Subset<radix, In>{in, j * input_step, Second}, Registers<Value>{middle + j * First});
  }
  POOLFFT_UNROLL for (int k = 0; k < First; ++k) {
    if constexpr (!coprime) {
      POOLFFT_UNROLL for (int j = 1; j < Second; ++j) {
        middle[j * First + k] = rotate_by_root<radix>(middle[j * First + k], j * k);
      }
    }
    butterfly<Second>(Subset<radix, Registers<Value>>{between, k, First},
                      Subset<radix, Out>{out, k * first_output_step, second_output_step});
  }
}

/// The greatest power of the least prime factor, so that the rest is coprime to it. Of a power, about its
/// root.
constexpr int second_factor(int radix) {
  int prime = 2;
  while (radix % prime != 0) ++prime;
  int power = prime;
  while (radix % (power * prime) == 0) power *= prime;
  if (power < radix) return power;
  return prime > 2 ? prime : radix < 64 ? 4 : 8;
}

template <int Radix, class In, class Out>
HWY_INLINE void butterfly(const In& in, const Out& out) {
  if constexpr (Radix == 1) {
    out.put(0, in.get(0));
  } else if constexpr (Radix == 2) {
    const auto a = in.get(0);
    const auto b = in.get(1);
    out.put(0, a + b);
    out.put(1, a - b);
  } else if constexpr (Radix == 4) {
    butterfly_of_4(in, out);
  } else if constexpr (Radix == 8) {
    butterfly_of_8(in, out);
  } else if constexpr (constexpr int second = second_factor(Radix); second < Radix) {
    composite_butterfly<Radix / second, second>(in, out);
  } else {
    odd_butterfly<Radix>(in, out);
  }
}

struct Mirrored {
  Vector low;
  Vector high;  ///< In reverse.
};

/// Links a real line's spectrum to the transform of its even and odd points as one complex line.
/// With a = from[k] and b = conj(from[half - k]), gives b + w (a - b) for k, and conj(a - w (a - b)) for
/// half - k.
HWY_INLINE Mirrored mirror(Vector low, Vector high, const std::byte* twiddle) {
  const Vector conjugate = alternate(1, -1);
  const Vector turned =
      rotate(subtract_product(low, high, conjugate), load(twiddle), load(twiddle + vector_bytes));
  return {add_product(turned, high, conjugate), subtract_product(low * conjugate, turned, conjugate)};
}
