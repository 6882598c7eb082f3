#include "bench/model/classic.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <poolfft/error.hpp>

#include "bench/harness/element_type.hpp"

namespace poolfft::model {

std::pair<std::string, double> ClassicEstimate::bottleneck() const {
  const std::array<std::pair<std::string, double>, 4> terms{
      {{"arithmetic", arithmetic}, {"memory", memory}, {"network", network}, {"bus", bus}}};
  return std::ranges::max(terms, {}, [](const auto& term) { return term.second; });
}

Processor node_processor(const Machine& machine, bool on_gpus) {
  if ((on_gpus ? machine.gpus : machine.cores) == 0)
    throw Error(ErrorKind::argument,
                machine.name + " has no " + (on_gpus ? "[gpu]" : "[cpu]") + " to run on");
  if (!on_gpus) return machine.cpu;
  // A line stays in one GPU, so caches do not add up.
  Processor all = machine.gpu;
  for (double* amount : {&all.peak, &all.memory_rate, &all.memory_bytes}) *amount *= machine.gpus;
  return all;
}

ClassicEstimate classic_estimate(const Machine& machine, const Workload& workload, double memory_constant) {
  constexpr double passes = 3;
  constexpr double exchanges = 2;
  const Processor processor = node_processor(machine, workload.on_gpus);
  if (machine.nodes > 1 && machine.link_rate == 0)
    throw Error(ErrorKind::argument,
                machine.name + " has no [network], and so can be modelled on one node only");
  const auto nodes = static_cast<double>(machine.nodes);
  const auto element_bytes = static_cast<double>(bench::element_bytes(bench::spectrum_type(workload.type)));
  const auto points_of = [](const Index3& shape) {
    return static_cast<double>(shape[0]) * static_cast<double>(shape[1]) * static_cast<double>(shape[2]);
  };
  const double points = points_of(workload.shape);

  ClassicEstimate estimate;
  estimate.flops = (bench::is_real(workload.type) ? 2.5 : 5) * points * std::log2(points);
  estimate.bytes = points_of(bench::spectrum_shape(workload.type, workload.shape)) * element_bytes;
  const double node_bytes = estimate.bytes / nodes;
  estimate.arithmetic = estimate.flops / (nodes * processor.peak * (bench::is_single(workload.type) ? 2 : 1));
  for (const Index length : workload.shape) {
    const double levels =
        std::log(static_cast<double>(length)) / std::log(processor.cache_bytes / element_bytes);
    estimate.memory += memory_constant * node_bytes * std::max(levels, 1.0) / processor.memory_rate;
  }
  if (machine.nodes > 1) {
    // The links across the middle of a torus grow only as its face does.
    const double links = machine.network == Network::torus ? std::pow(nodes, 2.0 / 3) : nodes;
    estimate.network = exchanges * estimate.bytes / (links * machine.link_rate);
  }
  // Each pass takes the grid to the GPUs and back.
  if (workload.on_gpus && !workload.arrays_on_gpus && machine.bus_rate > 0)
    estimate.bus = 2 * passes * node_bytes / (machine.gpus * machine.bus_rate);
  return estimate;
}

}  // namespace poolfft::model
