// The pass between the spectrum of a real line and a complex line of half its length. Included once for each
// target, by kernels-inl.hpp.

/// How much of a pair of mirrored vectors a shortened spectrum holds.
enum class Held { low, some, both };

template <bool Unpack>
struct MirrorLine {
  const std::byte* from;
  std::byte* to;
  const std::byte* twiddles;
  Index offset_sum;  ///< Of a low vector and its high one.
  Index spectrum_bytes;

  template <Held Part>
  HWY_INLINE void run(Index& low, Index end, Prefetcher& prefetcher) const {
    const auto bytes = [&](bool in_spectrum, Index offset, bool is_high) {
      if (!in_spectrum || Part == Held::both) return vector_bytes;
      if (Part == Held::low) return is_high ? 0 : vector_bytes;
      return spectrum_bytes - offset;
    };
    for (; low < end; low += vector_bytes) {
      prefetcher.advance<2 * vector_bytes>();
      const Index high = offset_sum - low;
      const std::byte* twiddle = twiddles + 2 * (low - element_bytes);
      const Mirrored values = mirror(load_first(from + low, bytes(!Unpack, low, false)),
                                     reverse(load_first(from + high, bytes(!Unpack, high, true))), twiddle);
      store_first(values.low, to + low, bytes(Unpack, low, false));
      store_first(reverse(values.high), to + high, bytes(Unpack, high, true));
    }
  }
};

template <bool Unpack>
void run_mirror_pass(const MirrorPass& pass, Lookahead& lookahead) {
  Prefetcher prefetcher{lookahead};
  const Index spectrum_bytes = pass.spectrum_length * element_bytes;
  const bool has_nyquist = pass.spectrum_length > pass.half_length;
  const Index offset_sum = (pass.half_length - lanes + 1) * element_bytes;
  const Index end = (pass.half_length / 2 + 1) * element_bytes;
  const Index last_whole = spectrum_bytes - vector_bytes;
  const Index end_of_low = at_most(end, at_most(offset_sum - spectrum_bytes, last_whole) + 1);
  const Index end_of_some = end - element_bytes > last_whole ? end : at_most(end, offset_sum - last_whole);

  std::byte* packed = pass.packed;
  std::byte* spectrum = pass.spectrum;
  for (Index line = 0; line < pass.lines;
       ++line, packed += pass.packed_stride, spectrum += pass.spectrum_stride) {
    const MirrorLine<Unpack> pairs{Unpack ? packed : spectrum, Unpack ? spectrum : packed, pass.twiddles,
                                   offset_sum, spectrum_bytes};
    Index low = element_bytes;
    if (!has_nyquist) {
      pairs.template run<Held::low>(low, end_of_low, prefetcher);
      pairs.template run<Held::some>(low, end_of_some, prefetcher);
    }
    pairs.template run<Held::both>(low, end, prefetcher);

    auto* ends = reinterpret_cast<Real*>(packed);
    auto* mean = reinterpret_cast<Real*>(spectrum);
    auto* nyquist = reinterpret_cast<Real*>(pass.nyquist + line * pass.nyquist_stride);
    if constexpr (Unpack) {
      const Real even = ends[0];
      const Real odd = ends[1];
      store_element(even + odd, 0, mean);
      if (has_nyquist) store_element(even - odd, 0, nyquist);
    } else {
      const Real last = has_nyquist ? nyquist[0] : 0;
      store_element((mean[0] + last) / 2, (mean[0] - last) / 2, ends);
    }
  }
}
