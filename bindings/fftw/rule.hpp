// Which library runs a plan. Each function gives the reason to leave it to FFTW, or null. Nothing is timed,
// so that all ranks and all runs choose alike.
#pragma once

#include <vector>

#include "fftw/passes.hpp"

namespace poolfft::fftw {

/// What poolfft cannot transform, or would only hand to FFTW itself, however the values lie.
POOLFFT_API const char* obstacle_in_lengths(const Problem& problem);

/// The same for the arrays of one process.
const char* obstacle_in_layout(const Problem& problem);

/// Where FFTW may be faster, however the values lie. This is quick, since programs make many small plans.
POOLFFT_API const char* doubt_about_size(const Problem& problem);

/// Where it may be faster because of what lies along the contiguous axis.
POOLFFT_API const char* doubt_about_layout(const Problem& problem);

const char* doubt_about_passes(const std::vector<Pass>& passes, int workers);

}  // namespace poolfft::fftw
