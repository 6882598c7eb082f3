#include "bench/model/timed_plan.hpp"

#include "bench/harness/element_type.hpp"
#include "bench/harness/median.hpp"
#include "bench/harness/stopwatch.hpp"

namespace poolfft::model {
namespace {

template <class T>
PlanTiming time_calls(const bench::Job& job, const Plan<T>& plan, const std::function<void()>& call,
                      double duration) {
  PlanTiming timing{median_seconds(job, duration, call)};
  std::vector<double> busy;
  for (const bench::Stopwatch watch;
       busy.empty() || (busy.size() < 51 && job.maximum(watch.seconds()) < duration / 10);) {
    call();
    const Statistics run = plan.statistics();
    double seconds = 0;
    double workers = 0;
    for (const RankStatistics& rank : run.ranks) {
      for (const WorkerStatistics& worker : rank.workers) seconds += worker.busy_seconds;
      workers += static_cast<double>(rank.workers.size());
    }
    busy.push_back(seconds / workers);
    timing.tasks_per_worker = static_cast<double>(run.tasks()) / workers;
  }
  timing.busy_seconds = bench::median_of(busy).value;
  return timing;
}

}  // namespace

double median_seconds(const bench::Job& job, double duration, const std::function<void()>& work) {
  constexpr std::size_t least_runs = 5;
  work();
  std::vector<double> times;
  for (const bench::Stopwatch all; job.maximum(all.seconds()) < duration || times.size() < least_runs;) {
    const bench::Stopwatch one;
    work();
    times.push_back(job.maximum(one.seconds()));
  }
  return bench::median_of(times).value;
}

PlanTiming time_plan(const bench::Job& job, const Runtime& runtime, ElementType type, const Index3& shape,
                     const PlanOptions& options, double duration) {
  return bench::with_element_type(type, [&]<class T>(T) {
    const Plan<T> plan{runtime, shape, options};
    if constexpr (std::is_floating_point_v<T>) {
      auto input = plan.make_input();
      auto output = plan.make_output();
      // Pages that were never written all read from one page of zeros.
      plan.backward(output, input);
      return time_calls(
          job, plan, [&] { plan.forward(input, output); }, duration);
    } else {
      auto buffer = plan.make_buffer();
      return time_calls(
          job, plan, [&] { plan.forward(buffer.input(), buffer.output()); }, duration);
    }
  });
}

}  // namespace poolfft::model
