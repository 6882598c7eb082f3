// A convolution and a Taylor-Green step on FFTW, in one process or on ranks.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "bench/harness/contender.hpp"

namespace poolfft::bench {

/// Unscaled transforms of doubles with padded rows, on any arrays of `bytes` from `allocate_pages`.
struct FftwRoundTrip {
  Index bytes = 0;
  /// Without their data.
  Field physical{};
  Field spectrum{};
  /// In place if `forward_is_in_place`.
  std::function<void(void* from, void* to)> forward{};
  /// Always in place: out of place it would destroy its input too, and touch more memory.
  std::function<void(void* array)> backward{};
};

inline bool forward_is_in_place(const Problem& problem) {
  return problem.in_place || problem.workload == Workload::taylor_green;
}

/// `traits` has what the planning knows.
std::unique_ptr<Contender> make_fftw_workload(const Arena& arena, Contender::Traits traits,
                                              FftwRoundTrip transforms);

}  // namespace poolfft::bench
