// Plans within one process.
#pragma once

#include "fftw/transform.hpp"

namespace poolfft::fftw {

POOLFFT_API Choice choose_local(const Problem& problem);

}  // namespace poolfft::fftw
