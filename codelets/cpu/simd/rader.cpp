#include <algorithm>

#include "codelets/cpu/simd/pass_sequence.hpp"

namespace poolfft::codelets::simd {
namespace {

/// The powers of the least generator modulo `prime`.
std::vector<Index> generator_powers(Index prime) {
  for (Index generator = 2;; ++generator) {
    std::vector<Index> powers{1};
    for (Index next = generator; next != 1; next = next * generator % prime) powers.push_back(next);
    if (std::ssize(powers) == prime - 1) return powers;
  }
}

/// The DFT of every `step`th value, in long doubles, since its errors would be those of every line.
std::vector<Root> exact_transform(const Root* values, Index step, const std::vector<Root>& roots) {
  const Index length = std::ssize(roots) / step;
  if (length == 1) return {*values};
  Index radix = 2;
  while (length % radix != 0) ++radix;
  std::vector<Root> sums(length, Root{0, 0});
  for (Index j = 0; j < radix; ++j) {
    const std::vector<Root> part = exact_transform(values + j * step, step * radix, roots);
    for (Index k = 0; k < length; ++k) {
      const Root term = part[k % part.size()] * roots[j * k % length * step];
      sums[k] = {sums[k].real + term.real, sums[k].imaginary + term.imaginary};
    }
  }
  return sums;
}

Index vectors_in_a_strip(const Kernels& kernels, Index length) {
  constexpr Index area_bytes = Index{192} << 10;
  return std::clamp<Index>(area_bytes / length, 4 * cache_line_bytes, 16 * cache_line_bytes) /
         cache_line_bytes * cache_line_bytes / kernels.vector_bytes();
}

}  // namespace

RaderPass::RaderPass(const Kernels& kernels, int prime)
    : kernels_(kernels),
      prime_(prime),
      sequence_(kernels, radices_of_convolution(kernels, prime), false),
      strip_vectors_(vectors_in_a_strip(kernels, sequence_.length())),
      pitch_(padded_pitch((strip_vectors_ + 1) * kernels.vector_bytes())),
      work_(padded_work_area(sequence_.radices(), pitch_)),
      inputs_(sequence_.length()),
      outputs_(sequence_.length()),
      spectrum_offsets_(sequence_.length()),
      factors_(kernels) {
  sequence_.set_work_rows(work_.offsets);
  const Index length = sequence_.length();
  const Index period = prime - 1;
  const std::vector<Index> powers = generator_powers(prime);
  std::vector<Root> filter(length, Root{0, 0});
  for (Index index = 0; index < period; ++index) {
    const Index inverse = powers[(period - index) % period];
    inputs_[sequence_.source_slot(index)] = powers[index];
    outputs_[sequence_.destination_slot(index)] = inverse;
    filter[index] = unit_root(inverse, prime);
    if (index > 0) filter[length - period + index] = filter[index];
  }

  std::vector<Root> roots(length);
  for (Index power = 0; power < length; ++power) roots[power] = unit_root(power, length);
  const std::vector<Root> spectrum = exact_transform(filter.data(), 1, roots);
  for (Index k = 0; k < length; ++k) {
    factors_.append_shared(1.0L / length * spectrum[k]);
    spectrum_offsets_[sequence_.destination_slot(k)] = work_.offsets[k];
    // The way back is the same transform, with its inputs reversed.
    product_offsets_.push_back(work_.offsets[sequence_.source_slot((length - k) % length)]);
  }
}

Index RaderPass::passes() const { return (2 * sequence_.passes() + 1) * sequence_.length() / prime_; }

void RaderPass::run(const Pass& pass, std::byte* scratch, Lookahead& lookahead) const {
  const Index vector_bytes = kernels_.vector_bytes();
  for (Index repeat = 0; repeat < pass.repeats; ++repeat) {
    for (Index row = 0; row < pass.rows; row += prime_) {
      for (Index first = 0, vectors = 0; first < pass.vectors; first += vectors) {
        // The last two vectors may overlap, and so must share a strip.
        const Index left = pass.vectors - first;
        vectors = left <= strip_vectors_ + 1 ? left : strip_vectors_;
        const auto strip_of = [&](const Rows& rows) {
          const Index start = first * vector_bytes;
          return Rows{rows.base + repeat * rows.repeat_stride + start, rows.offsets + row,
                      vectors == left ? rows.last_column - start : (vectors - 1) * vector_bytes};
        };
        convolve(strip_of(pass.from), strip_of(pass.to), vectors, pass.scale, scratch, lookahead);
      }
    }
  }
}

void RaderPass::convolve(const Rows& from, const Rows& to, Index vectors, double scale, std::byte* scratch,
                         Lookahead& lookahead) const {
  const Index length = sequence_.length();
  auto* const input_offsets = reinterpret_cast<Index*>(scratch);
  auto* const output_offsets = reinterpret_cast<Index*>(scratch + table_bytes());
  const Rows spectrum{scratch + 2 * table_bytes(), work_.offsets.data(),
                      (vectors - 1) * kernels_.vector_bytes()};
  const Rows product{spectrum.base + work_.bytes, spectrum.offsets, spectrum.last_column};
  std::byte* const zeros = product.base + work_.bytes;
  std::byte* const sink = zeros + pitch_;
  if (length >= prime_) std::fill_n(zeros, pitch_, std::byte{0});
  for (Index slot = 0; slot < length; ++slot) {
    input_offsets[slot] = inputs_[slot] > 0 ? from.offsets[inputs_[slot]] : zeros - from.base;
    output_offsets[slot] = outputs_[slot] > 0 ? to.offsets[outputs_[slot]] : sink - to.base;
  }

  sequence_.run({.source = {from.base, input_offsets, from.last_column},
                 .work = spectrum,
                 .destination = {spectrum.base, spectrum_offsets_.data(), spectrum.last_column},
                 .vectors = vectors,
                 .scale = scale},
                lookahead);
  kernels_.multiply_rows({.from = spectrum,
                          .to = {product.base, product_offsets_.data()},
                          .rows = length,
                          .vectors = vectors,
                          .factors = factors_.begin(),
                          .first_input = {from.base + from.offsets[0], nullptr, from.last_column},
                          .first_output = {to.base + to.offsets[0], nullptr, to.last_column},
                          .scale = scale},
                         lookahead);
  sequence_.run({.source = product,
                 .work = product,
                 .destination = {to.base, output_offsets, to.last_column},
                 .vectors = vectors},
                lookahead);
}

}  // namespace poolfft::codelets::simd
