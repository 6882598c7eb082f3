// The graph of a transform whose spectrum is packed.
#pragma once

#include "tasks/grain.hpp"
#include "tasks/problem.hpp"

namespace poolfft::tasks {

/// Planes on the side of physical space, and lines along z on the sticks. Between them each plane is one row
/// of sticks. A problem with a step along z alone has such rows as its input.
Graph build_packed(const Problem& problem, bool backward, const Tuning& tuning);

}  // namespace poolfft::tasks
