// Stealing and termination without MPI, under thousands of orders of messages and tasks.
#include <numeric>

#include "support/problems.hpp"
#include "tasks/composition.hpp"
#include "tasks/function_graph.hpp"
#include "world.hpp"

namespace poolfft::scheduler {
namespace {

#ifdef POOLFFT_SANITIZED
constexpr int thinning = 20;
#else
constexpr int thinning = 1;
#endif

class Draw {
 public:
  explicit Draw(std::uint64_t seed, int least_ranks = 1, int most_ranks = 6)
      : random_(seed), ranks_(between(least_ranks, most_ranks)), real_(one_in(3)) {
    const int largest_node = between(1, most_ranks / 2);
    for (int node = 0; std::ssize(setup.nodes) < ranks_; ++node)
      setup.nodes.resize(std::min<std::size_t>(ranks_, setup.nodes.size() + between(1, largest_node)), node);
    // As where a launcher deals ranks to nodes in turn.
    for (int swaps = one_in(3) ? ranks_ : 0; swaps > 0; --swaps)
      std::swap(setup.nodes[swaps - 1], setup.nodes[between(0, swaps - 1)]);
    setup.may_be_planned = one_in(2);
    setup.opening_rate = between(0, 2) / 2.0;
    setup.workers = between(1, 3);
    setup.devices = setup.workers > 1 && one_in(3) ? 1 : 0;
    setup.wave_buffers = between(1, 4) + (setup.may_be_planned ? 3 : 0);
    setup.policy = policy_names()[one_in(2) ? 0 : between(0, 3)];
    setup.failure_rate = one_in(4) ? 0.2 : 0;
    setup.seed = seed;
    tuning = {between(1, 6), one_in(2) ? tasks::FusionMode::always : tasks::FusionMode::never, setup.workers,
              std::ranges::max(setup.nodes) > 0};
    tuning.ranks_are_nodes = std::ranges::max(setup.nodes) + 1 == ranks_;

    const int longest = 6 + most_ranks / 8;
    const Index3 shape{between(2, longest), between(2, longest), between(2, 6)};
    const Index3 spectrum = tasks::fourier_problem(shape, real_).output.shape;
    problem = one_in(2) ? tasks::fourier_problem(shape, real_, {ranks_, false, one_in(2), {}, one_in(3)})
                        : tasks::fourier_problem(shape, real_, {ranks_}, boxes(shape), boxes(spectrum));
  }

  int between(int low, int high) { return low + static_cast<int>(random_.below(high - low + 1)); }
  bool one_in(int count) { return random_.below(count) == 0; }

  /// Grids this small would be one wave each.
  tasks::Graph in_small_waves(tasks::Graph graph) {
    for (tasks::Stage& stage : graph.stages) stage.wave_tasks = between(1, setup.may_be_planned ? 12 : 3);
    return graph;
  }

  Setup setup;
  tasks::Tuning tuning;
  tasks::Problem problem;

 private:
  tasks::Layout boxes(const Index3& shape) {
    int rows = between(1, ranks_);
    while (ranks_ % rows != 0) --rows;
    std::vector<double> weights(ranks_);
    for (double& weight : weights) weight = between(0, 3) + 0.01;
    const int axis = between(0, 2);
    return tasks::cut_grid(shape, axis, (axis + between(1, 2)) % 3, {rows, ranks_ / rows}, weights);
  }

  Random random_;
  int ranks_;
  bool real_;
};

testing::AssertionResult transforms(Draw draw, Record& record) {
  // Memory here knows nothing of the shifting of rows.
  const bool in_place = draw.one_in(2) && !draw.problem.differs_by_row_padding();
  const tasks::Aliasing aliasing = in_place && !draw.problem.sides_coincide() ? tasks::Aliasing::unlike
                                   : draw.one_in(2)                           ? tasks::Aliasing::disposable
                                                                              : tasks::Aliasing::separate;
  draw.setup.graph =
      draw.in_small_waves(tasks::build_graph(draw.problem, {draw.one_in(2), aliasing}, draw.tuning));
  draw.setup.arrays = {0, in_place ? 0 : 1};
  return runs_to_its_end(draw.setup, record);
}

TEST(Protocol, EachTaskOfATransformCommitsOnceAndAfterItsInputs) {
  Record record;
  for (std::uint64_t seed = 0; seed < 3000 / thinning; ++seed) ASSERT_TRUE(transforms(Draw{seed}, record));
  EXPECT_GT(record.moved_between_nodes, 0);
  EXPECT_GT(record.longest_claim, 1);
  EXPECT_GT(record.planned_calls, 0);
  EXPECT_GT(record.pooled_copies, 0);
}

TEST(Protocol, HoldsForManyRanksInNodesOfMixedSizes) {
  Record record;
  ASSERT_TRUE(transforms(Draw{0, 64, 64}, record));
  for (std::uint64_t seed = 1; seed < 60 / thinning; ++seed)
    ASSERT_TRUE(transforms(Draw{seed, 7, 64}, record));
  EXPECT_GT(record.pooled_copies, 0);
}

/// Slabs on nodes of `node_size` ranks, in about `waves` waves a stage.
Setup slabs(const Index3& shape, int ranks, int node_size, int workers, int waves, bool is_backward = false,
            bool has_free_output = false) {
  Setup setup{.arrays = {0, 1}, .workers = workers, .wave_buffers = 8};
  for (int rank = 0; rank < ranks; ++rank) setup.nodes.push_back(rank / node_size);
  const tasks::Tuning tuning{.grain = 1,
                             .workers = workers,
                             .between_nodes = true,
                             .ranks_are_nodes = node_size == 1,
                             .waves = waves};
  setup.graph = tasks::with_block_and_waves(
      tasks::build_graph(tasks::fourier_problem(shape, false, {ranks, false, has_free_output}), {is_backward},
                         tuning),
      tuning);
  return setup;
}

TEST(Protocol, ACallThatAllRanksOpenSendsNothingButData) {
  Record record;
  for (int seed = 0; seed < 400 / thinning; ++seed) {
    auto setup = slabs({6, 6, 4}, 2 + seed % 5, 1, 1 + seed % 3, 1 + seed % 2, seed % 4 < 2, seed % 7 < 3);
    setup.may_be_planned = true;
    setup.opening_rate = 1;
    setup.seed = seed;
    Record own;
    ASSERT_TRUE(runs_to_its_end(setup, own));
    EXPECT_EQ(own.control_messages == 0, own.opened_calls == 1) << "seed " << seed;
    record.opened_calls += own.opened_calls;

    setup.opening_rate = 0.5;
    ASSERT_TRUE(runs_to_its_end(setup, record));
  }
  EXPECT_GT(record.opened_calls, 200 / thinning);
  EXPECT_GT(record.dropped_openings, 0);
}

TEST(Protocol, AnnouncedWavesTakeFewerControlMessagesThanData) {
  auto setup = slabs({32, 32, 2}, 4, 1, 2, 8);
  setup.policy = "owner";
  Record record;
  ASSERT_TRUE(runs_to_its_end(setup, record));
  // Three agreements of two rounds, and a leave.
  const Index for_agreement = Index{4} * (3 * 2 + 1);
  EXPECT_LT(record.control_messages - for_agreement, record.data_messages);
}

TEST(Protocol, TheWorkersOfALargeRankShareItsCopies) {
  Record record;
  for (int seed = 0; seed < 4; ++seed) {
    auto setup = slabs({16, 32, 2}, 4, 1, 16, 16);
    setup.seed = seed;
    ASSERT_TRUE(runs_to_its_end(setup, record));
  }
  EXPECT_LT(4 * std::ranges::max(record.copied_points),
            std::reduce(record.copied_points.begin(), record.copied_points.end()));
}

TEST(Protocol, OperationsOfAGraphTakeEffectInTheirOrder) {
  Record record;
  for (int seed = 0; seed < 800 / thinning; ++seed) {
    Draw draw{static_cast<std::uint64_t>(seed)};
    // Arrays 0 and 1 hold physical space, and 2 and 3 spectra.
    std::vector<int>& arrays = draw.setup.arrays;
    std::vector<tasks::Node> nodes;
    for (int count = draw.between(2, 6); count > 0; --count) {
      const int field = draw.between(0, 1);
      const int spectrum = draw.between(2, 3);
      const int kind = draw.between(count == 1 ? 1 : 0, 4);
      const std::optional<tasks::Graph> convolution =
          tasks::build_convolution(draw.problem, draw.one_in(2), draw.tuning);
      tasks::FunctionWork work{.is_on_output = true, .arrays = {{16, false}}, .stays_home = draw.one_in(2)};
      if (kind == 0) {
        work.reduced_values = 1;
        nodes.push_back({tasks::build_function(draw.problem, work, draw.tuning)});
        arrays.push_back(spectrum);
      } else if (kind == 1) {
        work.arrays.push_back({16, true});
        nodes.push_back({tasks::build_function(draw.problem, work, draw.tuning)});
        arrays.insert(arrays.end(), {spectrum, 5 - spectrum});
      } else if (kind == 2 && convolution) {
        nodes.push_back({*convolution});
        arrays.insert(arrays.end(), {field, draw.between(0, 1)});
      } else {
        nodes.push_back({tasks::build_graph(draw.problem, {kind == 3}, draw.tuning)});
        arrays.insert(arrays.end(), {kind == 3 ? spectrum : field, kind == 3 ? field : spectrum});
      }
    }
    const auto overlap = [&](int a, int b) {
      return arrays[a] == arrays[b] ? tasks::Overlap::same_start : tasks::Overlap::none;
    };
    draw.setup.graph = draw.in_small_waves(tasks::compose(nodes, overlap, draw.between(1, 2)));
    ASSERT_TRUE(runs_to_its_end(draw.setup, record));
  }
  EXPECT_GT(record.moved_between_nodes, 0);
}

}  // namespace
}  // namespace poolfft::scheduler
