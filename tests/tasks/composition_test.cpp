#include "tasks/composition.hpp"

#include <gtest/gtest.h>

#include "support/problems.hpp"
#include "tasks/placement.hpp"

namespace poolfft::tasks {
namespace {

const Problem cube = fourier_problem({64, 64, 64}, false);

/// `arrays` names the array behind each argument.
Graph transforms_on(const std::string& arrays) {
  const std::vector<Node> nodes(arrays.size() / 2, {build_graph(cube, {}, {})});
  return compose(
      nodes, [&](int a, int b) { return arrays[a] == arrays[b] ? Overlap::same_start : Overlap::none; }, 1);
}

const Stage& first_stage_of(const Graph& graph, int node) {
  return *std::ranges::find(graph.stages, node, &Stage::node);
}

TEST(Composition, TransformsThatOnlyShareTheirSourceStartTogether) {
  const Graph graph = transforms_on("abac");
  EXPECT_EQ(first_stage_of(graph, 1).level, 0);
  EXPECT_TRUE(first_stage_of(graph, 1).waits_for.empty());
}

TEST(Composition, AResultIsAwaitedByRegionEvenInPlace) {
  for (const char* arrays : {"abbc", "abbb"}) {
    const Graph graph = transforms_on(arrays);
    EXPECT_TRUE(graph.has_joins(first_stage_of(graph, 1).source())) << arrays;
    for (const Stage& stage : graph.stages) EXPECT_TRUE(stage.waits_for.empty()) << arrays;
  }
}

TEST(Composition, AWriterWaitsForEarlierReaders) {
  const Graph graph = transforms_on("abca");
  EXPECT_EQ(first_stage_of(graph, 1).waits_for, std::vector{0});
  EXPECT_TRUE(graph.stages[0].counts_reads);
}

TEST(Convolution, IsThreeSweepsWithNoArrayOfItsOwn) {
  const Graph graph = build_convolution(fourier_problem({256, 256, 256}, true, {.ranks = 2}), false,
                                        {.fusion = FusionMode::always})
                          .value();
  std::string names;
  for (const Stage& stage : graph.stages) {
    if (!stage.in_order) names += stage.name() + " ";
  }
  EXPECT_EQ(names, "XY Z*Z YX ");
  EXPECT_EQ(storage_bytes(graph, 0, Storage::work), 0);
}

TEST(Truncation, SkipsTheLinesThatAreDropped) {
  Problem problem = fourier_problem({12, 12, 12}, false);
  for (std::optional<Step>& step : problem.steps) step->short_destination = 8;
  problem.output = fourier_problem({8, 8, 8}, false).output;
  std::vector<Index> lines;
  for (const Stage& stage : build_graph(problem, {}, {.grain = 1, .fusion = FusionMode::never}).stages)
    lines.push_back(stage.tasks(0).size());
  EXPECT_EQ(lines, (std::vector<Index>{12 * 12, 8 * 12, 8 * 8}));
}

}  // namespace
}  // namespace poolfft::tasks
