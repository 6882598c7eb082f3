// The FFTW that the program would have called. It is looked up and not linked, since each host brings its
// own.
#pragma once

#include "fftw/problem.hpp"

namespace poolfft::fftw {

/// Null where the host has loaded no library with this function.
POOLFFT_API void* loaded_function(const char* name);

/// Loads the FFTW that poolfft was built with if the linker has dropped the host's. Ends the process if there
/// is none, as the dynamic loader would.
POOLFFT_API void* real_function(const char* name);

/// Whether this instruction belongs to the real FFTW.
POOLFFT_API bool is_in_fftw(Precision precision, const void* code);

/// FFTW's own new-array execution, with the entry that suits `kind`.
void execute_in_fftw(Precision precision, Kind kind, void* plan, void* input, void* output);

/// What the host has last given to `fftw_plan_with_nthreads`, or 1.
POOLFFT_API int host_threads(Precision precision);

}  // namespace poolfft::fftw
