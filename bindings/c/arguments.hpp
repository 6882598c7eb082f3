// From the C interface's structs and callbacks to those of C++.
#pragma once

#include <poolfft.h>

#include <vector>

#include <poolfft/options.hpp>
#include <poolfft/plan.hpp>

#include "c/handles.hpp"
#include "c_function.hpp"

namespace poolfft::c {

using bindings::c_box;

RuntimeOptions translate(const poolfft_runtime_options* sized);
PlanOptions translate(const poolfft_plan_options* sized);
CallOptions translate(const poolfft_call_options* sized);
detail::Purpose purpose_in(const poolfft_plan_options* sized);

/// For a function of `fields` views with elements of `field_bytes`, and then of these arrays.
detail::ErasedFunction translate(poolfft_function function, void* context, const poolfft_call_options* sized,
                                 Index array_count, const poolfft_access* arrays, Index fields = 0,
                                 Index field_bytes = 0);
detail::RoundTrip translate(const AnyPlan& plan, bool is_convolution, const poolfft_fields* fields,
                            poolfft_function function, void* context, const poolfft_call_options* sized);
/// Null stands for null fields, which the plan refuses on all ranks.
std::vector<detail::Operand> operands_of(void* const* fields, Index count);

inline Index3 index3(const std::int64_t* values) { return {values[0], values[1], values[2]}; }

}  // namespace poolfft::c
