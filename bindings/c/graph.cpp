#include <span>

#include "c/arguments.hpp"
#include "c/errors.hpp"
#include "c/handles.hpp"

namespace poolfft::c {
namespace {

/// A function whose arrays are known only at run time.
struct AnyFunction {
  detail::ErasedFunction function;
  std::vector<detail::ErasedAccess> arrays{};
};

}  // namespace
}  // namespace poolfft::c

// Graph's templates erase the types of their functions. These forms take one that has none.
namespace poolfft {

template <>
void Graph::convolve(const c::AnyPlan& plan, ArrayRef<const std::byte> from, ArrayRef<std::byte> to,
                     c::AnyFunction function, const CallOptions& options) {
  add_convolution(plan.input_domain(), from.operand(), to.operand(), std::move(function.function), options);
}

template <>
void Graph::apply(const Domain& domain, c::AnyFunction function) {
  add_function(domain, std::move(function.function), function.arrays, nullptr);
}

template <>
Reduction Graph::reduce(Combine combine, const Domain& domain, c::AnyFunction function) {
  return add_function(domain, std::move(function.function), function.arrays, &combine);
}

}  // namespace poolfft

namespace poolfft::c {
namespace {

Graph& graph_in(poolfft_graph* handle) { return given(handle, "the graph").graph; }

Domain domain_of(const poolfft_plan* handle, poolfft_side side) {
  const AnyPlan& plan = given(handle, "the plan").plan;
  return is_output(side) ? plan.output_domain() : plan.input_domain();
}

AnyFunction function_on(int count, const poolfft_access* arrays, poolfft_function function, void* context,
                        const poolfft_call_options* options) {
  if (count < 1 || arrays == nullptr) refuse("a function needs an array");
  std::vector<detail::ErasedAccess> accesses;
  std::vector<Index> element_bytes;
  for (const poolfft_access& array : std::span{arrays, static_cast<std::size_t>(count)}) {
    if (array.element_bytes < 1) refuse("an array's element_bytes must be at least 1");
    accesses.push_back({{array.data}, array.element_bytes, array.is_written != 0});
    element_bytes.push_back(array.element_bytes);
  }
  return {translate(function, context, options, element_bytes), std::move(accesses)};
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
  return status_of([&] {
    const AnyPlan& any = given(plan, "the plan").plan;
    graph_in(graph).convolve(
        any, static_cast<const std::byte*>(from), static_cast<std::byte*>(to),
        AnyFunction{translate(function, context, options, {layout_of(any, true).element_bytes})},
        translate(options));
  });
}

poolfft_status poolfft_graph_apply(poolfft_graph* graph, const poolfft_plan* plan, poolfft_side side,
                                   int count, const poolfft_access* arrays, poolfft_function function,
                                   void* context, const poolfft_call_options* options) {
  return status_of([&] {
    graph_in(graph).apply(domain_of(plan, side), function_on(count, arrays, function, context, options));
  });
}

poolfft_status poolfft_graph_reduce(poolfft_graph* graph, const poolfft_plan* plan, poolfft_side side,
                                    int count, const poolfft_access* arrays, poolfft_function function,
                                    void* context, poolfft_combine combine, int values, int* reduction,
                                    const poolfft_call_options* options) {
  return status_of([&] {
    int& number = given(reduction, "the place for the reduction's number");
    if (values < 1 || values > 8) refuse("a reduction has 1 to 8 values, not " + std::to_string(values));
    AnyFunction any = function_on(count, arrays, function, context, options);
    any.function.results = values;
    Reduction added =
        graph_in(graph).reduce(static_cast<Combine>(combine), domain_of(plan, side), std::move(any));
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
