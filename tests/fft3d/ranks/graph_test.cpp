// Graphs, futures, reductions and batches.
#include <atomic>
#include <sstream>
#include <thread>

#include "../meeting.hpp"
#include "field.hpp"

namespace poolfft {
namespace {

using AnyRanksGraphs = RouteTest;
ON_EVERY_ROUTE(AnyRanksGraphs);

constexpr Index3 shape{10, 9, 8};
constexpr Index3 halved{10, 9, 5};

constexpr auto sum_of_squares = [](const Tile& tile, TileView<const double> field) {
  double sum = 0;
  for (const Row row : tile) {
    for (Index i = 0; i < tile.row_length(); ++i) sum += field[row][i] * field[row][i];
  }
  return sum;
};

oracle::Grid filtered(const oracle::Grid& grid) {
  return oracle::scaled(oracle::complex_to_real(weighed(oracle::real_to_complex(grid, shape), halved), shape),
                        1.0L / shape.product());
}

double norm_of(const oracle::Grid& grid) {
  long double sum = 0;
  for (const oracle::Exact& value : grid) sum += std::norm(value);
  return static_cast<double>(sum);
}

TEST_P(AnyRanksGraphs, TakeEffectInTheOrderOfRecording) {
  Dice dice{std::hash<std::string>{}(GetParam().name)};
  for (const char* policy : {"z-first", "mixed", "static", "lws", "z-first"}) {
    SCOPED_TRACE(policy);
    const TestJob job{MPI_COMM_WORLD,
                      routed({.workers = 2,
                              .policy = policy,
                              .inject = dice.one_in(2) ? "fail-task:rate=0.1;slow:rank=0,factor=4" : ""})};
    const Plan<double> plan{job.runtime, shape, random_layout(dice, shape, halved)};
    const Redistribution<double> move{job.runtime,
                                      shape,
                                      {.input = plan.input_box(),
                                       .output = dice.tiling(shape, world_size())[world_rank()],
                                       .input_strides = plan.input_strides()}};
    const Arrays arrays = dice.pick({Arrays::host, Arrays::library});
    auto u = Field<double>::input_of(plan, arrays);
    auto v = Field<double>::input_of(plan, arrays);
    auto moved = Field<double>::output_of(move, arrays);
    auto spectrum = Field<Complex>::output_of(plan, arrays);

    Graph graph{job.runtime};
    graph.forward(plan, u.data(), spectrum.data());
    graph.apply(plan.output_domain(), movable(weigh), writes(spectrum.data()));
    const Reduction energy = graph.reduce(Combine::sum, plan.input_domain(), sum_of_squares, reads(u.data()));
    graph.forward(move, u.data(), moved.data());
    graph.backward(plan, spectrum.data(), u.data());
    graph.forward(plan, v.data(), spectrum.data());
    graph.convolve(plan, u.data(), v.data(), weigh);
    graph.await(energy);
    const auto divide = [energy](const Tile& tile, TileView<double> field) {
      for (const Row row : tile)
        std::for_each_n(field[row], tile.row_length(), [&](double& value) { value /= energy.value(); });
    };
    graph.apply(plan.input_domain(), divide, writes(u.data()));

    for (int run = 0; run < 3; ++run) {
      const oracle::Grid first = u.randomize(run);
      const oracle::Grid second = v.randomize(run + 10);
      job.runtime.submit(graph).wait();
      EXPECT_NEAR(energy.value(), norm_of(first), 1e-10);
      EXPECT_TRUE(moved.holds(first, 0));
      EXPECT_TRUE(spectrum.holds(oracle::real_to_complex(second, shape)));
      EXPECT_TRUE(u.holds(oracle::scaled(filtered(first), 1.0L / energy.value()), 2));
      EXPECT_TRUE(v.holds(filtered(filtered(first)), 4));
    }
  }
}

TEST_P(AnyRanksGraphs, InFlightAllAdvanceWhileOneIsAwaited) {
  const TestJob job{MPI_COMM_WORLD, routed()};
  const Plan<double> plan{job.runtime, shape, {.grain = 4}};
  std::vector<Field<double>> fields;
  std::vector<oracle::Grid> expected;
  std::vector<Future> futures;
  for (int number = 0; number < 20; ++number) {
    // The last two work on arrays that earlier ones write.
    if (number < 18) expected.push_back(fields.emplace_back(Field<double>::input_of(plan)).randomize(number));
    expected[number % 18] = filtered(expected[number % 18]);
    Graph graph{job.runtime};
    graph.convolve(plan, fields[number % 18].data(), fields[number % 18].data(), movable(weigh));
    futures.push_back(job.runtime.submit(graph));
  }
  if (world_rank() % 2 == 0) std::ranges::reverse(futures);
  while (!futures.front().test()) std::this_thread::yield();
  for (Future& future : futures) future.wait();
  for (std::size_t number = 0; number < fields.size(); ++number)
    EXPECT_TRUE(fields[number].holds(expected[number], 4)) << number;
}

TEST_P(AnyRanksGraphs, LeaveTheHostItsOwnMessagesAndItsOwnTime) {
  const TestJob job{MPI_COMM_WORLD, routed({.timeout = 1})};
  const Plan<double> plan{job.runtime, shape};
  auto field = Field<double>::input_of(plan);
  const oracle::Grid values = field.randomize(1);
  Graph graph{job.runtime};
  graph.convolve(plan, field.data(), field.data(), movable(weigh));
  graph.prepare();
  if (world_rank() > 0) MPI_Barrier(MPI_COMM_WORLD);
  Future future = job.runtime.submit(graph);
  if (world_rank() == 0) MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank() == 1 && GetParam().ranks_per_node > 0)
    std::this_thread::sleep_for(std::chrono::milliseconds(1500));
  future.wait();
  EXPECT_TRUE(field.holds(filtered(values), 2));
}

// Rank 0 does not come back to the graph until all others have finished it.
TEST_P(AnyRanksGraphs, EndWhileAHostBlocksInMpi) {
  int level = 0;
  MPI_Query_thread(&level);
  if (level != MPI_THREAD_MULTIPLE) GTEST_SKIP() << "this needs the progress thread";
  for (const char* policy : {"z-first", "static", "owner", "lws"}) {
    for (const int workers : {1, 2}) {
      const TestJob job{MPI_COMM_WORLD, routed({.workers = workers, .policy = policy})};
      const Plan<double> plan{job.runtime, shape, {.grain = 4}};
      auto field = Field<double>::input_of(plan);
      const oracle::Grid values = field.randomize(1);
      Graph graph{job.runtime};
      graph.convolve(plan, field.data(), field.data(), movable(weigh));
      Future future = job.runtime.submit(graph);
      if (world_rank() > 0) future.wait();
      sleep_until_all_arrive(MPI_COMM_WORLD);
      future.wait();
      EXPECT_TRUE(field.holds(filtered(values), 2)) << policy << " with " << workers;
    }
  }
}

TEST(AnyRanksHostThreads, RunTheFunctionsOfTheirOwnRuntimesAtOnce) {
  int level = 0;
  MPI_Query_thread(&level);
  if (level != MPI_THREAD_MULTIPLE) GTEST_SKIP() << "two threads call MPI";
  Meeting meeting{2};
  const std::array runtimes{Runtime{MPI_COMM_WORLD, {.workers = 1}}, Runtime{MPI_COMM_WORLD, {.workers = 1}}};
  const auto run_on = [&](const Runtime& runtime) {
    TileLoop loop{runtime, [&] { meeting.attend(); }};
    runtime.submit(loop.graph).wait();
  };
  std::jthread other{run_on, runtimes[0]};
  run_on(runtimes[1]);
  other.join();
  EXPECT_TRUE(meeting.took_place());
}

TEST_P(AnyRanksGraphs, BringAnExceptionToEveryRankAndStayUsable) {
  const TestJob job{MPI_COMM_WORLD, routed()};
  const Plan<double> plan{job.runtime, shape, {.grain = 2, .free_output = true}};
  auto field = Field<double>::input_of(plan);
  std::atomic<bool> throws{true};
  Graph graph{job.runtime};
  graph.convolve(plan, field.data(), field.data(), [&](const Tile& tile, TileView<Complex> spectrum) {
    if (throws && world_rank() == world_size() - 1) throw std::domain_error("no such wave");
    weigh(tile, spectrum);
  });
  try {
    job.runtime.submit(graph).wait();
    ADD_FAILURE() << "no error";
  } catch (const Error& error) {
    EXPECT_EQ(error.what(),
              "a function threw on rank " + std::to_string(world_size() - 1) + ": no such wave");
    EXPECT_EQ(error.ranks(), std::vector{world_size() - 1});
    if (world_rank() == world_size() - 1) {
      EXPECT_THROW(std::rethrow_if_nested(error), std::domain_error);
    }
  }
  throws = false;
  const oracle::Grid values = field.randomize(1);
  job.runtime.submit(graph).wait();
  EXPECT_TRUE(field.holds(filtered(values), 2));
}

TEST_P(AnyRanksGraphs, ReduceToTheSameBitsEveryTime) {
  const TestJob job{MPI_COMM_WORLD, routed({.workers = 2, .policy = "mixed"})};
  const Plan<double> plan{job.runtime, shape, {.grain = 1}};
  auto field = Field<double>::input_of(plan);
  field.randomize(1);
  auto spectrum = plan.make_output();
  Graph graph{job.runtime};
  const Reduction sum =
      graph.reduce(Combine::sum, plan.input_domain(), movable(sum_of_squares), reads(field.data()));
  const auto wavenumbers = [](const Tile& tile, TileView<const Complex>) {
    return std::array{(*tile.begin()).kz, (*tile.begin()).ky, tile.kx()[tile.row_length() - 1]};
  };
  const Reduction lowest = graph.reduce(Combine::min, plan.output_domain(), wavenumbers, reads(spectrum));
  const Reduction highest = graph.reduce(Combine::max, plan.output_domain(), wavenumbers, reads(spectrum));
  EXPECT_TRUE(refuses(
      ErrorKind::argument, [&] { std::ignore = sum.value(); }, "before"));
  job.runtime.submit(graph).wait();
  EXPECT_EQ(
      (std::array{lowest.value(0), lowest.value(1), highest.value(0), highest.value(1), highest.value(2)}),
      (std::array<double, 5>{-5, -4, 4, 4, 4}));
  double first = sum.value();
  MPI_Bcast(&first, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  for (int run = 0; run < 5; ++run) {
    job.runtime.submit(graph).wait();
    EXPECT_EQ(sum.value(), first);
  }
  EXPECT_EQ(graph.statistics().tasks("reduce"), 3 * 90);
  std::ostringstream drawing;
  graph.write_dot(drawing);
  EXPECT_NE(drawing.str().find("3: reduce"), std::string::npos);
}

TEST_P(AnyRanksGraphs, TransformBatchesInSeparateArraysOrOne) {
  const TestJob job{MPI_COMM_WORLD, routed()};
  const Plan<double> plan{job.runtime, shape, {.decomposition = Decomposition::pencils}};
  std::array fields{Field<double>::input_of(plan), Field<double>::input_of(plan),
                    Field<double>::input_of(plan)};
  const std::array values{fields[0].randomize(0), fields[1].randomize(1), fields[2].randomize(2)};
  const Index size = plan.output_box().size();
  std::vector<Complex> spectra(3 * size);
  plan.forward_batch({fields[0].data(), fields[1].data(), fields[2].data()}, {spectra.data(), 3, size});
  auto spectrum = Field<Complex>::output_of(plan);
  std::copy_n(spectra.begin() + 2 * size, size, spectrum.data());
  EXPECT_TRUE(spectrum.holds(oracle::real_to_complex(values[2], shape)));

  for (const int turn : {1, 2}) {
    const std::vector turned{fields[turn].data(), fields[(turn + 1) % 3].data(),
                             fields[(turn + 2) % 3].data()};
    plan.backward_batch({spectra.data(), 3, size}, turned);
    for (int field = 0; field < 3; ++field) EXPECT_TRUE(fields[(field + turn) % 3].holds(values[field], 2));
  }
}

TEST(AnyRanksGrowingGraphs, LetAnEarlierRunKeepItsReductions) {
  const Runtime runtime{MPI_COMM_WORLD, {.workers = 1}};
  const Plan<double> plan{runtime, shape};
  auto field = plan.make_input();
  auto other = plan.make_input();
  std::ranges::fill(field, 1);
  Graph graph{runtime};
  const Reduction sum = graph.reduce(Combine::sum, plan.input_domain(), sum_of_squares, reads(field));
  graph.await(sum);
  const auto add_sum = [sum](const Tile& tile, TileView<double> values) {
    for (const Row row : tile)
      std::for_each_n(values[row], tile.row_length(), [&](double& value) { value += sum.value(); });
  };
  graph.apply(plan.input_domain(), add_sum, writes(other));
  Future first = runtime.submit(graph);
  graph.apply(plan.input_domain(), add_sum, writes(other));
  runtime.submit(graph).wait();
  first.wait();
  EXPECT_EQ(std::ranges::count(other, 3 * shape.product()), other.size());
}

TEST(AnyRanksGraphMistakes, AreTheSameErrorOnAllRanks) {
  const Runtime runtime{MPI_COMM_WORLD};
  const Plan<Complex> plan{runtime, shape};
  auto field = plan.make_input();
  const auto is_refused = [&](const std::function<void(Graph&)>& record, const char* mention) {
    const auto submit = [&] {
      Graph graph{runtime};
      record(graph);
      runtime.submit(graph).wait();
    };
    return refuses(ErrorKind::argument, submit, mention);
  };
  EXPECT_TRUE(is_refused(
      [&](Graph& graph) { graph.forward(plan, field, world_rank() == 0 ? nullptr : field.data()); },
      "null pointer"));
  EXPECT_TRUE(is_refused(
      [&](Graph& graph) {
        graph.forward(Plan<Complex>{Runtime{}, shape}, field.data(), field.data());
      },
      "own runtime"));
  EXPECT_TRUE(is_refused(
      [&](Graph& graph) {
        graph.apply(
            plan.input_domain(), [](const Tile&, auto, auto) {}, writes(field), reads(field.data() + 1));
      },
      "overlaps"));
  EXPECT_TRUE(refuses(
      ErrorKind::argument,
      [&] {
        plan.forward_batch({field, field}, {field});
      },
      "2 sources"));
  if (world_size() > 1) {
    EXPECT_TRUE(
        is_refused([&](Graph& graph) { world_rank() == 1 ? graph.forward(plan, field, field) : void(); },
                   "different operations"));
  }
  EXPECT_TRUE(is_refused(
      [&](Graph& graph) {
        const Reduction own = graph.reduce(
            Combine::sum, plan.input_domain(), [](const Tile&, auto) { return 1; }, reads(field));
        graph.prepare();
        graph.await(world_rank() == 0 ? Reduction{} : own);
      },
      "own reductions"));
  Graph empty{runtime};
  EXPECT_TRUE(runtime.submit(empty).test());
}

}  // namespace
}  // namespace poolfft
