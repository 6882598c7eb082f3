// What every back end must compute. Each length costs PoCL a second for each precision, so there are few.
#include <algorithm>
#include <cstring>
#include <random>
#include <thread>

#include <poolfft/error.hpp>

#include "rig.hpp"

namespace poolfft::codelets {
namespace {

using tasks::LineKind;
using tasks::Precision;
using Codelets = OnEachBackEnd;

const std::vector<std::vector<int>> all_axis_lists{{},     {0},    {1},       {2},       {1, 2},   {2, 1},
                                                   {0, 2}, {1, 0}, {0, 1, 2}, {2, 1, 0}, {2, 0, 1}};

TEST_P(Codelets, EveryOperationIsRight) {
  const auto device = open();
  for (const Precision precision : all_precisions) {
    for (const LineKind kind : fourier_kinds) {
      for (const std::vector<int>& axes : all_axis_lists) {
        Problem problem = problem_of(precision, {5, 12, 17}, axes, kind);
        problem.scale = axes.size() % 2 == 0 ? 1 : 0.25;
        expect_right(*device, problem);
        expect_right(*device, problem, {Home::device}, {Home::device});
      }
    }
  }
}

TEST_P(Codelets, FlatGridsAreRight) {
  const auto device = open();
  for (const Index3& shape : {Index3{1, 1, 1}, {12, 1, 1}, {1, 1, 5}, {5, 12, 1}, {1, 5, 2}, {2, 1, 12}}) {
    for (const LineKind kind : fourier_kinds) {
      for (const std::vector<int>& axes : {std::vector{0, 1, 2}, {2, 1, 0}, {0}}) {
        expect_right(*device, problem_of(Precision::float64, shape, axes, kind), {Home::device},
                     {Home::device});
      }
    }
  }
}

TEST_P(Codelets, CosineAndSineTransformsAreRight) {
  const auto device = open();
  const auto expect = [&](const tasks::Operation& operation) {
    Problem problem = Problem::make(operation, {3, 4, 5}, {});
    problem.scale = 0.5;
    expect_right(*device, problem, {Home::device, {.block_shape = {2, 3, 2}}}, {Home::mixed});
  };
  // On PoCL, lengths whose extensions have 12 or 24 points.
  const bool takes_any = std::string{GetParam()} == "cuda";
  const std::array<Index, 8> lengths{7, 3, 3, 3, 5, 3, 3, 3};
  for (std::size_t index = 0; index < lengths.size(); ++index) {
    const LineKind kind = trigonometric_kinds[index];
    for (const Index length : takes_any ? std::vector<Index>{1, 2, 8, 17} : std::vector{lengths[index]}) {
      if (kind == LineKind::dct1 && length == 1) continue;
      const tasks::Step step{1, kind, length};
      expect({takes_any ? Precision::float32 : Precision::float64, {step}, true});
      expect({.steps = {step, {2, kind, lengths[index], 2, 2}}, .on_reals = true});
      expect({.steps = {{0, LineKind::backward, 5}, step, {2, LineKind::complex_to_real, 12}}});
      expect({.steps = {{2, LineKind::real_to_complex, 5}, step}});
    }
  }
}

TEST_P(Codelets, PaddedAndTruncatedLinesAreRight) {
  const auto device = open();
  for (const LineKind kind : fourier_kinds) {
    for (const Index length : {5, 12}) {
      const tasks::Step full{2, kind, length};
      for (Index held = 1; held <= full.source_length(); ++held) {
        const tasks::Step step{2, kind, length, held, 1 + held * 5 % full.destination_length()};
        const tasks::Step other{0, LineKind::forward, 5, 3, 4};
        const std::vector steps =
            kind == LineKind::complex_to_real ? std::vector{other, step} : std::vector{step, other};
        expect_right(*device, Problem::make({.steps = steps}, {1, 3, 1}, {}), {all_homes[held % 4]},
                     {Home::device});
      }
    }
  }
}

TEST_P(Codelets, LinesLongerThanLocalMemoryAreRight) {
  // The oracle would take seconds a line, so the CPU's codelet stands in for it.
  for (const Index length : {8192, 2053}) {
    const Problem problem = problem_of(Precision::float64, {1, 5, length}, {2}, LineKind::backward);
    const TestArray array{problem.region, Precision::float64, false, {}};
    problem.write(problem.input(), array.view());
    EXPECT_EQ(open()->plan(problem.operation, {})->run(problem.region, array.view(), array.view(), 1).error,
              0);
    EXPECT_LE(oracle::relative_error(problem.read(array.view()), problem.result(problem.input())),
              problem.error_bound());
  }
}

TEST_P(Codelets, ComplexToRealIgnoresRedundantPartsEvenIfTheyAreNan) {
  const Problem problem = problem_of(Precision::float64, {2, 2, 12}, {2}, LineKind::complex_to_real);
  oracle::Grid input = problem.input();
  const oracle::Grid expected = problem.expected(input);
  for (std::size_t line = 0; line < 4; ++line) {
    for (const std::size_t index : {0, 6}) input[line * 7 + index].imag(NAN);
  }
  const TestArray source{problem.region, Precision::float64, false, {}};
  const TestArray destination{problem.destination_region(), Precision::float64, true, {}};
  problem.write(input, source.view());
  EXPECT_EQ(
      open()->plan(problem.operation, {})->run(problem.region, source.view(), destination.view(), 1).error,
      0);
  EXPECT_LE(oracle::relative_error(problem.read(destination.view()), expected), problem.error_bound());
}

TEST_P(Codelets, AnyViewsInAnyMemoryAreRight) {
  std::minstd_rand engine{7};
  const auto below = [&](std::size_t count) { return static_cast<Index>(engine() % count); };
  const auto random_side = [&] {
    Side side{all_homes[below(4)]};
    for (int axis = 0; axis < 3; ++axis) {
      side.layout.block_shape[axis] = below(3) == 0 ? 3 + below(7) : 0;
      side.layout.directions[axis] = below(4) == 0 ? -1 : 1;
    }
    if (below(2) == 0) std::shuffle(side.layout.order.begin(), side.layout.order.end(), engine);
    side.layout.element_gap = below(4) == 0 ? 1 : 0;
    side.layout.row_gap = below(2);
    side.layout.misalignment = below(2);
    return side;
  };
  for (int trial = 0; trial < 150; ++trial) {
    SCOPED_TRACE(trial);
    const std::vector<int>& axes = all_axis_lists[below(all_axis_lists.size())];
    Index3 shape{5, 12, 17};
    std::shuffle(shape.begin(), shape.end(), engine);
    const LineKind kind = fourier_kinds[below(4)];
    Problem problem = problem_of(all_precisions[below(2)], shape, axes, kind);
    problem.scale = below(2) == 0 ? 1 : 0.5;
    tasks::AxisOrder order = tasks::row_major;
    std::shuffle(order.begin(), order.end(), engine);
    const auto device = open(axes.size() < 3 && below(2) == 0 ? 52000 : 0);
    const Side from = random_side();
    expect_right(*device, problem, from, random_side(), order);
    if (is_complex(kind)) expect_right_in_place(*device, problem, from);
  }
}

TEST_P(Codelets, WideRowsOfPinnedMemoryAreRight) {
  const auto device = open();
  const Side padded{Home::pinned, {.row_gap = 3}};
  expect_right(*device, problem_of(Precision::float64, {5, 7, 40}, {0}, LineKind::forward), padded, padded);

  // A box inside an array has two pitches, of which either may be the loop.
  for (const Index3& shape : {Index3{3, 70, 40}, {70, 3, 40}}) {
    const Problem whole =
        problem_of(Precision::float64, {shape[0] + 2, shape[1] + 2, 42}, {}, LineKind::forward);
    const TestArray array{whole.region, Precision::float64, false, {}};
    oracle::Grid expected = whole.input();
    whole.write(expected, array.view());
    const PlacedView pinned{*device, array.view(), 16, Home::pinned};
    const tasks::Block inner = pinned.view().front().within({whole.region.start, shape});
    EXPECT_EQ(device->plan(whole.operation, {})->run(inner.box, {&inner, 1}, {&inner, 1}, 2).error, 0);
    for (Index index = 0; index < whole.region.size(); ++index) {
      const Index row = index / 42;
      if (index % 42 < 40 && row % (shape[1] + 2) < shape[1] && row / (shape[1] + 2) < shape[0])
        expected[index] *= 2;
    }
    EXPECT_TRUE(whole.read(array.view()) == expected);
  }
}

TEST_P(Codelets, AGridLargerThanTheMemoryLimitIsRight) {
  const auto device = open(100000);
  for (const LineKind kind : fourier_kinds) {
    for (const Home home : all_homes) {
      const Side side{home, {.block_shape = {0, 0, home == Home::mixed ? 50 : 0}}};
      expect_right(*device, problem_of(Precision::float64, {12, 17, 131}, {1, 0}, kind), side, side);
    }
  }
}

TEST_P(Codelets, TheRealAxisMayBeUnalignedOnTheDevice) {
  // As the second of two odd real grids that lie back to back.
  const Side shifted{Home::device, {.misalignment = 1}};
  for (const Precision precision : all_precisions) {
    expect_right(*open(), problem_of(precision, {5, 5, 5}, {2, 1, 0}, LineKind::real_to_complex), shifted,
                 {Home::device});
    expect_right(*open(), problem_of(precision, {5, 5, 5}, {0, 1, 2}, LineKind::complex_to_real),
                 {Home::device}, shifted);
  }
}

TEST_P(Codelets, RealTransformsInPlaceOnTheDeviceAreRight) {
  const auto device = open();
  for (const bool is_padded : {false, true}) {
    for (const bool is_forward : {false, true}) {
      const Problem problem =
          is_forward ? problem_of(Precision::float64, {5, 5, 12}, {2, 1, 0}, LineKind::real_to_complex)
                     : problem_of(Precision::float64, {5, 5, 12}, {0, 1, 2}, LineKind::complex_to_real);
      const TestArray storage{
          is_forward ? problem.destination_region() : problem.region, Precision::float64, false, {}};
      const auto views_of = [&](const tasks::Block& spectrum) {
        tasks::Block reals = spectrum;
        reals.box.shape[2] = 12;
        reals.strides = is_padded ? Index3{spectrum.strides[0], spectrum.strides[1], 8} : Index3{480, 96, 8};
        return is_forward ? std::pair{reals, spectrum} : std::pair{spectrum, reals};
      };
      const auto [input, output] = views_of(storage.view().front());
      problem.write(problem.input(), {&input, 1});
      const PlacedView placed{*device, storage.view(), 16, Home::device};
      const auto [source, destination] = views_of(placed.view().front());
      const auto codelet = device->plan(problem.operation, {});
      EXPECT_EQ(codelet->enqueue(source.box, {&source, 1}, {&destination, 1}, 1, nullptr).error, 0);
      EXPECT_EQ(device->finish(nullptr), 0);
      placed.bring_back();
      EXPECT_LE(oracle::relative_error(problem.read({&output, 1}), problem.expected(problem.input())),
                problem.error_bound());
    }
  }
}

TEST_P(Codelets, ReportsItsCopiesAndThatItCommitted) {
  const auto device = open();
  const Problem problem = problem_of(Precision::float64, {3, 4, 12}, {2}, LineKind::real_to_complex);
  const auto outcome = expect_right(*device, problem);
  EXPECT_EQ(outcome.bytes_copied, 12 * (12 * 8 + 7 * 16));
  EXPECT_TRUE(outcome.has_committed);
  EXPECT_GT(outcome.preparation_seconds, 0);
  EXPECT_EQ(expect_right(*device, problem, {Home::device}, {Home::device}).bytes_copied, 0);
}

TEST_P(Codelets, HasNoFormOfALineThatDoesNotFit) {
  const auto plan = [&](const tasks::Step& step, Index limit = 0) {
    return open(limit)->plan({Precision::float64, {step}}, {});
  };
  EXPECT_NE(plan({2, LineKind::forward, 4096}), nullptr);
  EXPECT_EQ(plan({2, LineKind::forward, 4096}, 4096 * 16), nullptr);
}

TEST_P(Codelets, CopiesKeepEveryBit) {
  const auto device = open();
  const std::shared_ptr<std::byte> memory = device->allocate(64);
  for (const Index bytes : {4, 8, 16}) {
    // Signalling NaNs and subnormal numbers, in either precision.
    std::vector<std::uint32_t> words(16);
    for (std::uint32_t index = 0; index < 16; ++index)
      words[index] = index + (index % 3 == 0 ? 0 : index % 3 == 1 ? 0x7f800000 : 0x7ff00000);
    std::vector<std::uint32_t> back(16);
    const Box box{{}, {1, 1, 64 / bytes}};
    const auto backwards = [&](std::vector<std::uint32_t>& array) {
      return tasks::Block{box, reinterpret_cast<std::byte*>(array.data()) + 64 - bytes, {0, 0, -bytes}};
    };
    const tasks::Block on_device{box, memory.get(), {0, 0, bytes}, true};
    EXPECT_EQ(device->copy(backwards(words), on_device, bytes), 0);
    EXPECT_EQ(device->copy(on_device, backwards(back), bytes), 0);
    EXPECT_EQ(back, words);
  }
}

TEST_P(Codelets, AllocationsAreZeroAndKnown) {
  const auto device = open();
  std::shared_ptr<std::byte> memory = device->allocate(64);
  const std::byte* address = memory.get();
  std::array<double, 8> values{};
  values.fill(1);
  const Box box{{}, {1, 1, 8}};
  const tasks::Block on_host{box, reinterpret_cast<std::byte*>(values.data()), {0, 0, 8}};
  EXPECT_EQ(device->copy({box, memory.get(), {0, 0, 8}, true}, on_host, 8), 0);
  EXPECT_EQ(values, decltype(values){});

  EXPECT_EQ(device_holding(address), device);
  EXPECT_EQ(device_holding(address + 63), device);
  EXPECT_EQ(device_holding(values.data()), nullptr);
  memory.reset();
  EXPECT_EQ(device_holding(address), nullptr);
}

TEST_P(Codelets, AnAllocationThatIsTooLargeIsAnError) {
  try {
    (void)open()->allocate(Index{1} << 46);
    FAIL() << "no error";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::memory) << error.what();
  }
}

TEST_P(Codelets, ThreadsTakeTurns) {
  const auto device = open();
  std::vector<std::jthread> threads;
  for (const LineKind kind : fourier_kinds) {
    const Problem problem = problem_of(Precision::float64, {5, 12, 17}, {1, 2}, kind);
    threads.emplace_back([problem, device] {
      const auto codelet = device->plan(problem.operation, {});
      const TestArray source{problem.region, Precision::float64, problem.operation.reads_reals(), {}};
      const TestArray result{
          problem.destination_region(), Precision::float64, problem.operation.writes_reals(), {}};
      problem.write(problem.input(), source.view());
      const oracle::Grid expected = problem.expected(problem.input());
      for (int round = 0; round < 10; ++round) {
        EXPECT_EQ(codelet->run(problem.region, source.view(), result.view(), 1).error, 0);
        EXPECT_LE(oracle::relative_error(problem.read(result.view()), expected), problem.error_bound());
      }
    });
  }
}

INSTANTIATE_TEST_SUITE_P(, Codelets, testing::Values("opencl", "cuda"),
                         [](const auto& instance) { return instance.param; });

}  // namespace
}  // namespace poolfft::codelets
