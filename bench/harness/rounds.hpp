#pragma once

#include <memory>
#include <vector>

#include "bench/harness/report.hpp"
#include "bench/harness/sampler.hpp"

namespace poolfft::bench {

/// Times the contenders turn about, and fills in `comparison`'s timings, with ratios to the first.
/// Collective.
void run_rounds(const Job& job, const Settings& settings, Sampler& sampler,
                const std::vector<std::unique_ptr<Contender>>& contenders, Comparison& comparison);

}  // namespace poolfft::bench
