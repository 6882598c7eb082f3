// Where plans, wisdom and the tuner meet.
#pragma once

#include <memory>

#include "fft3d/plan/plan_state.hpp"

namespace poolfft::detail {

/// Collective. In the form that wisdom has for it, or that its effort finds.
std::shared_ptr<PlanState> make_plan(const std::shared_ptr<RuntimeState>& runtime,
                                     const Specification& specification);

}  // namespace poolfft::detail
