// The graph of lines that are too long for one core's cache, and too few to share out.
#pragma once

#include <optional>

#include "tasks/grain.hpp"
#include "tasks/placement.hpp"

namespace poolfft::tasks {

/// Bailey's method: each line is a matrix, whose columns are transformed, multiplied by twiddles and stored
/// as rows, and the columns of that are transformed again. None for any other problem.
std::optional<Graph> build_long_lines(const Problem& problem, const Call& call, const Tuning& tuning);

}  // namespace poolfft::tasks
