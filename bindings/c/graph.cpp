#include "c/arguments.hpp"
#include "c/errors.hpp"
#include "c/handles.hpp"

namespace poolfft::c {
namespace {

Graph& graph_in(poolfft_graph* handle) { return given(handle, "the graph").graph; }

Domain domain_of(const poolfft_plan* handle, poolfft_side side) {
  const AnyPlan& plan = given(handle, "the plan").plan;
  return is_output(side) ? plan.output_domain() : plan.input_domain();
}

poolfft_status record_round_trips(poolfft_graph* graph, const poolfft_plan* plan, bool is_convolution,
                                  const poolfft_fields* fields, poolfft_function function, void* context,
                                  const poolfft_call_options* options) {
  return status_of([&] {
    const AnyPlan& any = given(plan, "the plan").plan;
    detail::GraphAccess::add(graph_in(graph), any.input_domain(),
                             translate(any, is_convolution, fields, function, context, options),
                             translate(options));
  });
}

const Reduction& reduction_in(const poolfft_graph* handle, int number) {
  const std::vector<Reduction>& reductions = given(handle, "the graph").reductions;
  if (number < 0 || number >= std::ssize(reductions))
    refuse("the graph has no reduction with the number " + std::to_string(number));
  return reductions[number];
}

}  // namespace

}  // namespace poolfft::c

using namespace poolfft;
using namespace poolfft::c;

poolfft_status poolfft_graph_create(poolfft_graph** graph, const poolfft_runtime* runtime) {
  return create(graph, [&] { return given(runtime, "the runtime").runtime; });
}

void poolfft_graph_destroy(poolfft_graph* graph) { delete graph; }

poolfft_status poolfft_graph_forward(poolfft_graph* graph, const poolfft_plan* plan, const void* from,
                                     void* to, const poolfft_call_options* options) {
  return status_of([&] {
    graph_in(graph).forward(given(plan, "the plan").plan, static_cast<const std::byte*>(from),
                            static_cast<std::byte*>(to), translate(options));
  });
}

poolfft_status poolfft_graph_backward(poolfft_graph* graph, const poolfft_plan* plan, const void* from,
                                      void* to, const poolfft_call_options* options) {
  return status_of([&] {
    graph_in(graph).backward(given(plan, "the plan").plan, static_cast<const std::byte*>(from),
                             static_cast<std::byte*>(to), translate(options));
  });
}

poolfft_status poolfft_graph_convolve(poolfft_graph* graph, const poolfft_plan* plan, const void* from,
                                      void* to, poolfft_function function, void* context,
                                      const poolfft_call_options* options) {
  void* const source = const_cast<void*>(from);
  const poolfft_fields fields{1, 1, &source, 1, &to, 0, nullptr};
  return record_round_trips(graph, plan, true, &fields, function, context, options);
}

poolfft_status poolfft_graph_convolve_fields(poolfft_graph* graph, const poolfft_plan* plan,
                                             const poolfft_fields* fields, poolfft_function function,
                                             void* context, const poolfft_call_options* options) {
  return record_round_trips(graph, plan, true, fields, function, context, options);
}

poolfft_status poolfft_graph_through_space(poolfft_graph* graph, const poolfft_plan* plan,
                                           const poolfft_fields* fields, poolfft_function function,
                                           void* context, const poolfft_call_options* options) {
  return record_round_trips(graph, plan, false, fields, function, context, options);
}

poolfft_status poolfft_graph_apply(poolfft_graph* graph, const poolfft_plan* plan, poolfft_side side,
                                   int count, const poolfft_access* arrays, poolfft_function function,
                                   void* context, const poolfft_call_options* options) {
  return status_of([&] {
    detail::GraphAccess::add(graph_in(graph), domain_of(plan, side),
                             translate(function, context, options, count, arrays), nullptr);
  });
}

poolfft_status poolfft_graph_reduce(poolfft_graph* graph, const poolfft_plan* plan, poolfft_side side,
                                    int count, const poolfft_access* arrays, poolfft_function function,
                                    void* context, poolfft_combine combine, int values, int* reduction,
                                    const poolfft_call_options* options) {
  return status_of([&] {
    int& number = given(reduction, "the place for the reduction's number");
    if (values < 1 || values > 8) refuse("a reduction has 1 to 8 values, not " + std::to_string(values));
    detail::ErasedFunction erased = translate(function, context, options, count, arrays);
    erased.results = values;
    const auto combination = static_cast<Combine>(combine);
    Reduction added = detail::GraphAccess::add(graph_in(graph), domain_of(plan, side), erased, &combination);
    number = static_cast<int>(graph->reductions.size());
    graph->reductions.push_back(std::move(added));
  });
}

poolfft_status poolfft_graph_await(poolfft_graph* graph, int reduction) {
  return status_of([&] { graph_in(graph).await(reduction_in(graph, reduction)); });
}

poolfft_status poolfft_graph_value(const poolfft_graph* graph, int reduction, int index, double* value) {
  return status_of(
      [&] { given(value, "the place for the value") = reduction_in(graph, reduction).value(index); });
}

poolfft_status poolfft_submit(poolfft_future** future, poolfft_graph* graph) {
  return create(future, [&] { return given(graph, "the graph").runtime.submit(graph_in(graph)); });
}

poolfft_status poolfft_wait(poolfft_future* future) {
  return status_of([&] { given(future, "the future").future.wait(); });
}

poolfft_status poolfft_test(poolfft_future* future, int* is_done) {
  return status_of([&] { given(is_done, "is_done") = given(future, "the future").future.test() ? 1 : 0; });
}

void poolfft_future_destroy(poolfft_future* future) { delete future; }
