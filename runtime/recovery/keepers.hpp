// Which rank keeps the copies of which.
#pragma once

#include <vector>

namespace poolfft::runtime {

/// `nodes` has the same number for ranks that may be lost together. Each rank's keeper lies on another node
/// where there is one, and no rank keeps more than it has to.
std::vector<int> choose_keepers(const std::vector<int>& nodes);

}  // namespace poolfft::runtime
