#include "bench/experiment/trial.hpp"

#include <fmt/format.h>

#include <poolfft/poolfft.hpp>

#include "bench/experiment/balance.hpp"
#include "bench/harness/element_type.hpp"
#include "bench/harness/spectrum_checker.hpp"
#include "bench/harness/stopwatch.hpp"

namespace poolfft::experiment {
namespace {

using bench::Field;
using bench::field_of;
using bench::Job;
using bench::SpectrumChecker;

void judge(Sample& sample, const SpectrumChecker& checker, const Field& output, double allowed) {
  sample.error = checker.error_of(output);
  if (*sample.error <= allowed) return;
  sample.outcome = Outcome::wrong;
  sample.message = fmt::format("call {} has a relative error of {:.1e}, where {:.1e} is allowed", sample.call,
                               *sample.error, allowed);
}

TrialEnd end_by(const Error& error, const Trial& trial) {
  const bool is_failure = error.kind() == ErrorKind::failure;
  const bool has_faults = !trial.runtime.inject.empty() || trial.runtime.flags.contains("inject");
  Outcome outcome = is_failure && has_faults ? Outcome::stopped : Outcome::failed;
  if (error.kind() == ErrorKind::setting || error.kind() == ErrorKind::argument) outcome = Outcome::refused;
  return {{outcome, error.what()}, is_failure ? error.ranks() : std::vector<int>{}};
}

template <class T>
class Calls {
  using Output = typename Plan<T>::output_type;

 public:
  Calls(const Job& job, const Trial& trial)
      : job_(job),
        trial_(trial),
        runtime_(job.make_runtime(trial.runtime)),
        plan_(runtime_, trial.shape),
        thread_pool_(runtime_.info().worker_cpus),
        checker_(job, thread_pool_, trial.shape, trial.type) {
    if (trial.in_place) {
      buffer_ = plan_.make_buffer();
    } else {
      own_input_ = plan_.make_input();
      own_output_ = plan_.make_output();
    }
  }

  TrialEnd run() {
    std::vector<Sample> timed;
    double worst_error = 0;
    for (int number = 1; number <= trial_.warmup + trial_.calls; ++number) {
      TrialEnd end = call(number);
      if (end.sample.outcome != Outcome::right) return end;
      worst_error = std::max(worst_error, end.sample.error.value_or(0));
      if (number > trial_.warmup) timed.push_back(std::move(end.sample));
    }
    std::ranges::sort(timed, {}, &Sample::seconds);
    Sample& middle = timed[timed.size() / 2];
    middle.error = worst_error;
    return {middle};
  }

 private:
  TrialEnd call(int number) {
    const ArrayView<T> input = trial_.in_place ? buffer_.input() : ArrayView<T>{own_input_};
    const ArrayView<Output> output = trial_.in_place ? buffer_.output() : ArrayView<Output>{own_output_};
    checker_.fill(field_of(input));
    job_.barrier();
    const bench::Stopwatch stopwatch;
    try {
      plan_.forward(input, output);
    } catch (const Error& error) {
      TrialEnd end = end_by(error, trial_);
      end.sample.seconds = stopwatch.seconds();
      end.sample.call = number;
      return end;
    }
    const double seconds = stopwatch.seconds();
    if (const auto recovery = plan_.recovery()) return judge_recovery(*recovery, number, seconds);
    Sample sample{Outcome::right, {}, job_.maximum(seconds), number};
    sample.balance = balance_of(plan_.statistics());
    judge(sample, checker_, field_of(output), allowed_error_);
    return {sample};
  }

  /// The lost rank took its part of the checker along, so the survivors make the same input again.
  TrialEnd judge_recovery(const Recovery<Plan<T>>& recovery, int number, double seconds) {
    const Job survivors{recovery.runtime.communicator()};
    SpectrumChecker checker{survivors, thread_pool_, trial_.shape, trial_.type};
    for (int earlier = 1; earlier < number; ++earlier) checker.fill({});
    checker.fill(field_of(recovery.input));
    Sample sample{Outcome::recovered, fmt::format("lost rank {}", fmt::join(recovery.lost, ", ")),
                  survivors.maximum(seconds), number};
    judge(sample, checker, field_of(recovery.output), allowed_error_);
    return {sample, recovery.lost};
  }

  const Job& job_;
  const Trial& trial_;
  Runtime runtime_;
  Plan<T> plan_;
  bench::ThreadPool thread_pool_;
  SpectrumChecker checker_;
  double allowed_error_ = checker_.tolerance(runtime_.info().tolerance);
  Buffer<T, Output> buffer_;
  Array<T> own_input_;
  Array<Output> own_output_;
};

}  // namespace

TrialEnd run_trial(const Job& job, const Trial& trial) {
  try {
    return bench::with_element_type(trial.type, [&]<class T>(T) { return Calls<T>{job, trial}.run(); });
  } catch (const Error& error) {
    return end_by(error, trial);
  }
}

}  // namespace poolfft::experiment
