// A real line of even length is a complex line of half the length, whose transform a mirror pass turns into
// the spectrum. Other lines get zero imaginary parts. Two real lines could share a complex one, but then the
// rounding errors of each would depend on its neighbour.
#include <algorithm>
#include <complex>
#include <utility>

#include "codelets/cpu/copy.hpp"
#include "codelets/cpu/simd/line_stream.hpp"
#include "codelets/cpu/simd/lines.hpp"
#include "codelets/cpu/simd/twiddles.hpp"

namespace poolfft::codelets::simd {
namespace {

using tasks::LineKind;

/// Transforms groups of lines through complex lines in scratch.
class RealLines : public LineTransform {
 public:
  RealLines(const Kernels& kernels, const tasks::Step& step, const CpuOptions& options,
            const tasks::Step& complex_step, std::unique_ptr<ComplexLines> complex)
      : kernels_(kernels),
        step_(step),
        real_type_{kernels.precision, true},
        complex_type_{kernels.precision, false},
        complex_length_(complex_step.length),
        complex_(std::move(complex)),
        pitch_(padded_pitch((complex_length_ + 1) * complex_type_.bytes())),
        group_(lines_in_a_group(options)),
        stream_(group_, (complex_->passes() + 1) * complex_length_ * complex_type_.bytes(), options) {}

  [[nodiscard]] Index scratch_bytes() const final {
    return 2 * group_ * pitch_ + complex_->scratch_bytes() + stream_.table_bytes();
  }
  [[nodiscard]] std::string description() const final { return complex_->description() + " real"; }

 protected:
  [[nodiscard]] Index lines_in_a_group(const CpuOptions& options) const {
    const Index least = step_.axis == options.contiguous_axis ? 1 : cache_line_bytes / real_type_.bytes();
    const Index fitting = options.l1_bytes / 4 / (complex_length_ * complex_type_.bytes());
    return round_up(std::max(least, fitting), complex_->lines_at_once());
  }

  /// One of two areas in scratch.
  [[nodiscard]] Sheet staged(std::byte* scratch, int area, Index element_stride) const {
    return {scratch + area * group_ * pitch_, element_stride, pitch_};
  }

  /// Takes both sheets as dense complex lines.
  void transform(const Sheet& from, const Sheet& to, Index lines, double scale, std::byte* scratch,
                 Lookahead& lookahead) const {
    complex_->run_dense({from.data, complex_type_.bytes(), from.line_stride},
                        {to.data, complex_type_.bytes(), to.line_stride}, lines, scale,
                        scratch + 2 * group_ * pitch_ + stream_.table_bytes(), lookahead);
  }

  const Kernels& kernels_;
  tasks::Step step_;
  ElementType real_type_;
  ElementType complex_type_;
  Index complex_length_;
  std::unique_ptr<ComplexLines> complex_;
  Index pitch_;
  Index group_;
  LineStream stream_;
};

class HalvedRealLines final : public RealLines {
 public:
  HalvedRealLines(const Kernels& kernels, const tasks::Step& step, const CpuOptions& options,
                  const tasks::Step& complex_step, std::unique_ptr<ComplexLines> complex)
      : RealLines(kernels, step, options, complex_step, std::move(complex)),
        twiddles_(kernels),
        turning_twiddles_(kernels) {
    const bool forward = step.kind == LineKind::real_to_complex;
    const AlongChoice along = radices_along(kernels, complex_length_);
    if (along.kernels == &kernels && stays_in_registers(kernels, along.radices) &&
        !complex_step.is_shortened()) {
      const Kernels::ForRadix& choice = kernels.unrolled[along.radices[1]];
      in_registers_ = forward ? choice.short_real_lines : choice.short_spectra;
      turning_twiddles_ = turning_twiddles(kernels, along.radices[0], along.radices[1], !forward);
    }
    const RootTable roots{step.length};
    for (Index next = in_registers_ != nullptr ? 0 : 1; 2 * next <= complex_length_; next += kernels.lanes) {
      const Index first = std::min(next, complex_length_ - kernels.lanes);
      twiddles_.append_factors([&](Index lane) { return mirror_factor(roots(first + lane), forward); });
    }
  }

  [[nodiscard]] bool fetches_upcoming() const override { return true; }

  void run(const Batch& batch, double scale, std::byte* scratch) const override {
    const bool forward = step_.kind == LineKind::real_to_complex;
    const BatchSide& real_side = forward ? batch.source : batch.destination;
    const BatchSide& spectrum_side = forward ? batch.destination : batch.source;
    // An odd number of reals ends inside a complex value.
    const Gap half_value{real_side.length, real_side.length % 2};
    const Index body_length = std::min(spectrum_side.length, complex_length_);
    const auto reals = real_side.dense_segment(half_value.end(), real_type_.bytes());
    const auto spectrum = spectrum_side.dense_segment(body_length, complex_type_.bytes());
    const Segment nyquist = spectrum_side.element(complex_length_);

    // A kernel that does all needs no packed line, but its two sides apart.
    const Sheet staged_reals = staged(scratch, in_registers_ != nullptr ? 0 : 1, real_type_.bytes());
    const Sheet staged_spectrum = staged(scratch, 1, complex_type_.bytes());
    for_each_line_range(batch, group_, [&](LineRange lines) {
      const Sheet real_lines = reals ? reals->sheet(lines) : staged_reals;
      const Sheet body = spectrum ? spectrum->sheet(lines) : staged_spectrum;
      const Sheet tail = spectrum ? nyquist.sheet(lines) : staged_spectrum.from_element(complex_length_);
      const Sheet packed = in_registers_ != nullptr ? real_lines : staged(scratch, 0, complex_type_.bytes());
      const MirrorPass mirror{packed.data, packed.line_stride, body.data,       body.line_stride,
                              tail.data,   tail.line_stride,   complex_length_, spectrum_side.length,
                              lines.count, twiddles_.begin()};
      Lookahead lookahead = stream_.after(batch, lines, reals, spectrum, scratch + 2 * group_ * pitch_);
      if (forward && !reals) {
        gather(real_type_, real_side, lines, staged_reals);
        open_gap(staged_reals, staged_reals, half_value, half_value.end(), lines.count);
      }
      if (!forward && !spectrum) gather(complex_type_, spectrum_side, lines, staged_spectrum);
      if (in_registers_ != nullptr) {
        in_registers_({mirror, turning_twiddles_.begin(), forward ? scale : 2 * scale}, lookahead);
      } else if (forward) {
        transform(real_lines, packed, lines.count, scale, scratch, lookahead);
        kernels_.unpack_spectrum(mirror, lookahead);
      } else {
        kernels_.pack_spectrum(mirror, lookahead);
        transform(packed, real_lines, lines.count, 2 * scale, scratch, lookahead);
      }
      if (forward && !spectrum) scatter(complex_type_, staged_spectrum, spectrum_side, lines, 1);
      if (!forward && !reals) scatter(real_type_, staged_reals, real_side, lines, 1);
    });
  }

 private:
  Twiddles twiddles_;
  void (*in_registers_)(const ShortRealLines&, Lookahead&) = nullptr;
  Twiddles turning_twiddles_;
};

template <class Real>
void complete_hermitian(std::byte* data, Index length) {
  auto* line = reinterpret_cast<std::complex<Real>*>(data);
  line[0].imag(0);
  if (length % 2 == 0) line[length / 2].imag(0);
  for (Index k = 1; 2 * k < length; ++k) line[length - k] = std::conj(line[k]);
}

class WidenedRealLines final : public RealLines {
 public:
  using RealLines::RealLines;

  void run(const Batch& batch, double scale, std::byte* scratch) const override {
    const Sheet inputs = staged(scratch, 0, complex_type_.bytes());
    const Sheet outputs = staged(scratch, 1, complex_type_.bytes());
    const bool forward = step_.kind == LineKind::real_to_complex;
    const auto complete = kernels_.precision == tasks::Precision::float32 ? complete_hermitian<float>
                                                                          : complete_hermitian<double>;
    Lookahead lookahead;
    std::fill_n(inputs.data, std::min(group_, batch.lines) * pitch_, std::byte{0});
    for_each_line_range(batch, group_, [&](LineRange lines) {
      gather(forward ? real_type_ : complex_type_, batch.source, lines, inputs);
      for (Index line = 0; line < lines.count && !forward; ++line) {
        complete(inputs.data + line * pitch_, step_.length);
      }
      transform(inputs, outputs, lines.count, scale, scratch, lookahead);
      if (forward) clear_redundant_parts(complex_type_, outputs, step_.length, lines.count);
      scatter(forward ? complex_type_ : real_type_, outputs, batch.destination, lines, 1);
    });
  }
};

}  // namespace

std::unique_ptr<LineTransform> make_real_lines(const Kernels& kernels, const tasks::Step& step,
                                               const CpuOptions& options) {
  const bool forward = step.kind == LineKind::real_to_complex;
  const tasks::Step whole{.axis = options.contiguous_axis,
                          .kind = forward ? LineKind::forward : LineKind::backward,
                          .length = step.length};
  tasks::Step half = whole;
  half.length /= 2;
  if (forward) half.short_source = divide_up(step.short_source, 2);
  if (!forward) half.short_destination = divide_up(step.short_destination, 2);

  if (step.length % 2 == 0 && half.length > kernels.lanes) {
    auto complex = make_along_lines(kernels, half, options);
    if (!complex) complex = make_complex_lines(kernels, half, options);
    if (!complex) return nullptr;
    return std::make_unique<HalvedRealLines>(kernels, step, options, half, std::move(complex));
  }
  auto complex = make_complex_lines(kernels, whole, options);
  if (!complex) return nullptr;
  return std::make_unique<WidenedRealLines>(kernels, step, options, whole, std::move(complex));
}

}  // namespace poolfft::codelets::simd
