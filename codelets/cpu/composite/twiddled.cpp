// The first half of a long line: columns, their twiddles, and a transposition, a few columns at a time.
#include <array>
#include <cstring>

#include "codelets/cpu/composite/composite.hpp"
#include "codelets/cpu/simd/kernels.hpp"
#include "codelets/cpu/simd/roots.hpp"

namespace poolfft::codelets {
namespace {

template <class Scalar>
class TwiddledCodelet final : public CpuCodelet {
 public:
  TwiddledCodelet(tasks::Operation operation, CpuOptions options)
      : kernels_(simd::kernels_for(operation.precision, options.simd_target)),
        rows_(operation.steps[0].length),
        sign_(operation.steps[0].kind == tasks::LineKind::forward ? 1 : -1),
        roots_(std::exchange(operation.twiddled, 0)) {
    for (Index row = 0; row < rows_; ++row) {
      for (Index column = 0; column < width; ++column) within_.push_back(twiddle(row * column));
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
        const tasks::Block tile{all, scratch, {0, row_bytes, sizeof(Complex)}};
        const tasks::Block between = tile.within(part);
        // Idle lanes must hold no denormals.
        if (part != all) std::memset(scratch, 0, rows_ * row_bytes);
        columns_->run(part, {&from, 1}, {&between, 1}, scale, scratch + rows_ * row_bytes);
        store(tile, destination[0].within(part));
      }
    }
  }

 private:
  using Complex = std::array<Scalar, 2>;
  static constexpr Index row_bytes = 256;
  static constexpr Index width = row_bytes / sizeof(Complex);

  [[nodiscard]] Complex twiddle(Index power) const {
    const auto root = roots_(power);
    return {static_cast<Scalar>(root.real), sign_ * static_cast<Scalar>(root.imaginary)};
  }

  /// A few rows at a time, which stay in the first cache between their product and their transposition.
  void store(const tasks::Block& tile, const tasks::Block& to) const {
    constexpr Index together = 32;
    for (Index first = 0; first < rows_; first += together) {
      const Index count = std::min(together, rows_ - first);
      std::array<Complex, together> common;
      for (Index row = 0; row < count; ++row) common[row] = twiddle((first + row) * tile.box.start[2]);
      std::array<simd::Lookahead::Stretch, width> table;
      simd::Lookahead lookahead{table.data()};
      const Index3 corner{to.box.start[0], first, to.box.start[2]};
      for (Index column = 0; column < to.box.shape[2]; ++column)
        lookahead.add(to.at(corner), column * to.strides[2] + count * to.strides[1], count * to.strides[1]);
      lookahead.start(2 * count * row_bytes);
      kernels_.multiply_tile(
          {tile.data + first * row_bytes, reinterpret_cast<const std::byte*>(&within_[first * width]),
           reinterpret_cast<const std::byte*>(common.data()), count, row_bytes},
          lookahead);
      kernels_.transpose({tile.at(corner), row_bytes, to.at(corner), to.strides[2], count, to.box.shape[2]},
                         lookahead);
    }
  }

  const simd::Kernels& kernels_;
  Index rows_;
  Scalar sign_;
  simd::RootTable<double> roots_;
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
