// Results on ranks, in the plan's layouts and the caller's. A suite's name tells how many ranks it needs.
#include "../dice.hpp"
#include "../separable.hpp"
#include "routes.hpp"

namespace poolfft {
namespace {

using AnyRanks = RouteTest;
ON_EVERY_ROUTE(AnyRanks);

// Each number of ranks and each route gets trials of its own.
Dice dice_for(const Route& route, int test) {
  const std::string name = route.name;
  return Dice{static_cast<std::uint64_t>(test * 10000 + world_size() * 100) + name.size()};
}

void give_random_boxes(Trial& trial, Dice& dice, const Runtime& runtime) {
  const std::vector<Box> inputs = dice.tiling(trial.shape, runtime.ranks());
  const bool like_boxes = trial.output_shape() == trial.shape && dice.one_in(3);
  const std::vector<Box> outputs = like_boxes ? inputs : dice.tiling(trial.output_shape(), runtime.ranks());
  trial.options.input = inputs[runtime.rank()];
  trial.options.output = outputs[runtime.rank()];
  dice.add_strides(trial, trial.options.input->shape, trial.options.output->shape);
}

TEST_P(AnyRanks, EveryTypeInThePlansOwnLayout) {
  const TestJob job{MPI_COMM_WORLD, routed()};
  EXPECT_EQ(job.runtime.rank(), world_rank());
  EXPECT_EQ(job.runtime.ranks(), world_size());
  for (const ElementType type : element_types) {
    for (const Arrays arrays : {Arrays::host, Arrays::library}) {
      EXPECT_TRUE(is_right_every_way(job, {.shape = {12, 9, 10}, .type = type, .arrays = arrays}));
    }
  }
}

TEST_P(AnyRanks, SlabsAndPencilsOnEveryProcessGrid) {
  const TestJob job{MPI_COMM_WORLD, routed()};
  Dice dice = dice_for(GetParam(), 1);
  std::vector<std::array<int, 2>> process_grids{{0, 0}};
  for (int rows = 1; rows <= world_size(); ++rows) {
    if (world_size() % rows == 0) process_grids.push_back({rows, world_size() / rows});
  }
  for (int i = 0; i < 24; ++i) {
    Trial trial = dice.trial();
    trial.options.free_output = dice.one_in(3);
    trial.options.decomposition = i < 8 ? Decomposition::slabs : Decomposition::pencils;
    if (i >= 8) trial.options.process_grid = process_grids[i % process_grids.size()];
    EXPECT_TRUE(is_right(job, trial));
  }
}

TEST_P(AnyRanks, RandomBoxesUnderEveryPolicy) {
  Dice dice = dice_for(GetParam(), 2);
  for (const char* policy : {"z-first", "mixed", "owner", "static", "lws"}) {
    const int workers = static_cast<int>(dice.between(1, 2));
    SCOPED_TRACE(testing::Message() << policy << " on " << workers << " workers");
    const TestJob job{MPI_COMM_WORLD, routed({.workers = workers, .policy = policy})};
    for (int i = 0; i < 8; ++i) {
      Trial trial = dice.trial();
      give_random_boxes(trial, dice, job.runtime);
      EXPECT_TRUE(is_right(job, trial));
    }
  }
}

TEST_P(AnyRanks, BoxesGivenForOneSideOnly) {
  const TestJob job{MPI_COMM_WORLD, routed()};
  Dice dice = dice_for(GetParam(), 3);
  for (int i = 0; i < 12; ++i) {
    Trial trial = dice.trial();
    if (i % 3 == 0) {
      trial.options.output = dice.tiling(trial.output_shape(), world_size())[world_rank()];
    } else {
      trial.options.input = dice.tiling(trial.shape, world_size())[world_rank()];
      trial.options.free_output = i % 3 == 1;
    }
    EXPECT_TRUE(is_right(job, trial));
  }
}

TEST_P(AnyRanks, RedistributionMovesEveryIndexToItsPlace) {
  const TestJob job{MPI_COMM_WORLD, routed()};
  Dice dice = dice_for(GetParam(), 4);
  for (int i = 0; i < 16; ++i) {
    const Trial drawn = dice.trial();
    Trial trial{.shape = drawn.shape,
                .type = drawn.type,
                .direction = drawn.direction,
                .in_place = drawn.in_place,
                .arrays = drawn.arrays,
                .redistribution = true};
    give_random_boxes(trial, dice, job.runtime);
    EXPECT_TRUE(is_right(job, trial));
  }
}

TEST_P(AnyRanks, AGridOfManyWaves) {
  const TestJob job{MPI_COMM_WORLD, routed()};
  const Index3 shape{96, 80, 100};
  const Plan<Complex> plan{job.runtime, shape};
  for (const Arrays arrays : {Arrays::host, Arrays::library})
    EXPECT_TRUE(SeparableField{shape}.is_transformed(job, plan, arrays));
}

TEST_P(AnyRanks, RanksMayBringDifferentKindsOfArrays) {
  const TestJob job{MPI_COMM_WORLD, routed({.workers = 1 + world_rank() % 2})};
  const Index3 shape{14, 12, 16};
  const Plan<Complex> plan{job.runtime, shape, {.grain = 8}};
  const auto mapped = plan.make_input();
  std::vector<Complex> own(plan.input_box().size());
  const bool even = world_rank() % 2 == 0;
  EXPECT_TRUE(SeparableField{shape}.is_transformed(job, plan, even ? mapped.data() : own.data(),
                                                   even ? own.data() : mapped.data()));
}

TEST_P(AnyRanks, SubCommunicatorsWorkBesideTheWhole) {
  const TestJob whole{MPI_COMM_WORLD, routed()};
  const int colour = world_rank() % 2;
  in_groups(colour, -world_rank(), [&](MPI_Comm half) {
    const TestJob job{half, routed({.policy = "mixed"})};
    EXPECT_EQ(job.runtime.rank(), rank_in(half));
    EXPECT_TRUE(is_right_every_way(job, {.shape = {8 + colour, 6, 10}, .arrays = Arrays::library}));
    EXPECT_TRUE(is_right(whole, {.shape = {9, 8, 7}}));
    EXPECT_TRUE(is_right(job, {.shape = {6, 7 + colour, 10}, .type = ElementType::float32}));
  });
}

TEST_P(AnyRanks, TheScheduleNeverChangesTheBits) {
  const Trial trial{.shape = {24, 17, 32}, .options = {.grain = 16}};
  const oracle::Grid first = run(TestJob{MPI_COMM_WORLD, routed({.policy = "static"})}, trial).result;
  const TestJob job{MPI_COMM_WORLD, routed({.policy = "mixed", .inject = "slow:rank=0,factor=8"})};
  for (int repeat = 0; repeat < 3; ++repeat) EXPECT_TRUE(run(job, trial).result == first);
}

using NineRanks = RouteTest;
ON_EVERY_ROUTE(NineRanks);

TEST_P(NineRanks, SixteenCubedOnEveryNumberOfRanks) {
  for (int ranks = 1; ranks <= 9; ++ranks) {
    on_first_ranks(ranks, [&](MPI_Comm group) {
      EXPECT_TRUE(is_right(TestJob{group, routed()}, {.shape = {16, 16, 16}})) << ranks << " ranks";
    });
  }
}

TEST_P(NineRanks, RemaindersOnAFourByTwoGrid) {
  on_first_ranks(8, [](MPI_Comm group) {
    const TestJob job{group, routed()};
    const Trial trial{.shape = {10, 10, 10},
                      .options = {.decomposition = Decomposition::pencils, .process_grid = {4, 2}}};
    Index points = 0;
    for (const Box& box :
         gather_boxes(Plan<Complex>{job.runtime, trial.shape, trial.options}.input_box(), group)) {
      EXPECT_TRUE(box.shape == Index3(2, 5, 10) || box.shape == Index3(3, 5, 10)) << box;
      points += box.size();
    }
    EXPECT_EQ(points, 1000);
    EXPECT_TRUE(is_right_every_way(job, trial));
  });
}

using FourRanks = RouteTest;
ON_EVERY_ROUTE(FourRanks);

TEST_P(FourRanks, FlatGrids) {
  const TestJob job{MPI_COMM_WORLD, routed()};
  for (const Index3& shape : {Index3{8, 8, 1}, Index3{8, 1, 1}, Index3{1, 1, 8}, Index3{1, 1, 1}}) {
    for (const ElementType type : {ElementType::complex128, ElementType::float64}) {
      EXPECT_TRUE(is_right_every_way(job, {.shape = shape, .type = type}));
    }
  }
}

TEST_P(FourRanks, AnEmptyRankPassesNullPointers) {
  const TestJob job{MPI_COMM_WORLD, routed()};
  const Box slab{{std::array{0, 2, 4, 5}.at(world_rank()), 0, 0},
                 {std::array{2, 2, 1, 0}.at(world_rank()), 4, 4}};
  for (const ElementType type : element_types) {
    EXPECT_TRUE(is_right_every_way(job, {.shape = {5, 4, 4}, .type = type, .options = {.input = slab}}));
  }
  for (const Index planes : {5, 3, 1}) {
    const Plan<Complex> plan{job.runtime, {planes, 4, 4}, {.decomposition = Decomposition::slabs}};
    const std::vector<Box> boxes = gather_boxes(plan.input_box(), MPI_COMM_WORLD);
    EXPECT_TRUE(std::is_sorted(boxes.begin(), boxes.end(),
                               [](const Box& a, const Box& b) { return a.start[0] < b.start[0]; }));
    EXPECT_EQ(plan.output_box(), plan.input_box());
  }
}

TEST_P(FourRanks, GhostCellsSurviveInPlace) {
  const TestJob job{MPI_COMM_WORLD, routed()};
  const Index3 shape{8, 10, 12};
  const Box brick = block_of(shape, {1, 2, 2}, world_rank());
  const Index3 strides = dense_strides({10, 7, 8});
  for (const Arrays arrays : {Arrays::host, Arrays::library}) {
    EXPECT_TRUE(is_right_every_way(
        job,
        {.shape = shape,
         .arrays = arrays,
         .options = {.input = brick, .output = brick, .input_strides = strides, .output_strides = strides}}));
  }
}

TEST(Large, APieceOverTwoGibibytesArrives) {
  const Runtime runtime{MPI_COMM_WORLD, {.transport = "messages"}};
  const Box whole{{0, 0, 0}, {1, 16400, 16400}};
  const bool sends = world_rank() == 0;
  const Redistribution<double> plan{
      runtime, whole.shape, {.input = sends ? whole : Box{}, .output = sends ? Box{} : whole}};
  auto input = plan.make_input();
  auto output = plan.make_output();
  for (Index i = 0; i < input.size(); ++i) input[i] = static_cast<double>(i);
  plan.forward(input, output);
  Index wrong = 0;
  for (Index i = 0; i < output.size(); ++i) wrong += output[i] != static_cast<double>(i) ? 1 : 0;
  EXPECT_EQ(wrong, 0);
  EXPECT_EQ(plan.statistics().bytes_sent(), whole.size() * 8);
}

// Run by in_two_network_namespaces.sh, where MPI itself sees two nodes.
TEST(TwoRealNodes, ShareOneTransform) {
  const TestJob job{MPI_COMM_WORLD};
  EXPECT_EQ(job.runtime.info().nodes, 2);
  EXPECT_GT(run(job, {.shape = {16, 16, 16}}).statistics.bytes_sent(), 0);
  Dice dice{5};
  for (int i = 0; i < 12; ++i) {
    Trial trial = dice.trial();
    give_random_boxes(trial, dice, job.runtime);
    EXPECT_TRUE(is_right(job, trial));
  }
  const Index3 shape{64, 96, 80};
  EXPECT_TRUE(SeparableField{shape}.is_transformed(job, Plan<Complex>{job.runtime, shape}, Arrays::library));
}

}  // namespace
}  // namespace poolfft
