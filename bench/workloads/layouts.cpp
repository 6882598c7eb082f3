// poolfft on batches of lines, strided arrays, many fields, and cosine and sine transforms.
#include <functional>

#include "bench/harness/element_type.hpp"
#include "bench/harness/layout.hpp"
#include "bench/workloads/workloads.hpp"

namespace poolfft::bench {
namespace {

class OnLayout final : public PoolfftContender {
 public:
  OnLayout(const Runtime& runtime, const Problem& problem, const std::string& name) : layout_(problem) {
    const Stopwatch planning;
    with_element_type(problem.type, [&]<class T>(T) {
      if constexpr (std::is_floating_point_v<T>) {
        if (problem.is_trigonometric()) return plan_call<RealToRealPlan<T>>(runtime, problem);
      }
      plan_call<Plan<T>>(runtime, problem);
    });
    traits_ = {.name = name,
               .configuration = fmt::format("{}, {}{}", version(), runtime.info().policy,
                                            problem.fields > 1 ? ", one batch" : ""),
               .planning_seconds = planning.seconds(),
               .runs_on_thread_pool = false,
               .input = layout_.input,
               .output = layout_.output};
  }

  void forward() override { call_(); }
  [[nodiscard]] Index array_bytes() const override { return layout_.bytes; }
  [[nodiscard]] Index workspace_bytes() const override { return workspace_bytes_; }
  [[nodiscard]] Boxes suggest_boxes() const override { return {layout_.input.box, layout_.output.box}; }

 private:
  template <class AnyPlan>
  void plan_call(const Runtime& runtime, const Problem& problem) {
    PlanOptions options = problem.plan;
    options.input_strides = layout_.input.strides;
    options.output_strides = layout_.output.strides;
    const auto plan = std::make_shared<AnyPlan>(runtime, problem.shape, options);
    workspace_bytes_ = plan->workspace_bytes();
    const auto* const from = static_cast<const typename AnyPlan::input_type*>(layout_.input.data);
    auto* const to = static_cast<typename AnyPlan::output_type*>(layout_.output.data);
    call_ = [=, this, fields = problem.fields] {
      if (fields == 1) return plan->forward(from, to);
      plan->forward_batch({from, fields, layout_.input.distance}, {to, fields, layout_.output.distance});
    };
  }

  Layout layout_;
  Index workspace_bytes_ = 0;
  std::function<void()> call_;
};

}  // namespace

std::unique_ptr<PoolfftContender> make_on_layout(const Job& /*job*/, const Runtime& runtime,
                                                 const Problem& problem, const std::string& name) {
  return std::make_unique<OnLayout>(runtime, problem, name);
}

}  // namespace poolfft::bench
