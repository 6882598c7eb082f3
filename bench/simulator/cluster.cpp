#include "bench/simulator/cluster.hpp"

#include <cmath>

#include <poolfft/error.hpp>

namespace poolfft::simulator {
namespace {

constexpr double launch_seconds = 20e-6;

}  // namespace

Cluster::Cluster(model::Machine machine, int ranks, const runtime::ContextSettings& settings,
                 bool arrays_on_gpus)
    : machine_(std::move(machine)),
      has_arrays_on_gpus_(arrays_on_gpus),
      has_gpu_aware_mpi_(settings.gpu_aware_mpi.value_or(true)) {
  const auto require = [this](bool holds, const std::string& lack) {
    if (!holds) throw Error{ErrorKind::argument, "the machine '" + machine_.name + "' " + lack};
  };
  const int usual_per_node = arrays_on_gpus ? machine_.gpus : 1;
  const int per_node =
      std::clamp(settings.ranks_per_node > 0 ? settings.ranks_per_node : usual_per_node, 1, ranks);
  for (int rank = 0; rank < ranks; ++rank) nodes_.push_back(rank / per_node);
  pools_ = settings.transport == runtime::TransportMode::messages ? tasks::separate_nodes(ranks) : nodes_;
  require(node_count() == 1 || machine_.link_rate > 0, "has no network, so all ranks must be on one node");

  if (arrays_on_gpus) {
    require(machine_.gpus >= per_node, "has no GPU for each rank of a node");
    return;
  }
  const runtime::DeviceRequest& devices = settings.devices;
  if (devices.all || devices.cuda || devices.opencl) gpus_ = machine_.gpus / per_node;
  require(gpus_ > 0 || !(devices.cuda || devices.opencl), "has no GPU for each rank of a node");
  cores_compute_ = devices.cpu && machine_.cores > 0;
  require(cores_compute_ || gpus_ > 0, "describes no CPU, and each rank needs a worker");
  if (!cores_compute_) return;
  cores_ = settings.workers > 0 ? settings.workers : std::max(1, machine_.cores / per_node);
  const Index needed = Index{cores_} * per_node;
  require(needed <= machine_.cores, "has " + std::to_string(machine_.cores) +
                                        " cores a node, but its ranks need " + std::to_string(needed));
}

std::vector<std::string> Cluster::worker_kinds() const {
  std::vector<std::string> kinds(cores_, has_arrays_on_gpus_ ? "cuda" : "cpu");
  kinds.insert(kinds.end(), gpus_, "cuda");
  return kinds;
}

double Cluster::task_seconds(int worker, const tasks::Stage& stage, const Box& region) const {
  const auto read = static_cast<double>(region.size() * stage.operation.source_element_bytes());
  const auto written =
      static_cast<double>(stage.written(region).size() * stage.operation.destination_element_bytes());
  // Counting by bytes makes real and single-precision lines half as dear each.
  const double complex_doubles = std::max(read, written) / 16;
  double flops = 0;
  for (const tasks::Step& step : stage.operation.steps)
    flops += 5 * complex_doubles * std::log2(static_cast<double>(step.length));
  if (worker < cores_ && machine_.cores > 0) {
    return machine_.task_seconds + flops / machine_.core_rate() +
           (read + written) / (machine_.cpu.memory_rate / machine_.cores);
  }
  const double on_gpu = flops / machine_.gpu_rate() + (read + written) / machine_.gpu.memory_rate;
  const double on_bus = machine_.bus_rate > 0 ? std::max(read, written) / machine_.bus_rate : 0;
  return launch_seconds + std::max(on_gpu, on_bus);
}

double Cluster::copy_seconds(Index bytes, int copying, int computing) const {
  if (machine_.cores == 0) return 0;
  // A thread that only copies draws up to twice a core's share of the memory rate, if the others leave that.
  const double shares = std::clamp(static_cast<double>(machine_.cores - computing) / copying, 1.0, 2.0);
  return 2 * static_cast<double>(bytes) / (machine_.cpu.memory_rate * shares / machine_.cores);
}

}  // namespace poolfft::simulator
