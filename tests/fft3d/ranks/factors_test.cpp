// Convolutions that multiply by an array.
#include <gtest/gtest.h>

#include "../trial.hpp"
#include "support/ranks.hpp"

namespace poolfft {
namespace {

constexpr Index3 factored_grid{6, 10, 14};

template <class Factor>
Factor factor_at(const Index3& point) {
  const auto real = static_cast<float>(1 + point[0] + 3 * point[1] - 2 * point[2]);
  if constexpr (std::is_floating_point_v<Factor>) {
    return real;
  } else {
    return Factor(real, static_cast<float>(point[2] - point[0]));
  }
}

template <class Factor, class P>
void expect_as_a_function(const P& plan) {
  using Input = typename P::input_type;
  const Box box = plan.output_box();
  const std::vector<Input> field = oracle::random_values<Input>(plan.buffer_size(), rank_in(MPI_COMM_WORLD));
  const auto expect_like = [&](const auto& multiplication, const auto& factor_of) {
    std::vector<Input> actual = field;
    std::vector<Input> expected = field;
    plan.convolve(field, actual, multiplication);
    plan.convolve(field, expected, [&](const Tile& tile, TileView<typename P::output_type> spectrum) {
      for (const Row row : tile) {
        for (Index i = 0; i < tile.row_length(); ++i)
          spectrum[row][i] *= factor_of(Index3{row.z, row.y, tile.first_x() + i});
      }
    });
    if (plan.input_box().empty()) return;
    EXPECT_LE(oracle::relative_error(actual, oracle::exact(expected)),
              oracle::error_bound<Input>(factored_grid.product()));
  };

  std::vector<Factor> factors(2 * plan.buffer_size());
  for (const Point point : plan.output_points()) factors[point.offset] = factor_at<Factor>(point.index);
  expect_like(multiply_by(factors), factor_at<Factor>);

  std::vector<Factor> along_y(box.shape[1]);
  for (Index y = 0; y < box.shape[1]; ++y) along_y[y] = factor_at<Factor>({0, box.start[1] + y, 0});
  expect_like(multiply_by(along_y, Index3{0, 1, 0}), [](const Index3& point) {
    return factor_at<Factor>({0, point[1], 0});
  });
}

TEST(AnyRanksFactors, DoWhatAFunctionWould) {
  const Runtime runtime{MPI_COMM_WORLD};
  expect_as_a_function<Complex>(Plan<Complex>{runtime, factored_grid});
  expect_as_a_function<double>(Plan<Complex>{runtime, factored_grid, {.free_output = true}});
  expect_as_a_function<float>(Plan<float>{runtime, factored_grid});
  expect_as_a_function<std::complex<float>>(Plan<float>{runtime, factored_grid});
  expect_as_a_function<double>(RealToRealPlan<double>{
      runtime, factored_grid, {.kinds = {AxisKind::dct2, AxisKind::dst1, AxisKind::dct1}}});
}

TEST(AnyRanksFactors, ThatDoNotFitOnOneRankAreRefusedOnAllBeforeAnyStore) {
  const Runtime runtime{MPI_COMM_WORLD};
  const Plan<Complex> plan{runtime, factored_grid};
  const std::vector<Complex> original = oracle::random_values<Complex>(plan.buffer_size(), 1);
  std::vector<Complex> field = original;
  const std::vector<double> too_few(plan.output_box().size() - (rank_in(MPI_COMM_WORLD) == 0 ? 1 : 0));
  const std::vector<float> too_coarse(plan.output_box().size());
  EXPECT_TRUE(refuses(
      ErrorKind::argument, [&] { plan.convolve(field, field, multiply_by(too_few)); }, "factors"));
  EXPECT_TRUE(refuses(
      ErrorKind::argument, [&] { plan.convolve(field, field, multiply_by(too_coarse)); }, "spectrum's type"));
  const auto apply = [&] {
    Graph graph{runtime};
    graph.apply(plan.input_domain(), multiply_by(original), writes(field));
    graph.prepare();
  };
  EXPECT_TRUE(refuses(ErrorKind::argument, apply, "only convolve"));
  EXPECT_EQ(field, original);
}

TEST(AnyRanksFactors, ThatTheSameCallOrGraphWritesAreRefused) {
  const Runtime runtime{MPI_COMM_WORLD};
  const Plan<Complex> plan{runtime, factored_grid};
  std::vector<Complex> field(plan.buffer_size());
  std::vector<Complex> factors(plan.buffer_size());
  EXPECT_TRUE(refuses(
      ErrorKind::argument, [&] { plan.convolve(field, factors, multiply_by(factors)); },
      "writes the factors"));
  for (const bool is_written_first : {true, false}) {
    const auto prepare = [&] {
      Graph graph{runtime};
      if (is_written_first) graph.forward(plan, factors, factors);
      graph.convolve(plan, field, field, multiply_by(factors));
      if (!is_written_first) graph.forward(plan, factors, factors);
      graph.prepare();
    };
    EXPECT_TRUE(refuses(ErrorKind::argument, prepare, "writes the factors"));
  }
  plan.convolve(factors, field, multiply_by(factors));
}

TEST(AnyRanksFactors, ThatAGraphInFlightWritesAreAwaited) {
  const Runtime runtime{MPI_COMM_WORLD, {.workers = 1}};
  const Plan<Complex> plan{runtime, factored_grid};
  const std::vector<Complex> field =
      oracle::random_values<Complex>(plan.buffer_size(), rank_in(MPI_COMM_WORLD));
  std::vector<Complex> factors(field.size());
  std::vector<Complex> early(field.size());
  std::vector<Complex> late(field.size());
  Graph graph{runtime};
  graph.forward(plan, field, factors);
  auto submitted = runtime.submit(graph);
  plan.convolve(field, early, multiply_by(factors));
  submitted.wait();
  plan.convolve(field, late, multiply_by(factors));
  EXPECT_EQ(early, late);
}

}  // namespace
}  // namespace poolfft
