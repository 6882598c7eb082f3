// The first half of a long line: columns, their twiddles, and a transposition, a few columns at a time.
#include <array>
#include <bit>
#include <cstring>

#include "codelets/cpu/composite/composite.hpp"
#include "codelets/cpu/simd/roots.hpp"

namespace poolfft::codelets {
namespace {

template <class Scalar>
class TwiddledCodelet final : public CpuCodelet {
 public:
  TwiddledCodelet(tasks::Operation operation, CpuOptions options)
      : rows_(operation.steps[0].length),
        low_bits_(std::bit_width(static_cast<std::uint64_t>(operation.twiddled)) / 2) {
    const Index order = std::exchange(operation.twiddled, 0);
    const Index sign = operation.steps[0].kind == tasks::LineKind::forward ? 1 : -1;
    const auto root = [&]<class Number>(Index power) {
      const simd::Root exact = simd::unit_root(sign * power, order);
      return std::array{static_cast<Number>(exact.real), static_cast<Number>(exact.imaginary)};
    };
    for (Index power = 0; power < Index{1} << low_bits_; ++power)
      low_.push_back(root.template operator()<double>(power));
    for (Index power = 0; power < order; power += Index{1} << low_bits_)
      high_.push_back(root.template operator()<double>(power));
    for (Index row = 0; row < rows_; ++row) {
      for (Index column = 0; column < width; ++column)
        within_.push_back(root.template operator()<Scalar>(row * column));
    }
    options.tile = {1, rows_, width};
    columns_ = make_cpu_codelet(operation, options);
  }

  [[nodiscard]] Index scratch_bytes() const override { return rows_ * row_bytes + columns_->scratch_bytes(); }
  [[nodiscard]] std::string description() const override { return columns_->description() + ", twiddles"; }

  void run(const Box& region, tasks::View source, tasks::View destination, double scale,
           std::byte* scratch) const override {
    for (Index line = region.start[0]; line < region.end(0); ++line) {
      for (Index first = region.start[2] / width * width; first < region.end(2); first += width) {
        const Box all{{line, 0, first}, {1, rows_, width}};
        const Box part = intersection(all, region);
        const tasks::Block from = source[0].within(part);
        const tasks::Block between = tasks::Block{all, scratch, {0, row_bytes, sizeof(Complex)}}.within(part);
        // Idle lanes must hold no denormals.
        if (part != all) std::memset(scratch, 0, rows_ * row_bytes);
        columns_->run(part, {&from, 1}, {&between, 1}, scale, scratch + rows_ * row_bytes);
        store(reinterpret_cast<Complex*>(scratch), first, destination[0].within(part));
      }
    }
  }

 private:
  using Complex = std::array<Scalar, 2>;
  static constexpr Index row_bytes = 256;
  static constexpr Index width = row_bytes / sizeof(Complex);

  template <class Number>
  static std::array<Number, 2> times(const std::array<Number, 2>& a, const std::array<Number, 2>& b) {
    return {a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]};
  }

  void store(Complex* values, Index first_column, const tasks::Block& to) const {
    constexpr Index together = 2 * cache_line_bytes / sizeof(Complex);
    const Index column_stride = to.strides[2];
    const Index row_stride = to.strides[1];
    for (Index first = 0; first < rows_; first += together) {
      const Index end = std::min(rows_, first + together);
      for (Index row = first; row < end; ++row) {
        const Index power = row * first_column;
        const auto [real, imaginary] =
            times(high_[power >> low_bits_], low_[power & ((Index{1} << low_bits_) - 1)]);
        const Complex common{static_cast<Scalar>(real), static_cast<Scalar>(imaginary)};
        const Complex* const own = &within_[row * width];
        Complex* const at = values + row * width;
        for (Index column = 0; column < width; ++column)
          at[column] = times(at[column], times(own[column], common));
      }
      const Complex* const from = values + (to.box.start[2] - first_column);
      std::byte* const data = to.data;
      for (Index column = 0, columns = to.box.shape[2]; column < columns; ++column) {
        for (Index row = first; row < end; ++row)
          std::memcpy(data + column * column_stride + row * row_stride, from + row * width + column,
                      sizeof(Complex));
      }
    }
  }

  Index rows_;
  int low_bits_;
  /// A root is the product of one of each, for the low and the high bits of its power.
  std::vector<std::array<double, 2>> low_;
  std::vector<std::array<double, 2>> high_;
  /// Those of the first `width` columns.
  std::vector<Complex> within_;
  std::unique_ptr<CpuCodelet> columns_;
};

}  // namespace

std::unique_ptr<CpuCodelet> make_twiddled_codelet(const tasks::Operation& operation,
                                                  const CpuOptions& options) {
  if (operation.precision == tasks::Precision::float32)
    return std::make_unique<TwiddledCodelet<float>>(operation, options);
  return std::make_unique<TwiddledCodelet<double>>(operation, options);
}

}  // namespace poolfft::codelets
