#include "bench/harness/element_type.hpp"
#include "bench/harness/spectrum_checker.hpp"
#include "bench/workloads/workloads.hpp"

namespace poolfft::bench {
namespace {

class BatchCheck final : public Check {
 public:
  BatchCheck(const Job& job, Problem problem, std::vector<std::pair<Field, Field>> fields)
      : job_(job), problem_(problem), fields_(std::move(fields)) {}

  void prepare(ThreadPool& thread_pool) override {
    while (checkers_.size() < fields_.size())
      checkers_.emplace_back(job_, thread_pool, problem_.shape, problem_.type);
    // Each field has its own scale, so that none can pass for another.
    for (int field = 0; field < std::ssize(fields_); ++field)
      checkers_[field].fill(fields_[field].first, field);
  }

  [[nodiscard]] double error_after(ThreadPool& /*thread_pool*/, int /*calls*/) override {
    double sum = 0;
    for (std::size_t field = 0; field < fields_.size(); ++field)
      sum += checkers_[field].error_of(fields_[field].second);
    return sum / static_cast<double>(fields_.size());
  }

 private:
  const Job& job_;
  Problem problem_;
  /// Each input with its output.
  std::vector<std::pair<Field, Field>> fields_;
  std::vector<SpectrumChecker> checkers_;
};

template <class T>
class ManyFields final : public PlannedWorkload<T> {
 public:
  ManyFields(const Job& job, const Runtime& runtime, const Problem& problem, const std::string& name,
             bool as_batch)
      : PlannedWorkload<T>(
            runtime, problem.shape, problem.plan, name,
            fmt::format("{} fields in {}", fields_in_a_batch, as_batch ? "one call" : "a call each")),
        as_batch_(as_batch) {
    std::vector<std::pair<Field, Field>> fields;
    for (int field = 0; field < fields_in_a_batch; ++field) {
      inputs_.push_back(this->counted(this->plan().make_input()));
      outputs_.push_back(this->counted(this->plan().make_output()));
      fields.emplace_back(field_of(inputs_.back()), field_of(outputs_.back()));
    }
    this->traits_.check = std::make_unique<BatchCheck>(job, problem, std::move(fields));
  }

  void forward() override {
    if (as_batch_) return this->plan().forward_batch(inputs_, outputs_);
    for (int field = 0; field < fields_in_a_batch; ++field)
      this->plan().forward(inputs_[field], outputs_[field]);
  }

  /// Those of single calls would cover only the last.
  [[nodiscard]] std::optional<Statistics> statistics() const override {
    return as_batch_ ? PlannedWorkload<T>::statistics() : std::nullopt;
  }

 private:
  bool as_batch_;
  std::vector<Array<T>> inputs_;
  std::vector<Array<typename Plan<T>::output_type>> outputs_;
};

std::unique_ptr<PoolfftContender> make_many_fields(const Job& job, const Runtime& runtime,
                                                   const Problem& problem, const std::string& name,
                                                   bool as_batch) {
  return with_element_type(problem.type, [&]<class T>(T) -> std::unique_ptr<PoolfftContender> {
    return std::make_unique<ManyFields<T>>(job, runtime, problem, name, as_batch);
  });
}

}  // namespace

std::unique_ptr<PoolfftContender> make_batch(const Job& job, const Runtime& runtime, const Problem& problem,
                                             const std::string& name) {
  return make_many_fields(job, runtime, problem, name, true);
}

std::unique_ptr<PoolfftContender> make_single_calls(const Job& job, const Runtime& runtime,
                                                    const Problem& problem, const std::string& name) {
  return make_many_fields(job, runtime, problem, name, false);
}

}  // namespace poolfft::bench
