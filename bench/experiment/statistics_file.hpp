// What a user's program did, as its statistics tell.
#pragma once

#include <string_view>

#include "bench/experiment/results.hpp"

namespace poolfft::experiment {

/// The time of all calls after the first `warmup`, and the balance of a typical one: half of that time goes
/// to calls that are no longer. Its outcome is `failed` if the file is damaged or has no such call. Throws an
/// `Error` if it has a newer version.
Sample sample_in_statistics(std::string_view statistics, int warmup);

}  // namespace poolfft::experiment
