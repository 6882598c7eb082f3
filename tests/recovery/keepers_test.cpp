#include "runtime/recovery/keepers.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace poolfft::runtime {
namespace {

TEST(Keepers, LieOnAnotherNodeAndShareTheCopiesEvenly) {
  const std::vector<std::pair<std::vector<int>, int>> nodes_and_most_copies{
      {{0, 1}, 1},    {{0, 0, 1, 1}, 1},         {{0, 1, 2, 0, 1, 2}, 1}, {{5, 2, 2, 2, 7, 7}, 1},
      {{0, 0, 1}, 2}, {{1, 0, 0, 0, 0, 0, 2}, 3}};
  for (const auto& [nodes, most_copies] : nodes_and_most_copies) {
    SCOPED_TRACE(testing::PrintToString(nodes));
    const std::vector<int> keepers = choose_keepers(nodes);
    for (int rank = 0; rank < std::ssize(nodes); ++rank) {
      EXPECT_NE(nodes[keepers[rank]], nodes[rank]) << "rank " << rank;
      EXPECT_LE(std::count(keepers.begin(), keepers.end(), rank), most_copies) << "rank " << rank;
    }
  }
}

}  // namespace
}  // namespace poolfft::runtime
