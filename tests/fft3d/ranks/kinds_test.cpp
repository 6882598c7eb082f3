// Cosine and sine transforms, subsets of the axes, padding, truncation, and convolutions of them all.
#include <cstring>

#include "definition.hpp"

namespace poolfft {
namespace {

using AnyRanksKinds = RouteTest;
ON_EVERY_ROUTE(AnyRanksKinds);

template <class P>
void expect_right_in_place(const P& plan, const Definition& definition) {
  using In = typename P::input_type;
  auto field = Field<In>::input_of(plan);
  auto spectrum = Field<typename P::output_type>::output_of(plan);
  const oracle::Grid values = field.randomize(3);
  const auto buffer = plan.make_buffer();
  for (const Point& point : plan.input_points()) buffer.input()[point.offset] = field.data()[point.offset];
  plan.forward(buffer.input(), buffer.output());
  for (const Point& point : plan.output_points())
    spectrum.data()[point.offset] = buffer.output()[point.offset];
  EXPECT_TRUE(spectrum.holds(definition.forward(values), 2)) << "forward in place";
  plan.backward(buffer.output(), buffer.input());
  for (const Point& point : plan.input_points()) field.data()[point.offset] = buffer.input()[point.offset];
  EXPECT_TRUE(field.holds(definition.backward(definition.forward(values)), 4)) << "backward in place";
}

template <class P>
void expect_scipys_results(const TestJob& job, Dice& dice) {
  using In = typename P::input_type;
  using Out = typename P::output_type;
  const Definition definition{dice, !std::is_same_v<In, Out>, !std::is_floating_point_v<Out>};
  const P plan{job.runtime, definition.shape, definition.options};
  ASSERT_EQ(plan.spectrum_shape(), definition.spectrum);
  const Arrays arrays = dice.pick({Arrays::host, Arrays::library});
  auto field = Field<In>::input_of(plan, arrays);
  auto other = Field<In>::input_of(plan, arrays);
  auto spectrum = Field<Out>::output_of(plan, arrays);

  const oracle::Grid modes = spectrum.randomize(1);
  plan.backward(spectrum.data(), field.data());
  EXPECT_TRUE(field.holds(definition.backward(modes), 2)) << "backward";
  const oracle::Grid values = field.randomize(2);
  plan.forward(field.data(), spectrum.data());
  EXPECT_TRUE(spectrum.holds(definition.forward(values), 2)) << "forward";
  expect_right_in_place(plan, definition);

  const oracle::Grid convolved =
      definition.backward(weighed(definition.forward(values), definition.spectrum));
  const Box own = plan.output_box();
  plan.convolve(field.data(), other.data(), [&](const Tile& tile, TileView<Out> view) {
    EXPECT_EQ(intersection(tile.box(), own), tile.box());
    weigh(tile, view);
  });
  EXPECT_TRUE(other.holds(convolved, 4)) << "convolution";
  plan.convolve(field.data(), field.data(), movable(weigh), {.norm = Norm::ortho});
  EXPECT_TRUE(field.holds(convolved, 4)) << "movable convolution in place";
}

TEST_P(AnyRanksKinds, AreSciPysInEveryLayout) {
  const TestJob job{MPI_COMM_WORLD, routed()};
  for (int seed = 0; seed < (world_size() == 1 ? 60 : 12) && !HasFatalFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice{seed * 100 + std::strlen(GetParam().name)};
    if (seed % 3 == 0) expect_scipys_results<Plan<Complex>>(job, dice);
    if (seed % 3 == 1) expect_scipys_results<Plan<double>>(job, dice);
    if (seed % 3 == 2) expect_scipys_results<RealToRealPlan<float>>(job, dice);
  }
}

TEST(AnyRanksModes, HaveTheWavenumbersOfTheSmallerGrid) {
  const Plan<double> plan{Runtime{}, {12, 12, 12}, {.kinds = {AxisKind::dct2}, .modes = {5, 5, 7}}};
  EXPECT_EQ(plan.spectrum_shape(), (Index3{5, 5, 4}));
  EXPECT_EQ(plan.output_points().at({4, 3, 3}).wavenumber, (Index3{4, -2, 3}));
}

TEST(AnyRanksModes, GiveTheHighestWaveOneAmplitudeAlongEveryAxis) {
  const Plan<double> plan{Runtime{MPI_COMM_WORLD}, {12, 12, 12}, {.norm = Norm::forward, .modes = {8, 8, 8}}};
  auto spectrum = plan.make_output();
  auto field = plan.make_input();
  for (int axis = 0; axis < 3; ++axis) {
    Index3 highest;
    highest[axis] = 4;
    for (const Point point : plan.output_points()) spectrum[point.offset] = point.index == highest ? 1 : 0;
    plan.backward(spectrum, field);
    for (const Point point : plan.input_points())
      EXPECT_NEAR(field[point.offset], point.index[axis] % 3 == 0 ? 1 : -0.5, 1e-14);
    plan.forward(field, spectrum);
    for (const Point point : plan.output_points())
      EXPECT_LT(std::abs(spectrum[point.offset] - (point.index == highest ? 1.0 : 0.0)), 1e-14);
  }
}

TEST_P(AnyRanksKinds, APlaneIsSharedOutAndTransformed) {
  const Plan<double> plan{Runtime{MPI_COMM_WORLD, routed()}, {14, 18}, {.free_output = true}};
  EXPECT_LE(plan.input_box().shape[1], (14 + world_size() - 1) / world_size());
  auto field = Field<double>::input_of(plan);
  auto spectrum = Field<Complex>::output_of(plan);
  const oracle::Grid values = field.randomize(1);
  plan.forward(field.data(), spectrum.data());
  EXPECT_TRUE(spectrum.holds(oracle::real_to_complex(values, {1, 14, 18})));
}

TEST(AnyRanksModes, ThatCannotBeAreRefused) {
  const Runtime runtime{MPI_COMM_WORLD};
  const auto is_refused = [&](const PlanOptions& options, const char* mention) {
    return refuses(
        ErrorKind::argument,
        [&] {
          const Plan<double> plan{runtime, {1, 8, 8}, options};
        },
        mention);
  };
  EXPECT_TRUE(is_refused({.modes = {0, 9, 0}}, "along y, modes is 9"));
  EXPECT_TRUE(is_refused({.padded_shape = {0, 0, 7}}, "along x, padded_shape"));
  EXPECT_TRUE(is_refused({.kinds = {AxisKind::dct1}}, "at least 2"));
  EXPECT_TRUE(
      is_refused({.kinds = {AxisKind::periodic, AxisKind::none}, .modes = {0, 4, 0}}, "no transform"));
  EXPECT_TRUE(is_refused({.kinds = {AxisKind::periodic, AxisKind::periodic, AxisKind::dst2}}, "real_axis"));
  EXPECT_TRUE(refuses(
      ErrorKind::argument,
      [&] {
        const RealToRealPlan<double> plan{runtime, {8, 8, 8}, {}};
      },
      "periodic"));
}

}  // namespace
}  // namespace poolfft
