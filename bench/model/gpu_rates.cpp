#include "bench/model/gpu_rates.hpp"

#include <algorithm>
#include <cmath>

#include "bench/harness/cuda.hpp"
#include "bench/model/timed_plan.hpp"

namespace poolfft::model {

#ifdef POOLFFT_MODEL_CUDA

void add_measured_gpus(const bench::Job& job, const RuntimeInfo& info, Machine& machine) {
  namespace cuda = bench::cuda;
  const auto device = std::ranges::find(info.devices, "cuda", &DeviceInfo::kind);
  if (job.any(device == info.devices.end())) return;
  const Index3 shape{256, 256, 256};
  const Index bytes = shape.product() * 16;
  double bus_seconds = 0;
  double copy_seconds = 0;
  double transform_seconds = 0;
  // Ranks would all take the node's first GPU, and so measure each other.
  job.agree([&] {
    if (!job.is_first()) return;
    const auto seconds_of = [](const std::function<void()>& work) {
      return median_seconds({}, 0.1, [&] {
        work();
        cuda::wait_for_device();
      });
    };
    const auto host = cuda::allocate_pinned(bytes);
    const auto first = cuda::allocate_on_device(bytes);
    const auto second = cuda::allocate_on_device(bytes);
    bus_seconds = seconds_of([&] { cuda::copy(first.get(), host.get(), bytes); });
    copy_seconds = seconds_of([&] { cuda::copy(second.get(), first.get(), bytes); });
    const cuda::Fft fft{bench::Problem{shape, ElementType::complex128}};
    transform_seconds = seconds_of([&] { fft.forward(first.get(), second.get()); });
  });

  const auto points = static_cast<double>(shape.product());
  const auto own = static_cast<double>(std::ranges::count(info.devices, "cuda", &DeviceInfo::kind));
  machine.gpus = static_cast<int>(job.maximum(own)) * job.ranks() / info.nodes;
  machine.bus_rate = static_cast<double>(bytes) / job.maximum(bus_seconds);
  // What cuFFT reaches stands in for the peak. The cache only has to hold a line.
  constexpr double assumed_cache_bytes = 4e6;
  machine.gpu = {.peak = 5 * points * std::log2(points) / job.maximum(transform_seconds),
                 .memory_rate = 2 * static_cast<double>(bytes) / job.maximum(copy_seconds),
                 .cache_bytes = assumed_cache_bytes,
                 .memory_bytes = static_cast<double>(device->memory_bytes),
                 .efficiency = 1};
}

#else

void add_measured_gpus(const bench::Job& /*job*/, const RuntimeInfo& /*info*/, Machine& /*machine*/) {}

#endif

}  // namespace poolfft::model
