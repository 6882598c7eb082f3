#pragma once

#include <string_view>

#include "bench/experiment/results.hpp"

namespace poolfft::experiment {

/// Some calls of a poolfft trace, with tasks too short to draw joined to their neighbours. Empty if the trace
/// is damaged or lacks them, as it may after a rank was killed. Throws an `Error` if it has a newer version.
Timeline timeline_in(std::string_view trace, int first_call, int last_call);

}  // namespace poolfft::experiment
