#include "runtime/recovery/keepers.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace poolfft::runtime {

std::vector<int> choose_keepers(const std::vector<int>& nodes) {
  const auto ranks = static_cast<int>(nodes.size());
  std::map<int, int> sizes;
  for (const int node : nodes) ++sizes[node];
  // Node by node, the largest first.
  std::vector<int> order(ranks);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int rank) { return std::pair{-sizes[nodes[rank]], nodes[rank]}; });
  const int largest = sizes[nodes[order[0]]];

  std::vector<int> keepers(ranks);
  for (int place = 0; place < ranks; ++place) {
    int keeper = (place + largest) % ranks;
    if (largest == ranks) {
      keeper = (place + ranks / 2) % ranks;
    } else if (2 * largest > ranks) {
      keeper = place < largest ? largest + place % (ranks - largest) : place - largest;
    }
    keepers[order[place]] = order[keeper];
  }
  return keepers;
}

}  // namespace poolfft::runtime
