// Type I is the real transform of the mirrored line, types II and III follow Makhoul (1980), and type IV is a
// complex transform of half the length. The other DSTs are DCTs with one side reversed and the other's signs
// alternating.
#include "codelets/cpu/long_trigonometric_lines.hpp"

#include <algorithm>
#include <complex>
#include <tuple>
#include <vector>

#include "codelets/cpu/copy.hpp"
#include "codelets/cpu/simd/roots.hpp"

namespace poolfft::codelets {
namespace {

using tasks::LineKind;

bool is_of_type_four(LineKind kind) { return kind == LineKind::dct4 || kind == LineKind::dst4; }

tasks::Step fourier_step_for(const tasks::Step& step) {
  using enum LineKind;
  if (step.kind == dct1) return {tasks::x_axis, real_to_complex, 2 * (step.length - 1)};
  if (step.kind == dst1) return {tasks::x_axis, real_to_complex, 2 * (step.length + 1)};
  if (is_of_type_four(step.kind)) return {tasks::x_axis, forward, step.length / 2};
  return {tasks::x_axis, step.kind == dct2 || step.kind == dst2 ? real_to_complex : complex_to_real,
          step.length};
}

/// exp(-pi i k / 2n) for types II and III, and exp(-pi i (k + 1/8) / n) for type IV.
template <class T>
std::vector<std::complex<T>> twiddles_for(const tasks::Step& step) {
  if (step.kind == LineKind::dct1 || step.kind == LineKind::dst1) return {};
  const auto [first, stride] = is_of_type_four(step.kind) ? std::pair{1, 8} : std::pair{0, 4};
  const simd::RootTable roots{16 * step.length};
  std::vector<std::complex<T>> twiddles;
  for (Index k = 0; k <= step.length / 2; ++k) {
    const simd::Root root = roots(first + stride * k);
    twiddles.emplace_back(static_cast<T>(root.real), static_cast<T>(root.imaginary));
  }
  return twiddles;
}

template <class T>
class LongTrigonometricLines final : public LineTransform {
 public:
  LongTrigonometricLines(ElementType type, const tasks::Step& step, const CpuOptions& options,
                         const MakeFourierLines& make_fourier_lines)
      : type_(type),
        step_(step),
        fourier_step_(fourier_step_for(step)),
        twiddles_(twiddles_for<T>(step)),
        pitch_(padded_pitch(step.length * type.bytes())),
        work_bytes_(padded_pitch((std::max(step.length, fourier_step_.length) + 2) * Index{sizeof(T)})) {
    CpuOptions in_scratch = options;
    in_scratch.contiguous_axis = tasks::x_axis;
    in_scratch.tile = {1, 1, fourier_step_.source_length()};
    in_scratch.arrays_exceed_cache = false;
    in_scratch.middle = MiddleHalf::none;
    fourier_ = make_fourier_lines(fourier_step_, in_scratch);
    // Strided lines come in groups, so that every fetch from the array brings a whole cache line.
    if (step.axis != options.contiguous_axis)
      group_ = std::clamp<Index>(options.l2_bytes / pitch_, 1, 2 * cache_line_bytes / type.bytes());
  }

  [[nodiscard]] Index scratch_bytes() const override {
    return group_ * pitch_ + 2 * work_bytes_ + fourier_->scratch_bytes();
  }
  [[nodiscard]] std::string description() const override {
    return fourier_->description() + " trigonometric";
  }

  void run(const Batch& batch, double scale, std::byte* scratch) const override {
    const Sheet staged{scratch, type_.bytes(), pitch_};
    std::byte* const work = scratch + group_ * pitch_;
    const Index parts = type_.real ? 1 : 2;
    for_each_line_range(batch, group_, [&](LineRange lines) {
      gather(type_, batch.source, lines, staged);
      open_gap(staged, staged, source_gap(step_), step_.length, lines.count);
      for (Index line = 0; line < lines.count; ++line) {
        for (Index part = 0; part < parts; ++part)
          transform({reinterpret_cast<T*>(staged.from_line(line).data) + part, parts}, work);
      }
      scatter(type_, staged, batch.destination, lines, scale);
    });
  }

 private:
  struct Line {
    T* data;
    Index stride;

    T& operator[](Index index) const { return data[index * stride]; }
    [[nodiscard]] Line reversed(Index length) const { return {&(*this)[length - 1], -stride}; }
  };

  /// The standard's operator recovers infinities, which is slow.
  [[nodiscard]] std::pair<T, T> twiddled(Index index, T real, T imag) const {
    const std::complex<T> by = twiddles_[index];
    return {real * by.real() - imag * by.imag(), real * by.imag() + imag * by.real()};
  }

  void run_fourier(std::byte* work) const {
    const auto block = [](std::byte* data, Index length, bool is_real) {
      return tasks::Block{{.shape = {1, 1, length}}, data, {0, 0, Index{sizeof(T)} * (is_real ? 1 : 2)}};
    };
    const tasks::Step& step = fourier_step_;
    const tasks::Block from = block(work, step.source_length(), step.kind == LineKind::real_to_complex);
    const tasks::Block to =
        block(work + work_bytes_, step.destination_length(), step.kind == LineKind::complex_to_real);
    fourier_->run(
        {{{&from, 1}, {}, {}, step.source_length()}, {{&to, 1}, {}, {}, step.destination_length()}, 1, 1}, 1,
        work + 2 * work_bytes_);
  }

  void transform(Line line, std::byte* work) const {
    using enum LineKind;
    const LineKind kind = step_.kind;
    const Index n = step_.length;
    T* const in = reinterpret_cast<T*>(work);
    const T* const out = reinterpret_cast<T*>(work + work_bytes_);
    const bool is_sine = kind >= dst1;
    const Line turned = is_sine ? line.reversed(n) : line;
    const T odd_sign = is_sine ? -1 : 1;

    if (kind == dct1 || kind == dst1) {
      const Index shift = is_sine ? 1 : 0;
      in[0] = in[fourier_step_.length / 2] = 0;
      for (Index j = 0; j < n; ++j) {
        in[fourier_step_.length - j - shift] = odd_sign * line[j];
        in[j + shift] = line[j];
      }
      run_fourier(work);
      for (Index k = 0; k < n; ++k) line[k] = odd_sign * out[2 * (k + shift) + shift];
    } else if (kind == dct2 || kind == dst2) {
      for (Index j = 0; 2 * j < n; ++j) in[j] = line[2 * j];
      for (Index j = 0; 2 * j + 1 < n; ++j) in[n - 1 - j] = odd_sign * line[2 * j + 1];
      run_fourier(work);
      turned[0] = 2 * out[0];
      for (Index k = 1; 2 * k <= n; ++k) {
        const auto [real, imag] = twiddled(k, out[2 * k], out[2 * k + 1]);
        turned[n - k] = -2 * imag;
        turned[k] = 2 * real;
      }
    } else if (kind == dct3 || kind == dst3) {
      for (Index k = 0; 2 * k <= n; ++k) {
        const auto [real, imag] = twiddled(k, turned[k], k == 0 ? 0 : turned[n - k]);
        in[2 * k] = real;
        in[2 * k + 1] = -imag;
      }
      run_fourier(work);
      for (Index j = 0; 2 * j < n; ++j) line[2 * j] = out[j];
      for (Index j = 0; 2 * j + 1 < n; ++j) line[2 * j + 1] = odd_sign * out[n - 1 - j];
    } else {
      for (Index j = 0; 2 * j < n; ++j)
        std::tie(in[2 * j], in[2 * j + 1]) = twiddled(j, turned[2 * j], turned[n - 1 - 2 * j]);
      run_fourier(work);
      for (Index k = 0; 2 * k < n; ++k) {
        const auto [real, imag] = twiddled(k, out[2 * k], out[2 * k + 1]);
        line[2 * k] = 2 * real;
        line[n - 1 - 2 * k] = -2 * odd_sign * imag;
      }
    }
  }

  ElementType type_;
  tasks::Step step_;
  tasks::Step fourier_step_;
  std::vector<std::complex<T>> twiddles_;
  Index pitch_;
  Index work_bytes_;
  Index group_ = 1;
  std::unique_ptr<LineTransform> fourier_;
};

}  // namespace

std::unique_ptr<LineTransform> make_long_trigonometric_lines(tasks::Precision precision,
                                                             const tasks::Step& step, bool on_reals,
                                                             const CpuOptions& options,
                                                             const MakeFourierLines& make_fourier_lines) {
  if (is_of_type_four(step.kind) && step.length % 2 != 0) return nullptr;
  const ElementType type{precision, on_reals};
  if (precision == tasks::Precision::float32)
    return std::make_unique<LongTrigonometricLines<float>>(type, step, options, make_fourier_lines);
  return std::make_unique<LongTrigonometricLines<double>>(type, step, options, make_fourier_lines);
}

}  // namespace poolfft::codelets
