// Going on in a runtime of the survivors, however many more are lost on the way.
#pragma once

#include <functional>
#include <memory>

#include "fft3d/settings/runtime_state.hpp"

namespace poolfft::detail {

/// Collective among the survivors of `broken`. Runs `work` on a new runtime of theirs, and on another after
/// each further loss. Returns on all or throws on all. `purpose` is that of `Membership::regroup`.
void go_on_with_survivors(RuntimeState& broken, Index purpose,
                          const std::function<void(const std::shared_ptr<RuntimeState>&)>& work);

/// Runs collectives for which no rank is in the host's code, so that a long silence is a loss.
void without_host(runtime::Context& context, const std::function<void()>& work);

}  // namespace poolfft::detail
