#include "c/arguments.hpp"
#include "c/errors.hpp"
#include "c/handles.hpp"

namespace poolfft::c {
namespace {

template <class Call>
poolfft_status run(poolfft_plan* handle, Call call) {
  return status_of([&] {
    AnyPlan& plan = given(handle, "the plan").plan;
    call(plan);
    plan.refuse_recovery();
  });
}

CallOptions with_reload(const poolfft_plan* handle, CallOptions options) {
  options.reload = handle->reload;
  return options;
}

poolfft_status transform(poolfft_plan* handle, Direction direction, const void* from, void* to,
                         const poolfft_call_options* options) {
  return run(handle, [&](const AnyPlan& plan) {
    plan.execute(direction, detail::Operand{from}, detail::Operand{to},
                 with_reload(handle, translate(options)));
  });
}

poolfft_status transform_batch(poolfft_plan* handle, Direction direction, Index count, void* const* from,
                               void* const* to, const poolfft_call_options* options) {
  return run(handle, [&](const AnyPlan& plan) {
    plan.execute(direction, operands_of(from, count), operands_of(to, count), translate(options));
  });
}

poolfft_status round_trips(poolfft_plan* handle, bool is_convolution, const poolfft_fields* fields,
                           poolfft_function function, void* context, const poolfft_call_options* options) {
  return run(handle, [&](const AnyPlan& plan) {
    plan.execute(translate(plan, is_convolution, fields, function, context, options),
                 with_reload(handle, translate(options)));
  });
}

}  // namespace

}  // namespace poolfft::c

using namespace poolfft;
using namespace poolfft::c;

poolfft_status poolfft_forward(poolfft_plan* plan, const void* from, void* to,
                               const poolfft_call_options* options) {
  return transform(plan, Direction::forward, from, to, options);
}

poolfft_status poolfft_forward_batch(poolfft_plan* plan, int64_t count, void* const* from, void* const* to,
                                     const poolfft_call_options* options) {
  return transform_batch(plan, Direction::forward, count, from, to, options);
}

poolfft_status poolfft_backward(poolfft_plan* plan, const void* from, void* to,
                                const poolfft_call_options* options) {
  return transform(plan, Direction::backward, from, to, options);
}

poolfft_status poolfft_backward_batch(poolfft_plan* plan, int64_t count, void* const* from, void* const* to,
                                      const poolfft_call_options* options) {
  return transform_batch(plan, Direction::backward, count, from, to, options);
}

poolfft_status poolfft_convolve(poolfft_plan* plan, const void* from, void* to, poolfft_function function,
                                void* context, const poolfft_call_options* options) {
  void* const source = const_cast<void*>(from);
  const poolfft_fields fields{1, 1, &source, 1, &to, 0, nullptr};
  return round_trips(plan, true, &fields, function, context, options);
}

poolfft_status poolfft_convolve_fields(poolfft_plan* plan, const poolfft_fields* fields,
                                       poolfft_function function, void* context,
                                       const poolfft_call_options* options) {
  return round_trips(plan, true, fields, function, context, options);
}

poolfft_status poolfft_through_space(poolfft_plan* plan, const poolfft_fields* fields,
                                     poolfft_function function, void* context,
                                     const poolfft_call_options* options) {
  return round_trips(plan, false, fields, function, context, options);
}
