// Builds the task graphs of transforms.
#pragma once

#include "tasks/grain.hpp"
#include "tasks/graph.hpp"
#include "tasks/placement.hpp"

namespace poolfft::tasks {

Graph build_graph(const Problem& problem, const Call& call, const Tuning& tuning);

/// Forward, the user's function on the spectrum, and backward, between two arrays of physical space that may
/// be one. The middle three steps are one task, which may change ranks, and the grid passes through the
/// caller's arrays. None where no route allows that.
std::optional<Graph> build_convolution(const Problem& problem, bool function_stays_home,
                                       const Tuning& tuning);

/// A plain copy, for values that a `Problem` cannot describe. The source must hold all that the destination
/// does.
Graph build_copy(Value source, Value destination, Precision precision, const Tuning& tuning);

}  // namespace poolfft::tasks
