// The one lock for what the host's threads share in this layer.
#pragma once

#include <mutex>

namespace poolfft::fftw {

/// `fork` waits for it, so that a child never inherits a runtime or plan that is half made. Not to be held
/// during a transform.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock_layer();

}  // namespace poolfft::fftw
