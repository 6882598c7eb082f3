// Graphs with devices present, and on arrays that lie on one.
#include "plan_rig.hpp"
#include "support/ranks.hpp"

namespace poolfft {
namespace {

using Graphs = OnEachKind;

constexpr Index3 shape{5, 12, 17};

constexpr auto triple = [](const Tile& tile, TileView<Complex> values) {
  for (const Row row : tile)
    std::for_each_n(values[row], tile.row_length(), [](Complex& value) { value *= 3; });
};

/// Multiplies `field` by 9, by way of every kind of operation.
void record(Graph& graph, const Plan<Complex>& plan, const Plan<Complex>& sines, Complex* field,
            Complex* other) {
  graph.forward(plan, field, other);
  graph.apply(plan.output_domain(), triple, writes(other));
  graph.backward(plan, other, field);
  graph.convolve(plan, field, field, movable(triple));
  graph.forward(sines, field, other);
  graph.backward(sines, other, field);
}

struct Plans {
  explicit Plans(const Runtime& runtime)
      : fourier(runtime, shape, {.grain = 7}),
        sines(runtime, shape, {.kinds = {AxisKind::dst2, AxisKind::dst2, AxisKind::none}}) {}
  Plan<Complex> fourier;
  Plan<Complex> sines;
  std::vector<Complex> values =
      oracle::random_values<Complex>(fourier.input_box().size(), rank_in(MPI_COMM_WORLD));
  oracle::Grid expected = oracle::scaled(oracle::exact(values), 9);
};

TEST_P(Graphs, LeaveToTheCoresWhatHasNoDeviceForm) {
  const Runtime runtime{MPI_COMM_WORLD, device_alone()};
  Plans plans{runtime};
  auto other = plans.fourier.make_output();
  Graph graph{runtime};
  record(graph, plans.fourier, plans.sines, plans.values.data(), other.data());
  runtime.submit(graph).wait();
  EXPECT_LT(oracle::relative_error(plans.values, plans.expected), 1e-14);
  const Statistics statistics = graph.statistics();
  EXPECT_GT(tasks_on(statistics, kind()), 0);
  EXPECT_GE(tasks_on(statistics, "cpu"), statistics.tasks("apply"));
}

TEST_P(Graphs, RunOnDeviceArraysAndCallDeviceForms) {
  const Runtime runtime{MPI_COMM_WORLD};
  Plans plans{runtime};
  const Box box = plans.fourier.input_box();
  const std::array memory{device().allocate(16 * box.size()), device().allocate(16 * box.size())};
  auto* const field = reinterpret_cast<Complex*>(memory[0].get());
  auto* const other = reinterpret_cast<Complex*>(memory[1].get());
  const auto block = [](const Box& region, const void* data, const Index3& strides, bool on_device) {
    return tasks::Block{region,
                        static_cast<std::byte*>(const_cast<void*>(data)),
                        {16 * strides[0], 16 * strides[1], 16 * strides[2]},
                        on_device};
  };
  const Index3 dense = dense_strides(box.shape);
  ASSERT_EQ(device().copy(block(box, plans.values.data(), dense, false), block(box, field, dense, true), 16),
            0);

  Graph graph{runtime};
  record(graph, plans.fourier, plans.sines, field, other);
  const auto on_host = [](const Tile&, TileView<const Complex>, TileView<Complex>) {
    ADD_FAILURE() << "the host's form was called";
  };
  const auto on_device = [&](const Tile& tile, TileView<const Complex> from, TileView<Complex> to) {
    EXPECT_EQ(device().copy(block(tile.box(), from.data(), from.strides(), true),
                            block(tile.box(), to.data(), to.strides(), true), 16),
              0);
  };
  graph.apply(plans.fourier.input_domain(), with_device_form(on_host, on_device), reads(field),
              writes(other));
  runtime.submit(graph).wait();
  ASSERT_EQ(device().copy(block(box, other, dense, true), block(box, plans.values.data(), dense, false), 16),
            0);
  EXPECT_LT(oracle::relative_error(plans.values, plans.expected), 1e-14);
}

TEST_P(Graphs, MultiplyByFactorsWhereverTheyAndTheArraysLie) {
  const Runtime runtime{MPI_COMM_WORLD};
  const auto copy = [&](const void* from, void* to, Index doubles, bool to_device) {
    const Box words{{}, {1, 1, doubles}};
    ASSERT_EQ(device().copy({words, static_cast<std::byte*>(const_cast<void*>(from)), {0, 0, 8}, !to_device},
                            {words, static_cast<std::byte*>(to), {0, 0, 8}, to_device}, 8),
              0);
  };
  const auto check = [&]<class Factor>(const Plan<Complex>& plan, Factor, std::optional<Index3> strides) {
    const Index size = plan.buffer_size();
    const std::vector<Complex> field = oracle::random_values<Complex>(size, 1);
    const std::vector<Factor> factors = oracle::random_values<Factor>(size, 2);
    std::vector<Complex> expected = field;
    plan.convolve(expected, expected, multiply_by(factors, strides));
    const std::array memory{device().allocate(16 * size), device().allocate(16 * size)};
    auto* const far_field = reinterpret_cast<Complex*>(memory[0].get());
    const auto* const far_factors = reinterpret_cast<const Factor*>(memory[1].get());
    copy(factors.data(), memory[1].get(), size * sizeof(Factor) / 8, true);
    for (const auto& [field_is_far, factors_are_far] :
         {std::pair{true, true}, {true, false}, {false, true}}) {
      std::vector<Complex> actual = field;
      copy(field.data(), far_field, 2 * size, true);
      Complex* const data = field_is_far ? far_field : actual.data();
      plan.convolve(data, data, multiply_by(factors_are_far ? far_factors : factors.data(), strides));
      if (field_is_far) copy(far_field, actual.data(), 2 * size, false);
      EXPECT_LT(oracle::relative_error(actual, oracle::exact(expected)), 1e-14)
          << field_is_far << factors_are_far;
    }
  };
  const Plan<Complex> plan{runtime, shape};
  check(plan, Complex{}, std::nullopt);
  check(plan, 0.0, Index3{1, 0, 5});
  // This one stores its spectrum.
  check({runtime, shape, {.kinds = {AxisKind::none, AxisKind::periodic, AxisKind::none}}}, 0.0, std::nullopt);
}

TEST_P(Graphs, CopyElementsOfAnyNumberOfWordsForAHostFunction) {
  using Triple = std::array<float, 3>;
  const Runtime runtime{MPI_COMM_WORLD};
  const Plan<Complex> plan{runtime, shape};
  const std::shared_ptr<std::byte> memory = device().allocate(sizeof(Triple) * plan.input_box().size());
  auto* const triples = reinterpret_cast<Triple*>(memory.get());
  const auto add_indices = [](const Tile& tile, TileView<Triple> values) {
    for (const Row row : tile) {
      for (Index i = 0; i < tile.row_length(); ++i) {
        const Index3 point{row.z, row.y, tile.first_x() + i};
        for (int axis = 0; axis < 3; ++axis) values[row][i][axis] += static_cast<float>(point[axis]);
      }
    }
  };
  Graph graph{runtime};
  graph.apply(plan.input_domain(), add_indices, writes(triples));
  graph.apply(plan.input_domain(), add_indices, writes(triples));
  runtime.submit(graph).wait();

  std::vector<float> actual(3 * plan.input_box().size());
  const Box words{{}, {1, 1, std::ssize(actual)}};
  ASSERT_EQ(device().copy({words, memory.get(), {0, 0, 4}, true},
                          {words, reinterpret_cast<std::byte*>(actual.data()), {0, 0, 4}}, 4),
            0);
  std::vector<float> expected;
  for (const Point point : plan.input_points()) {
    for (const Index index : point.index) expected.push_back(static_cast<float>(2 * index));
  }
  EXPECT_EQ(actual, expected);
}

TEST_P(Graphs, RefuseToCopySmallerElementsForAHostFunction) {
  const Runtime runtime{MPI_COMM_WORLD};
  const Plan<Complex> plan{runtime, shape};
  const std::shared_ptr<std::byte> mask = device().allocate(plan.input_box().size());
  Graph graph{runtime};
  try {
    graph.apply(
        plan.input_domain(), [](const Tile&, TileView<const std::byte>) {}, reads(mask.get()));
    graph.prepare();
    FAIL() << "no error";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::argument);
    EXPECT_NE(std::string{error.what()}.find("multiple of 4 bytes, not 1"), std::string::npos)
        << error.what();
  }
}

INSTANTIATE_TEST_SUITE_P(, Graphs, testing::Values("opencl", "cuda"),
                         [](const auto& kind) { return std::string{kind.param}; });

}  // namespace
}  // namespace poolfft
