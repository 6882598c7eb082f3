#pragma once

#include <cstddef>
#include <memory>

#include <poolfft/box.hpp>

#include "bench/harness/settings.hpp"

namespace poolfft::bench {

/// Untouched memory for one array of a problem, aligned to a huge page. Where poolfft gets arrays from its
/// plan, this asks for huge pages as those do; where it gets the host's, nobody does.
std::shared_ptr<void> allocate_pages(const Problem& problem, Index bytes);

}  // namespace poolfft::bench
