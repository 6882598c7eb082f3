// A transform, a convolution and a Taylor-Green step on FFTW, in one process or on ranks.
#pragma once

#include <functional>
#include <memory>

#include "bench/harness/contender.hpp"

namespace poolfft::bench {

/// Unscaled transforms, on any arrays of `bytes` from `allocate_pages`. Those of a round trip are of doubles
/// with padded rows.
struct FftwTransforms {
  Index bytes = 0;
  /// Without their data.
  Field physical{};
  Field spectrum{};
  /// The arrays to plan on. They are one where `forward` works in place.
  std::shared_ptr<void> input{};
  std::shared_ptr<void> output{};
  std::function<void(void* from, void* to)> forward{};
  /// Only for a round trip. Always in place: out of place it would destroy its input too, and touch more
  /// memory.
  std::function<void(void* array)> backward{};
};

/// Without the functions yet. Collective.
FftwTransforms allocate_fftw_arrays(const Arena& arena, Index bytes, const Field& physical,
                                    const Field& spectrum);

/// `traits` has what the planning knows.
std::unique_ptr<Contender> make_fftw_workload(const Arena& arena, Contender::Traits traits,
                                              FftwTransforms transforms);

}  // namespace poolfft::bench
