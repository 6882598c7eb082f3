// poolfft on batches of lines, strided arrays, many fields, and cosine and sine transforms.
#include <functional>

#include "bench/harness/element_type.hpp"
#include "bench/harness/layout.hpp"
#include "bench/workloads/workloads.hpp"

namespace poolfft::bench {
namespace {

/// Runs a few calls, each of a plan of its own.
class OnLayout final : public PoolfftContender {
 public:
  OnLayout(const Runtime& runtime, const Problem& problem, const std::string& name, bool axis_by_axis)
      : runtime_(runtime), layout_(problem) {
    const Stopwatch planning;
    with_element_type(problem.type, [&]<class T>(T) {
      if constexpr (std::is_floating_point_v<T>) {
        if (problem.is_trigonometric())
          return plan_calls<RealToRealPlan<T>, RealToRealPlan<T>>(problem, axis_by_axis);
      }
      plan_calls<Plan<T>, Plan<std::complex<RealOf<T>>>>(problem, axis_by_axis);
    });
    const char* const method = axis_by_axis         ? ", the fields as an axis"
                               : problem.fields > 1 ? ", one batch"
                                                    : "";
    traits_ = {.name = name,
               .configuration = fmt::format("{}, {}{}", version(), runtime.info().policy, method),
               .planning_seconds = planning.seconds(),
               .runs_on_thread_pool = false,
               .input = layout_.input,
               .output = layout_.output};
  }

  void forward() override {
    for (const std::function<void()>& call : calls_) call();
  }
  [[nodiscard]] Index array_bytes() const override { return layout_.bytes; }
  [[nodiscard]] Index workspace_bytes() const override { return workspace_bytes_; }
  [[nodiscard]] Boxes suggest_boxes() const override { return {layout_.input.box, layout_.output.box}; }

 private:
  /// `First` reads the input, and `Later` works in the output.
  template <class First, class Later>
  void plan_calls(const Problem& problem, bool axis_by_axis) {
    const Field& from = layout_.input;
    const Field& to = layout_.output;
    PlanOptions options = problem.plan;
    if (!axis_by_axis) {
      options.input_strides = from.strides;
      options.output_strides = to.strides;
      return add_call<First>(problem.shape, options, from, problem.fields);
    }
    // The fields are the contiguous axis, and so fill the vectors.
    const auto [nz, ny, nx] = problem.shape;
    options.kinds = {AxisKind::none, problem.plan.kinds[2], AxisKind::none};
    options.real_axis = 1;
    add_call<First>({nz * ny, nx, problem.fields}, options, from, 1);
    options.kinds = {problem.plan.kinds[0], problem.plan.kinds[1], AxisKind::none};
    add_call<Later>({nz, ny, to.box.shape[2] * problem.fields}, options, to, 1);
  }

  template <class AnyPlan>
  void add_call(const Index3& shape, const PlanOptions& options, const Field& source, Index fields) {
    const auto plan = std::make_shared<AnyPlan>(runtime_, shape, options);
    workspace_bytes_ += plan->workspace_bytes();
    const auto* const from = static_cast<const typename AnyPlan::input_type*>(source.data);
    auto* const to = static_cast<typename AnyPlan::output_type*>(layout_.output.data);
    calls_.emplace_back([=, from_distance = source.distance, to_distance = layout_.output.distance] {
      if (fields == 1) return plan->forward(from, to);
      plan->forward_batch({from, fields, from_distance}, {to, fields, to_distance});
    });
  }

  Runtime runtime_;
  Layout layout_;
  Index workspace_bytes_ = 0;
  std::vector<std::function<void()>> calls_;
};

}  // namespace

std::unique_ptr<PoolfftContender> make_on_layout(const Job& /*job*/, const Runtime& runtime,
                                                 const Problem& problem, const std::string& name) {
  return std::make_unique<OnLayout>(runtime, problem, name, problem.interleaved);
}

std::unique_ptr<PoolfftContender> make_interleaved_batch(const Job& /*job*/, const Runtime& runtime,
                                                         const Problem& problem, const std::string& name) {
  return std::make_unique<OnLayout>(runtime, problem, name, false);
}

}  // namespace poolfft::bench
