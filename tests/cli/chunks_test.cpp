#include "cli/files/chunks.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace poolfft::cli {
namespace {

/// By division, and so apart from the code under test.
Indices file_offsets(const Hyperslab& slab, const Indices& shape) {
  Indices offsets;
  for (Index offset = 0; offset < product(shape); ++offset) {
    bool is_inside = true;
    for (Index axis = std::ssize(shape) - 1, rest = offset; axis >= 0; rest /= shape[axis--]) {
      const Index along = rest % shape[axis] - slab.start[axis];
      is_inside = is_inside && along >= 0 && along < slab.shape[axis];
    }
    if (is_inside) offsets.push_back(offset);
  }
  return offsets;
}

TEST(Chunks, RunsCoverRandomHyperslabsExactlyOnce) {
  std::mt19937 random{1};
  const auto between = [&](Index low, Index high) {
    return std::uniform_int_distribution{low, high}(random);
  };
  for (int trial = 0; trial < 1000; ++trial) {
    const bool has_blocks = between(0, 1) == 1;
    Indices shape;
    Indices block;
    Hyperslab slab;
    for (Index axes = between(1, 4); axes > 0; --axes) {
      shape.push_back(between(1, 5));
      block.push_back(has_blocks ? between(1, 3) : 1);
      const bool is_whole = between(0, 1) == 0;
      slab.start.push_back(is_whole ? 0 : between(0, shape.back() - 1));
      slab.shape.push_back(is_whole ? shape.back() : between(0, shape.back() - slab.start.back()));
    }
    const Index elements = between(1, 80);

    Indices visited;
    for_each_chunk(slab, block, elements, [&](const Hyperslab& chunk) {
      ASSERT_LE(chunk.size(), std::max(elements, product(block)));
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        ASSERT_TRUE(chunk.start[axis] == slab.start[axis] || chunk.start[axis] % block[axis] == 0);
      Indices copy(chunk.size());
      for_each_run(chunk, shape, [&](const cli::Run& run) {
        for (Index step = 0; step < run.length; ++step) copy.at(run.in_chunk + step) = run.in_file + step;
      });
      ASSERT_EQ(copy, file_offsets(chunk, shape));
      visited.insert(visited.end(), copy.begin(), copy.end());
    });
    if (has_blocks) std::sort(visited.begin(), visited.end());
    ASSERT_EQ(visited, file_offsets(slab, shape)) << "in trial " << trial;
  }
}

TEST(Chunks, ASlabIsOneRun) {
  int runs = 0;
  for_each_run({{2, 0, 0}, {3, 5, 7}}, {9, 5, 7}, [&](const cli::Run&) { ++runs; });
  EXPECT_EQ(runs, 1);
}

}  // namespace
}  // namespace poolfft::cli
