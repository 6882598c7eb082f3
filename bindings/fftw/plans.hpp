// The life of a plan. The host always holds a real plan of FFTW's, so that every function that this layer
// lacks works on it. Where poolfft does the computing, that plan is only estimated.
#pragma once

#include <functional>

#include "fftw/transform.hpp"

namespace poolfft::fftw {

struct Planners {
  /// May throw, which leaves the plan to FFTW.
  std::function<Choice()> poolfft;
  /// Gets the flags to use.
  std::function<void*(unsigned)> fftw;
  /// Set for FFTW-MPI, whose plans all execute as if from reals to reals.
  std::function<std::string()> description_on_ranks{};
};

POOLFFT_API void* make_plan(const Problem& problem, const Planners& planners) noexcept;

/// These return false, having done nothing, where the plan is FFTW's alone.
POOLFFT_API bool execute_plan(void* plan) noexcept;
POOLFFT_API bool execute_plan(void* plan, void* input, void* output) noexcept;

/// Comes before FFTW destroys the plan.
POOLFFT_API void forget_plan(void* plan) noexcept;

}  // namespace poolfft::fftw
