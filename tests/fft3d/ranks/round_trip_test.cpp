// Functions between two transforms, with several fields and arrays of their own, and functions of whole
// lines.
#include <cstring>

#include "definition.hpp"

namespace poolfft {
namespace {

using AnyRanksRoundTrips = RouteTest;
ON_EVERY_ROUTE(AnyRanksRoundTrips);

template <class Operation>
oracle::Grid zipped(oracle::Grid a, const oracle::Grid& b, Operation operation) {
  std::transform(a.begin(), a.end(), b.begin(), a.begin(), operation);
  return a;
}

/// Each value becomes the sum of its line up to it, which no part of the line could give.
auto running_sums(int axis) {
  return [axis](const Tile& tile, auto values) {
    for (Point point : Points{tile.box(), {}, {1, 1, 1}}) {
      auto& value = values(point.index[0], point.index[1], point.index[2]);
      if (point.index[axis]-- > tile.box().start[axis])
        value += values(point.index[0], point.index[1], point.index[2]);
    }
  };
}
oracle::Grid summed_along(int axis, oracle::Grid grid, const Index3& shape) {
  for (const Point& point : Points{{{}, shape}, dense_strides(shape), shape}) {
    if (point.index[axis] > 0) grid[point.offset] += grid[point.offset - dense_strides(shape)[axis]];
  }
  return grid;
}

/// One direction of a plan's round trips.
template <class P, bool IsConvolution>
struct Trips {
  using Outer = typename detail::RoundTrips<P, IsConvolution>::Outer;
  using Inner = typename detail::RoundTrips<P, IsConvolution>::Inner;

  template <class T, bool IsOutput>
  [[nodiscard]] Field<T> field() const {
    if constexpr (IsOutput) {
      return Field<T>::output_of(plan, arrays);
    } else {
      return Field<T>::input_of(plan, arrays);
    }
  }
  [[nodiscard]] auto outer() const { return field<Outer, !IsConvolution>(); }
  [[nodiscard]] auto inner() const { return field<Inner, IsConvolution>(); }
  [[nodiscard]] oracle::Grid there(const oracle::Grid& grid) const {
    return IsConvolution ? definition.forward(grid) : definition.backward(grid);
  }
  [[nodiscard]] oracle::Grid back(const oracle::Grid& grid) const {
    return IsConvolution ? definition.backward(grid) : definition.forward(grid);
  }
  template <class From, class To, class F>
  void record(Graph& graph, const From& from, const To& to, F function) const {
    if constexpr (IsConvolution) {
      graph.convolve(plan, from, to, function);
    } else {
      graph.through_space(plan, from, to, function);
    }
  }

  void expect_fields_and_arrays(bool is_movable) const {
    std::array field{outer(), outer(), outer(), outer()};
    auto factor = inner();
    auto total = inner();
    const oracle::Grid a = there(field[0].randomize(1));
    const oracle::Grid b = there(field[1].randomize(2));
    const oracle::Grid factors = factor.randomize(3);
    const oracle::Grid before = total.randomize(4);
    const auto mix = [](const Tile& tile, auto first, auto second, auto third, auto by, auto sum) {
      for (const Row row : tile) {
        for (Index i = 0; i < tile.row_length(); ++i) {
          sum[row][i] += first[row][i];
          third[row][i] = first[row][i] * by[row][i];
          std::swap(first[row][i], second[row][i]);
        }
      }
    };
    const auto add = [](const Tile& tile, auto value, auto sum) {
      for (const Row row : tile) {
        for (Index i = 0; i < tile.row_length(); ++i) sum[row][i] += value[row][i];
      }
    };
    Graph graph{runtime};
    record(graph, fields(field[1].data()), fields(), with_arrays(add, writes(total.data())));
    record(graph, fields(field[0].data(), field[1].data()),
           fields(field[2].data(), field[1].data(), field[0].data()),
           with_arrays(detail::Function<decltype(mix)>{mix, nullptr, is_movable}, reads(factor.data()),
                       writes(total.data())));
    runtime.submit(graph).wait();
    EXPECT_TRUE(field[2].holds(back(b), 8));
    EXPECT_TRUE(field[1].holds(back(a), 8));
    EXPECT_TRUE(field[0].holds(back(zipped(a, factors, std::multiplies{})), 8));
    EXPECT_TRUE(total.holds(zipped(zipped(before, a, std::plus{}), b, std::plus{}), 8));
  }

  void expect_whole_lines(int axis) const {
    const Index3& shape = IsConvolution ? definition.spectrum : definition.shape;
    auto from = outer();
    auto to = outer();
    auto array = inner();
    const oracle::Grid values = from.randomize(5);
    const oracle::Grid others = array.randomize(6);
    const auto function = whole_lines(axis, movable(running_sums(axis)));
    Graph graph{runtime};
    record(graph, from.data(), to.data(), function);
    graph.apply(IsConvolution ? plan.output_domain() : plan.input_domain(), function, writes(array.data()));
    runtime.submit(graph).wait();
    EXPECT_TRUE(to.holds(back(summed_along(axis, there(values), shape)), 16)) << "axis " << axis;
    EXPECT_TRUE(array.holds(summed_along(axis, others, shape), 4)) << "axis " << axis;
  }

  const Runtime& runtime;
  const P& plan;
  const Definition& definition;
  Arrays arrays;
};

template <class P>
void expect_right_trips(const Runtime& runtime, Dice& dice) {
  const Definition definition{dice, !std::is_same_v<typename P::input_type, typename P::output_type>,
                              !std::is_floating_point_v<typename P::output_type>};
  const P plan{runtime, definition.shape, definition.options};
  const Arrays arrays = dice.pick({Arrays::host, Arrays::library});
  const auto expect = [&](const auto& trips) {
    trips.expect_fields_and_arrays(dice.one_in(2));
    trips.expect_whole_lines(static_cast<int>(dice.between(0, 2)));
  };
  expect(Trips<P, true>{runtime, plan, definition, arrays});
  expect(Trips<P, false>{runtime, plan, definition, arrays});
}

TEST_P(AnyRanksRoundTrips, AreRightForEveryKindAndLayout) {
  const Runtime runtime{MPI_COMM_WORLD, routed()};
  for (int seed = 0; seed < (world_size() == 1 ? 45 : world_size() < 5 ? 9 : 3) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice{seed * 1000 + world_size() * 20 + std::strlen(GetParam().name)};
    if (seed % 3 == 0) expect_right_trips<Plan<Complex>>(runtime, dice);
    if (seed % 3 == 1) expect_right_trips<Plan<double>>(runtime, dice);
    if (seed % 3 == 2) expect_right_trips<RealToRealPlan<float>>(runtime, dice);
  }
}

TEST_P(AnyRanksRoundTrips, TilesOfALargeGridHoldWholeLinesToo) {
  const Runtime runtime{MPI_COMM_WORLD, routed()};
  const Plan<double> plan{runtime, {64, 96, 128}, {.kinds = {AxisKind::none}}};
  auto field = plan.make_input();
  std::fill(field.begin(), field.end(), 1);
  plan.convolve(field, field, whole_lines(0, movable(running_sums(0))));
  double error = 0;
  for (const Point point : plan.input_points())
    error = std::max(error, std::abs(field[point.offset] - static_cast<double>(point.index[0] + 1)));
  EXPECT_LT(error, 1e-12);
}

TEST_P(AnyRanksRoundTrips, TheFieldsOfABatchKnowTheirNumbers) {
  const Runtime runtime{MPI_COMM_WORLD, routed()};
  const Plan<Complex> plan{runtime, {8, 9, 10}};
  auto batch = plan.make_inputs(9);
  for (auto& field : batch) std::fill(field.begin(), field.end(), 1);
  const auto by_number = [](const Tile& tile, auto values) {
    for (const Row row : tile) {
      for (Index i = 0; i < tile.row_length(); ++i) values[row][i] *= static_cast<double>(tile.batch_index());
    }
  };
  plan.convolve_batch(batch, batch, by_number);
  plan.through_space_batch(batch, batch, by_number);
  for (int number = 0; number < 9; ++number) {
    for (const Complex value : batch[number]) ASSERT_LT(std::abs(value - 1.0 * number * number), 1e-12);
  }
  const Statistics statistics = plan.statistics();
  EXPECT_NE(statistics.to_json().find("X*X"), std::string::npos)
      << "the function must run between transforms";
}

TEST_P(AnyRanksRoundTrips, ALongGraphAwaitsAReductionOfWholeLines) {
  const Runtime runtime{MPI_COMM_WORLD, routed()};
  const Plan<Complex> plan{runtime, {8, 8, 8}};
  auto field = plan.make_input();
  Graph graph{runtime};
  const auto shortest_line = [](const Tile& tile, auto) { return tile.box().shape[0]; };
  const Reduction length =
      graph.reduce(Combine::min, plan.input_domain(), whole_lines(0, movable(shortest_line)), reads(field));
  graph.await(length);
  const auto add = [&](const Tile& tile, auto values) {
    for (const Row row : tile) {
      for (Index i = 0; i < tile.row_length(); ++i) values[row][i] += length.value();
    }
  };
  for (int count = 0; count < 40; ++count) graph.apply(plan.input_domain(), add, writes(field));
  for (int run = 0; run < 3; ++run) runtime.submit(graph).wait();
  for (const Complex value : field) ASSERT_EQ(value, 3.0 * 40 * 8);
}

TEST(AnyRanksRoundTripMistakes, AreRefusedOnAllRanks) {
  const Runtime runtime{MPI_COMM_WORLD};
  const Plan<Complex> plan{runtime, {8, 8, 8}};
  auto a = plan.make_input();
  auto b = plan.make_input();
  const auto nothing = [](const Tile&, auto...) {};
  const auto is_refused = [&](const std::function<void()>& call, const char* mention) {
    return refuses(ErrorKind::argument, call, mention);
  };
  EXPECT_TRUE(is_refused([&] { plan.through_space(fields(a), fields(b, b), nothing); }, "two results"));
  EXPECT_TRUE(is_refused([&] { plan.through_space(fields(a), fields(), nothing); }, "needs a result"));
  EXPECT_TRUE(
      is_refused([&] { plan.through_space(a, b, with_arrays(nothing, reads(b))); }, "overlaps a field"));
  EXPECT_TRUE(is_refused([&] { plan.convolve_batch({a, b}, {a}, nothing); }, "2 sources but 1"));
  EXPECT_TRUE(is_refused([&] { plan.convolve(a, b, whole_lines(3, nothing)); }, "axis of whole lines"));
  if (world_size() == 1) return;
  EXPECT_TRUE(is_refused([&] { plan.convolve(a, b, whole_lines(0, nothing)); }, "make it movable"));
  const std::vector<char> mask(plan.output_box().size());
  EXPECT_TRUE(
      is_refused([&] { plan.convolve(a, b, with_arrays(whole_lines(0, movable(nothing)), reads(mask))); },
                 "4, 8 or 16 bytes"));
}

}  // namespace
}  // namespace poolfft
