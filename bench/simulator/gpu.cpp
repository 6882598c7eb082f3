#include "bench/simulator/gpu.hpp"

#include <cmath>
#include <utility>

#include "bench/simulator/agenda.hpp"
#include "tasks/grain.hpp"

namespace poolfft::simulator {
namespace {

/// What a launch costs the calling thread. The events of a task or a copy cost it as much again.
constexpr double call_seconds = 4e-6;
constexpr double least_kernel_seconds = 2e-6;

}  // namespace

void Gpu::add_move(const Part& part, Work& work) const {
  const model::Machine& machine = cluster_.machine();
  const auto bytes = static_cast<double>(part.bytes);
  const double in_memory = least_kernel_seconds + 2 * bytes / machine.gpu.memory_rate;
  const double on_link =
      part.place == Part::Place::neighbour ? least_kernel_seconds + bytes / machine.rate_between_gpus() : 0;
  ++work.launches;
  work.kernel_seconds += std::max(in_memory, on_link);
  // The neighbours reach into this GPU as much as it does into them.
  work.memory_seconds += in_memory;
  work.link_seconds += on_link;
}

bool Gpu::add_side(const std::vector<Part>& parts, Index Work::*over_bus, Work& work) const {
  const bool is_moved = parts.size() != 1 || !parts[0].is_dense || parts[0].place != Part::Place::own;
  for (const Part& part : parts) {
    if (is_moved) add_move(part, work);
    if (part.place != Part::Place::message || cluster_.has_gpu_aware_mpi()) continue;
    ++work.launches;
    work.*over_bus += part.bytes;
  }
  return is_moved;
}

Gpu::Times Gpu::run_task(const tasks::Stage& stage, const Box& region, const std::vector<Part>& source,
                         const std::vector<Part>& destination, double slowdown, double time) {
  const model::Machine& machine = cluster_.machine();
  Work work;
  const bool is_gathered = add_side(source, &Work::uploaded, work);
  const bool is_scattered = add_side(destination, &Work::downloaded, work);
  const auto bytes = static_cast<double>(tasks::bytes_of(stage, region));
  for (const tasks::Step& step : stage.operation.steps) {
    const double flops = 5 * bytes / 16 * std::log2(static_cast<double>(step.length));
    ++work.launches;
    const double seconds =
        least_kernel_seconds + std::max(flops / machine.gpu_rate(), 2 * bytes / machine.gpu.memory_rate);
    work.kernel_seconds += seconds;
    work.memory_seconds += seconds;
  }
  work.kernel_seconds *= slowdown;
  work.memory_seconds *= slowdown;
  const tasks::Operation& operation = stage.operation;
  work.overlaps = is_gathered && is_scattered && source.size() + destination.size() > 2 &&
                  work.uploaded + work.downloaded == 0 && !operation.steps.empty() &&
                  !operation.reads_reals() && !operation.writes_reals();
  Times times = queue(work, time);
  // As the runtime counts them.
  times.start = std::min(std::max(times.start, std::exchange(tasks_until_, times.end)), times.end);
  return times;
}

Gpu::Times Gpu::run_copy(const Part& in_array, bool packs, double time) {
  Work work;
  if (cluster_.has_gpu_aware_mpi()) {
    add_move(in_array, work);
  } else {
    work.launches = 1;
    (packs ? work.downloaded : work.uploaded) = in_array.bytes;
  }
  return queue(work, time);
}

Gpu::Times Gpu::queue(const Work& work, double time) {
  const double bus_rate = cluster_.machine().bus_rate > 0 ? cluster_.machine().bus_rate : never;
  Times times{
      .queued = time + (work.launches + 1) * call_seconds, .start = never, .end = time + call_seconds};
  const auto occupy = [&](double& busy_until, double seconds) {
    if (seconds == 0) return;
    times.end = std::max(times.end, busy_until);
    times.start = std::min(times.start, times.end);
    busy_until = times.end = std::max(times.end + seconds, times.queued);
  };
  occupy(uploads_until_, static_cast<double>(work.uploaded) / bus_rate);
  const double ready = times.end;
  occupy(computes_until_, work.overlaps ? work.memory_seconds : work.kernel_seconds);
  if (work.link_seconds > 0) link_until_ = std::max(link_until_, ready) + work.link_seconds;
  times.end = std::max({times.end, ready + work.kernel_seconds, work.link_seconds > 0 ? link_until_ : 0});
  occupy(downloads_until_, static_cast<double>(work.downloaded) / bus_rate);
  times.start = std::min(times.start, times.end);
  return times;
}

}  // namespace poolfft::simulator
