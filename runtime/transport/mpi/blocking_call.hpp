// MPI has no nonblocking way to make a communicator of some ranks, and waits for ever for one that dies.
#pragma once

#include <functional>

namespace poolfft::runtime {

/// Runs `call`, which may block in MPI's progress loop, and now and then asks `goes_on`, which may use MPI.
/// Once that is false, so is the result: the call then stays suspended for ever, with all that it has
/// captured.
///
/// Only Open MPI without thread support can suspend a call. Elsewhere `goes_on` is asked just once, and a
/// call that lasts longer than `seconds` ends this process with a message, unless they are 0.
[[nodiscard]] bool run_blocking_call(std::function<void()> call, const std::function<bool()>& goes_on,
                                     double seconds);

}  // namespace poolfft::runtime
