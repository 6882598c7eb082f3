// Starting runtimes for the host, which knows nothing of them.
#pragma once

#include <functional>

#include <poolfft/error.hpp>
#include <poolfft/runtime.hpp>

#include "fftw/problem.hpp"

namespace poolfft::fftw {

/// As many as the host asked FFTW for, unless a setting overrides that.
POOLFFT_API int wanted_workers(Precision precision);

/// Calls `start` with these workers, and else with as many as the process can have. Throws Error.
POOLFFT_API Runtime start_runtime(int workers, const std::function<Runtime(const RuntimeOptions&)>& start);

/// The reason why FFTW gets a plan after this error. A bad setting is the user's mistake, and gets one
/// warning.
POOLFFT_API std::string reason_after(const Error& error);

}  // namespace poolfft::fftw
