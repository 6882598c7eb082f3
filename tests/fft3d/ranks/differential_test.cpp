// Random plans against FFTW, with several graphs in flight. --gtest_random_seed=N tries N further seeds.
#include <fftw3.h>

#include "field.hpp"

namespace poolfft {
namespace {

/// Transforms one axis of a whole grid in place.
void fftw_along(std::vector<Complex>& grid, const Index3& shape, int axis, AxisKind kind) {
  if (kind == AxisKind::none) return;
  // A cosine or sine transform takes real and imaginary parts for lines of their own.
  const Index parts = kind == AxisKind::periodic ? 1 : 2;
  const auto dimension = [&](int which) {
    const Index stride = dense_strides(shape)[which % 3] * parts;
    return fftw_iodim64{shape[which % 3], stride, stride};
  };
  const fftw_iodim64 line = dimension(axis);
  const std::array lines{dimension(axis + 1), dimension(axis + 2), fftw_iodim64{parts, 1, 1}};
  constexpr std::array kinds{FFTW_REDFT00, FFTW_REDFT10, FFTW_REDFT01, FFTW_REDFT11,
                             FFTW_RODFT00, FFTW_RODFT10, FFTW_RODFT01, FFTW_RODFT11};
  auto* const values = reinterpret_cast<fftw_complex*>(grid.data());
  fftw_plan plan =
      kind == AxisKind::periodic
          ? fftw_plan_guru64_dft(1, &line, 3, lines.data(), values, values, FFTW_FORWARD, FFTW_ESTIMATE)
          : fftw_plan_guru64_r2r(1, &line, 3, lines.data(), *values, *values,
                                 &kinds[static_cast<int>(kind) - static_cast<int>(AxisKind::dct1)],
                                 FFTW_ESTIMATE);
  fftw_execute(plan);
  fftw_destroy_plan(plan);
}

oracle::Grid by_fftw(const oracle::Grid& input, const Index3& shape, const Index3& spectrum,
                     const std::array<AxisKind, 3>& kinds) {
  std::vector<Complex> grid(input.begin(), input.end());
  for (int axis = 0; axis < 3; ++axis) fftw_along(grid, shape, axis, kinds[axis]);
  oracle::Grid kept(spectrum.product());
  for (const Point& point : Points{{{}, spectrum}, dense_strides(spectrum), spectrum})
    kept[point.offset] = grid[(point.index[0] * shape[1] + point.index[1]) * shape[2] + point.index[2]];
  return kept;
}

/// Submits a transform and its inverse. Returns what checks both once the future is done.
template <class P>
std::function<void()> start_random(const Runtime& runtime, Dice& dice, std::vector<Future>& futures) {
  using Input = typename P::input_type;
  using Output = typename P::output_type;
  constexpr bool halves = !std::is_same_v<Input, Output>;
  PlanOptions options{.real_axis = halves ? dice.pick({0, 1, 2, 2}) : 2};
  Index3 shape;
  for (int axis = 0; axis < 3; ++axis) {
    shape[axis] = dice.one_in(3) ? dice.pick({16, 24, 32, 37, 48}) : dice.between(2, 20);
    const bool is_periodic =
        !std::is_floating_point_v<Output> && ((halves && axis == options.real_axis) || !dice.one_in(3));
    options.kinds[axis] = is_periodic ? AxisKind::periodic : static_cast<AxisKind>(dice.between(1, 9));
  }
  const Index3 spectrum_shape = halves ? oracle::halved(shape, options.real_axis) : shape;
  const P plan{runtime, shape, random_layout(dice, shape, spectrum_shape, options)};
  const Arrays arrays = dice.pick({Arrays::host, Arrays::library});
  const auto input = std::make_shared<Field<Input>>(Field<Input>::input_of(plan, arrays));
  const auto spectrum = std::make_shared<Field<Output>>(Field<Output>::output_of(plan, arrays));
  const auto again = std::make_shared<Field<Input>>(Field<Input>::input_of(plan, arrays));
  const oracle::Grid values = input->randomize(dice.between(0, 1000));
  Graph graph{runtime};
  graph.forward(plan, input->data(), spectrum->data());
  graph.backward(plan, spectrum->data(), again->data());
  futures.insert(futures.begin() + dice.between(0, std::ssize(futures)), runtime.submit(graph));
  return [=] {
    // FFTW's own error counts too.
    EXPECT_TRUE(spectrum->holds(by_fftw(values, shape, spectrum_shape, options.kinds), 2));
    EXPECT_TRUE(again->holds(values, 2));
    EXPECT_TRUE(input->holds(values, 0));
  };
}

using AnyRanksDifferential = RouteTest;
ON_EVERY_ROUTE(AnyRanksDifferential);

TEST_P(AnyRanksDifferential, AgreesWithFftw) {
  for (int seed = 0; seed < 3 + GTEST_FLAG_GET(random_seed); ++seed) {
    Dice dice{std::hash<std::string>{}(GetParam().name) + Index{1000} * seed + world_size()};
    const RuntimeOptions options{
        .workers = dice.pick({1, 2, 4}),
        .policy = dice.pick({"z-first", "z-first", "mixed", "owner", "static", "lws", "dmda"}),
        .wave_buffers = dice.pick({1, 4, 16}),
        .synchronous_sends = dice.one_in(4)};
    SCOPED_TRACE(testing::Message{} << "seed " << seed << ", " << options.policy);
    const Runtime runtime{MPI_COMM_WORLD, routed(options)};
    std::vector<Future> futures;
    std::vector<std::function<void()>> checks;
    for (const auto start :
         {start_random<Plan<Complex>>, start_random<Plan<double>>, start_random<Plan<std::complex<float>>>,
          start_random<Plan<float>>, start_random<RealToRealPlan<double>>})
      checks.push_back(start(runtime, dice, futures));
    for (Future& future : futures) future.wait();
    for (const std::function<void()>& check : checks) check();
  }
}

}  // namespace
}  // namespace poolfft
