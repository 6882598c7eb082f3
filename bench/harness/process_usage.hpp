// Memory and CPU time of this process. Sizes are missing where the system does not tell them.
#pragma once

#include <optional>

#include <poolfft/box.hpp>

namespace poolfft::bench {

/// Starts `peak_resident_bytes()` again from what is in use now.
void reset_peak_resident_bytes();
std::optional<Index> peak_resident_bytes();
/// The proportional set size, which splits each shared page among the processes that map it.
std::optional<Index> proportional_bytes();
/// What the node can still give without swapping.
std::optional<Index> available_bytes();
/// Of all threads.
double cpu_seconds();

}  // namespace poolfft::bench
