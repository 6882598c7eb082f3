// From a plan's sphere or lists of modes to its spectrum.
#pragma once

#include <poolfft/options.hpp>

#include "runtime/transport/communicator.hpp"
#include "tasks/problem.hpp"

namespace poolfft::detail {

/// Puts the packed spectrum in the place of the problem's whole one. Collective, and throws Error.
void pack_spectrum(tasks::Problem& problem, const PlanOptions& options,
                   const runtime::Communicator& communicator);

}  // namespace poolfft::detail
