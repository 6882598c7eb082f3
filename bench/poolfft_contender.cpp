#include "bench/poolfft_contender.hpp"

#include "bench/harness/element_type.hpp"
#include "bench/harness/pages.hpp"

namespace poolfft::bench {
namespace {

template <class Input>
class PoolfftOf final : public PlannedWorkload<Input> {
  using Output = typename Plan<Input>::output_type;
  using PlannedWorkload<Input>::plan;
  using PlannedWorkload<Input>::traits_;

 public:
  PoolfftOf(const Job& job, const Runtime& runtime, const Problem& problem, const std::string& name)
      : PlannedWorkload<Input>(runtime, problem.shape, problem.plan, name,
                               problem.plan.input ? "suggested boxes" : "") {
    traits_.input = {nullptr, plan().input_box(), plan().input_strides()};
    traits_.output = {nullptr, plan().output_box(), plan().output_strides()};

    const Index input_bytes =
        (problem.in_place ? plan().buffer_size() : plan().input_box().size()) * Index{sizeof(Input)};
    const Index output_bytes = problem.in_place ? 0 : plan().output_box().size() * Index{sizeof(Output)};
    this->count_bytes(input_bytes + output_bytes);
    if (problem.device_arrays) {
      const int rank_in_node = job.rank_in_node();
      job.agree([&] {
        device_arrays_.emplace(problem, input_bytes, problem.in_place ? input_bytes : output_bytes,
                               rank_in_node);
      });
      input_ = device_arrays_->input().on_device;
      output_ = device_arrays_->output().on_device;
      traits_.device_arrays = &*device_arrays_;
    } else if (problem.host_arrays) {
      job.agree([&] {
        input_ = allocate_pages(problem, input_bytes);
        output_ = problem.in_place ? input_ : allocate_pages(problem, output_bytes);
      });
    } else if (problem.in_place) {
      input_ = output_ = share(plan().make_buffer());
    } else {
      input_ = share(plan().make_input());
      output_ = share(plan().make_output());
    }
    traits_.input.data = (device_arrays_ ? device_arrays_->input().on_host : input_).get();
    traits_.output.data = (device_arrays_ ? device_arrays_->output().on_host : output_).get();
  }

  void forward() override {
    plan().forward(static_cast<const Input*>(input_.get()), static_cast<Output*>(output_.get()));
  }

 private:
  /// A pointer to the elements that keeps their array alive.
  template <class Storage>
  static std::shared_ptr<void> share(Storage storage) {
    const auto owner = std::make_shared<Storage>(std::move(storage));
    return {owner, owner->data()};
  }

  std::optional<DeviceArrays> device_arrays_;
  std::shared_ptr<void> input_;
  std::shared_ptr<void> output_;
};

}  // namespace

std::unique_ptr<PoolfftContender> make_poolfft(const Job& job, const Runtime& runtime, const Problem& problem,
                                               const std::string& name) {
  if (problem.workload == Workload::convolution) return make_convolution(job, runtime, problem, name);
  if (problem.workload == Workload::taylor_green) return make_taylor_green(job, runtime, problem, name);
  if (problem.workload == Workload::batch) return make_batch(job, runtime, problem, name);
  if (!problem.is_plain()) return make_on_layout(job, runtime, problem, name);
  return with_element_type(problem.type, [&]<class T>(T) -> std::unique_ptr<PoolfftContender> {
    return std::make_unique<PoolfftOf<T>>(job, runtime, problem, name);
  });
}

}  // namespace poolfft::bench
