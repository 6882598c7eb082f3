// The bits of a result depend neither on where the data lies nor on how the work is cut.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <random>

#include "harness.hpp"

namespace poolfft::codelets {
namespace {

using tasks::Block;
using tasks::LineKind;
using tasks::Precision;

class Dice {
 public:
  Index below(Index limit) { return static_cast<Index>(engine_() % limit); }
  bool one_in(Index count) { return below(count) == 0; }

  std::vector<int> shuffled_axes() {
    std::vector axes{0, 1, 2};
    std::swap(axes[2], axes[below(3)]);
    std::swap(axes[1], axes[below(2)]);
    return axes;
  }

  /// Mostly near to dense, where the fast paths are.
  Layout layout(const Index3& shape, int contiguous_axis) {
    Layout layout{.order = {(contiguous_axis + 1) % 3, (contiguous_axis + 2) % 3, contiguous_axis},
                  .element_gap = one_in(8) ? 1 + below(3) : 0,
                  .row_gap = one_in(2) ? below(6) : 0,
                  .misalignment = below(16)};
    if (one_in(8)) std::swap(layout.order[2], layout.order[below(2)]);
    for (int axis = 0; axis < 3; ++axis) {
      if (one_in(3)) layout.block_shape[axis] = 1 + below(shape[axis]);
      if (one_in(8)) layout.directions[axis] = -1;
    }
    return layout;
  }

  Problem problem(const CpuOptions& back_end) {
    constexpr Index lengths[] = {1,  2,  3,  5,  8,  9,   16,  17,  22,  30,  32,
                                 45, 48, 53, 64, 75, 128, 131, 167, 250, 262, 300};
    Index3 shape;
    do {
      for (Index& length : shape) length = lengths[below(std::size(lengths))];
    } while (shape.product() > 6000);
    std::vector<int> axes = shuffled_axes();
    axes.resize(one_in(2) ? 1 : below(4));
    tasks::Operation operation =
        Problem::make(all_precisions[below(2)], shape, axes, fourier_kinds[below(4)], back_end).operation;
    if (one_in(2)) vary(operation);
    Problem problem = Problem::make(operation, shape, back_end);
    problem.scale = one_in(2) ? 1 : 0.3;
    if (one_in(4)) problem.options.contiguous_axis = static_cast<int>(below(2));
    problem.options.disposable_source = one_in(3);
    problem.options.arrays_exceed_cache = one_in(2);
    problem.options.array_bytes = one_in(2) ? 0 : Index{4096} << below(8);
    // Small caches give many tiles.
    problem.options.l1_bytes = Index{2048} << below(5);
    problem.options.l2_bytes = Index{4096} << below(8);
    return problem;
  }

 private:
  /// Makes some steps trigonometric, and shortens some.
  void vary(tasks::Operation& operation) {
    operation.on_reals |= one_in(5);
    for (tasks::Step& step : operation.steps) {
      if (operation.on_reals || (is_complex(step.kind) && one_in(4))) {
        step.kind = trigonometric_kinds[step.length == 1 ? 1 + below(7) : below(8)];
      }
      if (one_in(3)) step.short_source = 1 + below(step.full_source_length());
      if (one_in(3)) step.short_destination = 1 + below(step.full_destination_length());
    }
  }

  std::mt19937_64 engine_{2025};
};

TEST(Views, RandomLayoutsAndCutsGiveTheSameBits) {
  Dice dice;
  for (const CpuOptions& back_end : all_back_ends()) {
    for (int trial = 0; trial < 600; ++trial) {
      const Problem problem = dice.problem(back_end);
      const oracle::Grid input = problem.input(trial);
      const oracle::Grid dense = problem.result(input);
      // The bound is for the typical error, which a few values may exceed by chance.
      const double bound = problem.error_bound() * (dense.size() < 16 ? 4 : 1);
      ASSERT_LE(oracle::relative_error(dense, problem.expected(input)), bound) << problem.name();

      Index3 piece_shape;
      for (int axis = 0; axis < 3; ++axis) {
        if (!problem.operation.transforms(axis)) piece_shape[axis] = dice.below(problem.region.shape[axis]);
      }
      const Layout from = dice.layout(problem.region.shape, problem.options.contiguous_axis);
      const Layout to = dice.layout(problem.region.shape, problem.options.contiguous_axis);
      ASSERT_TRUE(problem.result(input, from, to) == dense) << problem.name();
      ASSERT_TRUE(problem.result(input, to, from, piece_shape) == dense) << problem.name();
      if (problem.operation.reads_reals() == problem.operation.writes_reals() &&
          problem.region == problem.destination_region()) {
        ASSERT_TRUE(problem.result_in_place(input, from) == dense) << problem.name();
      }
    }
  }
}

TEST(Views, NarrowSheetsSideBySideGiveTheSameBits) {
  for (const CpuOptions& options : all_back_ends()) {
    // One line more than fills the vectors goes with those of the other sheets.
    for (const Index3& shape : {Index3{11, 8, 8}, {11, 60, 8}, {11, 8, 9}, {5, 60, 17}}) {
      const Problem problem = Problem::make(Precision::float64, shape, {1}, LineKind::forward, options);
      const oracle::Grid input = problem.input();
      const oracle::Grid one_by_one = problem.result(input, {}, {}, {1, 0, 0});
      EXPECT_TRUE(problem.result(input, {}, {.row_gap = 2}) == one_by_one) << problem.name();
      EXPECT_TRUE(problem.result_in_place(input) == one_by_one) << problem.name();
    }
  }
}

TEST(Views, PlanesThatOutgrowTheCacheGiveTheSameBitsInOneBlockAsInMany) {
  for (CpuOptions options : all_back_ends()) {
    options.l2_bytes = 4096;
    options.l1_bytes = 1 << 20;  // This would hold several planes.
    // Digit reversal makes pairs of rows at 64, and long cycles at 30 and 105.
    for (const Index rows : {30, 64, 105}) {
      for (const LineKind kind : {LineKind::forward, LineKind::backward}) {
        Problem problem =
            Problem::make(all_precisions[rows % 2], {rows == 30 ? 2 : 1, rows, 256}, {1, 2}, kind, options);
        problem.scale = 0.3;
        const oracle::Grid input = problem.input();
        const oracle::Grid dense = problem.result(input);
        EXPECT_LE(oracle::relative_error(dense, problem.expected(input)), problem.error_bound())
            << problem.name();
        EXPECT_TRUE(problem.result(input, {.block_shape = {0, 7, 0}}) == dense) << problem.name();
        EXPECT_TRUE(problem.result_in_place(input, {.directions = {1, -1, 1}, .row_gap = 3}) == dense)
            << problem.name();
      }
    }
  }
}

TEST(Views, HalvesOfAMiddleGiveTheSameBits) {
  for (const CpuOptions& options : all_back_ends()) {
    for (const Index3& shape : {Index3{8, 3, 16}, {60, 2, 24}, {60, 1, 21}, {300, 1, 8}}) {
      Problem problem = Problem::make(Precision::float32, shape, {0}, LineKind::backward, options);
      const oracle::Grid input = problem.input();
      const oracle::Grid plain = problem.result(input);
      problem.options.middle = MiddleHalf::there;
      EXPECT_TRUE(problem.result(input) == plain) << problem.name();
      problem.options.middle = MiddleHalf::back;
      problem.options.disposable_source = true;
      EXPECT_TRUE(problem.result(input) == plain) << problem.name();
    }
  }
}

/// The same memory with other elements.
Block reinterpreted(Block block, Index count, Index element_bytes) {
  block.box.shape[2] = count;
  block.strides[2] = element_bytes;
  return block;
}

TEST(Views, RealPlanesInPlaceInPaddedRows) {
  for (const CpuOptions& options : all_back_ends()) {
    for (const Index length : {1, 2, 6, 7, 8, 40, 45, 256}) {
      const Problem problem =
          Problem::make(Precision::float32, {2, 12, length}, {2, 1}, LineKind::real_to_complex, options);
      const TestArray array{problem.destination_region(), Precision::float32, false, {}};
      const Block reals = reinterpreted(array.view()[0], length, 4);
      problem.write(problem.input(), {&reals, 1});
      problem.run({&reals, 1}, array.view());
      EXPECT_TRUE(problem.read(array.view()) == problem.result(problem.input())) << problem.name();
      EXPECT_TRUE(array.guards_intact()) << problem.name();
    }
  }
}

TEST(Views, SpectrumPackedIntoTheRealArrayWithItsLastColumnApart) {
  for (CpuOptions options : all_back_ends()) {
    options.disposable_source = true;
    for (const Index length : {2, 6, 7, 40, 45, 128}) {
      const Problem problem =
          Problem::make(Precision::float64, {2, 12, length}, {1, 2}, LineKind::complex_to_real, options);
      const TestArray reals{problem.destination_region(), Precision::float64, true, {}};
      Box last_column = problem.region;
      last_column.start[2] += length / 2;
      last_column.shape[2] = 1;
      const TestArray side{last_column, Precision::float64, false, {}};
      const Block spectrum[] = {reinterpreted(reals.view()[0], length / 2, 16), side.view()[0]};
      problem.write(problem.input(), spectrum);
      problem.run(spectrum, reals.view());
      EXPECT_TRUE(problem.read(reals.view()) == problem.result(problem.input())) << problem.name();
      EXPECT_TRUE(reals.guards_intact() && side.guards_intact()) << problem.name();
    }
  }
}

TEST(Views, RowsThatCollideInTheCacheGiveTheSameBits) {
  // Only the pages that hold rows are ever touched.
  constexpr Index length = 32;
  constexpr Index stride = Index{1} << 26;
  void* memory = mmap(nullptr, length * stride, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) GTEST_SKIP() << "no address space";
  for (const CpuOptions& options : all_back_ends()) {
    for (const Index rows : {Index{8}, length}) {
      const Problem problem =
          Problem::make(Precision::float64, {rows, 1, 43}, {0}, LineKind::backward, options);
      const Block block{problem.region, static_cast<std::byte*>(memory), {stride, 0, 16}};
      problem.write(problem.input(), {&block, 1});
      problem.run({&block, 1}, {&block, 1});
      EXPECT_TRUE(problem.read({&block, 1}) == problem.result(problem.input())) << problem.name();
    }
  }
  munmap(memory, length * stride);
}

}  // namespace
}  // namespace poolfft::codelets
