#include "bench/harness/sampler.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <optional>
#include <thread>

#include "bench/harness/element_type.hpp"
#include "bench/harness/stopwatch.hpp"

namespace poolfft::bench {
namespace {

constexpr double sample_seconds = 10e-3;
/// Lets the last contender's threads stop spinning.
constexpr std::chrono::milliseconds pause{3};

/// Values stay within 2^±this: far from subnormal numbers, and with squares that fit in a double.
int exponent_range(ElementType type) { return is_single(type) ? 80 : 400; }

}  // namespace

Sampler::Sampler(const Job& job, ThreadPool& thread_pool, const Problem& problem)
    : job_(job), thread_pool_(thread_pool), problem_(problem), checker_(job, thread_pool, problem) {}

int Sampler::calls_for(double seconds) const {
  if (problem_.workload == Workload::taylor_green) return 1;  // Its check knows only the first step.
  double calls = std::clamp(sample_seconds / seconds, 1.0, 1001.0);
  if (problem_.in_place) {
    // Each call multiplies the norm by the square root of the number of points, and a cosine or sine
    // transform by up to 2 more for each axis.
    const double bits_per_call =
        std::max(1.0, std::log2(problem_.transformed_points()) / 2) + (problem_.is_trigonometric() ? 3 : 0);
    calls = std::min(calls, 2 * exponent_range(problem_.type) / bits_per_call);
  }
  // 4m + 1 complex transforms in a row are a multiple of one, which the checker can check.
  return (static_cast<int>(calls) - 1) / 4 * 4 + 1;
}

Sample Sampler::take(Contender& contender, int calls) {
  std::this_thread::sleep_for(pause);
  const Contender::Traits& traits = contender.traits();
  if (!traits.transforms) {
    time(contender, 1);  // Warms the caches, as new data does for the others.
    return {.seconds = time(contender, calls)};
  }

  if (traits.check) {
    traits.check->prepare(thread_pool_);
    const double seconds = time(contender, calls);
    return {seconds, traits.check->error_after(thread_pool_, calls)};
  }

  const Field& input = traits.input;
  const Field& output = traits.output;
  const bool feeds_itself = calls > 1 && job_.any(input.data != nullptr && input.data == output.data);
  checker_.fill(input, feeds_itself ? -exponent_range(problem_.type) : 0);
  const double seconds = time(contender, calls);
  if (!feeds_itself) return {seconds, checker_.error_of(output)};

  if (job_.any(is_real(problem_.type) || input.box != output.box || input.strides != output.strides)) {
    // Each call read the last one's spectrum in another layout, so the result means nothing. Check one more.
    checker_.fill(input);
    time(contender, 1);
    return {seconds, checker_.error_of(output)};
  }
  const long double gain = std::pow(static_cast<long double>(problem_.transformed_points()), (calls - 1) / 2);
  return {seconds, checker_.error_of(output, gain) / calls};
}

double Sampler::time(Contender& contender, int calls) {
  std::optional<ThreadPool::Engagement> engagement;
  if (contender.traits().runs_on_thread_pool) {
    engagement.emplace(thread_pool_);
    contender.wake_threads(thread_pool_);
  }
  const DeviceArrays* on_device = contender.traits().device_arrays;
  if (on_device != nullptr) {
    on_device->upload();
    DeviceArrays::wait();
  }
  job_.barrier();
  const Stopwatch stopwatch;
  for (int call = 0; call < calls; ++call) contender.forward();
  if (on_device != nullptr) DeviceArrays::wait();
  const double seconds = stopwatch.seconds();
  if (on_device != nullptr) {
    on_device->download();
    DeviceArrays::wait();
  }
  return job_.maximum(seconds) / calls;
}

}  // namespace poolfft::bench
