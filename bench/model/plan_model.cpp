#include "bench/model/plan_model.hpp"

#include <cmath>

#include "bench/harness/element_type.hpp"

namespace poolfft::model {
namespace {

/// Of the bytes that a rank sends, those for its own node.
double share_within_node(const Workload& workload, const PlanOptions& plan, Scenario scenario,
                         int ranks_per_node) {
  const auto all = static_cast<double>(describe(workload.type, workload.shape, plan, scenario).bytes_sent);
  scenario.runtime.flags["ranks-per-node"] = std::to_string(ranks_per_node);
  const auto away = static_cast<double>(describe(workload.type, workload.shape, plan, scenario).bytes_sent);
  return all > 0 ? 1 - away / all : 1;
}

}  // namespace

Rates rates_of(const Machine& machine, const Workload& workload, int ranks_per_node) {
  const Processor whole = node_processor(machine, workload.on_gpus);
  const Processor& processor = workload.on_gpus ? machine.gpu : whole;
  const double share = workload.on_gpus ? 1 : 1.0 / ranks_per_node;
  const Rates typical;
  const auto or_else = [](double known, double guess) { return known > 0 ? known : guess; };

  Rates rates;
  rates.workers = workload.on_gpus ? 1 : std::max(1, machine.cores / ranks_per_node);
  rates.flops = (workload.on_gpus ? machine.gpu_rate() : machine.core_rate()) *
                (bench::is_single(workload.type) ? 2 : 1);
  rates.memory = share * processor.memory_rate;
  rates.strided_memory =
      or_else(share * processor.strided_rate, rates.memory * typical.strided_memory / typical.memory);
  rates.cache = or_else(share * processor.cache_rate, rates.memory * typical.cache / typical.memory);
  rates.cache_bytes = share * processor.cache_bytes;
  rates.worker_cache_bytes = or_else(processor.core_cache_bytes, rates.cache_bytes / rates.workers);
  if (machine.nodes > 1) {
    const double contention =
        machine.network == Network::torus ? std::cbrt(static_cast<double>(machine.nodes)) : 1;
    rates.link = machine.link_rate / contention / ranks_per_node;
  }
  rates.message_seconds = machine.link_latency;
  rates.task_seconds = machine.task_seconds;
  if (workload.on_gpus) {
    // A GPU takes tasks in long runs, and what it sends goes over its bus.
    rates.task_seconds = 0;
    if (machine.bus_rate > 0)
      rates.link = machine.nodes > 1 ? std::min(rates.link, machine.bus_rate) : machine.bus_rate;
  }
  return rates;
}

std::optional<PlanModel> model_plan(const Machine& machine, const Workload& workload, int cpu_ranks_per_node,
                                    PlanOptions plan, RuntimeOptions runtime) {
  const int ranks_per_node = workload.on_gpus ? machine.gpus : cpu_ranks_per_node;
  Rates rates = rates_of(machine, workload, ranks_per_node);
  if (machine.nodes * ranks_per_node > most_modelled_ranks) return std::nullopt;
  const auto ranks = static_cast<int>(machine.nodes * ranks_per_node);
  // GPUs reach each other by messages, even in one node.
  runtime.flags["ranks-per-node"] = std::to_string(workload.on_gpus ? 1 : ranks_per_node);
  const Scenario scenario{
      .in_place = !bench::is_real(workload.type), .ranks = ranks, .runtime = std::move(runtime)};
  if (workload.arrays_on_gpus) {
    // As the runtime's on devices: a part of about 512 KiB for each peer, in 4 to 24 waves.
    const Index rank_bytes = workload.shape.product() * bench::element_bytes(workload.type) / ranks;
    if (plan.waves == 0) plan.waves = static_cast<int>(std::clamp<Index>(rank_bytes / ranks >> 19, 4, 24));
    const double near = share_within_node(workload, plan, scenario, ranks_per_node);
    rates.link = 1 / (near / machine.rate_between_gpus() + (1 - near) / rates.link);
  }
  return PlanModel{ranks, estimate(workload.type, workload.shape, rates, plan, scenario)};
}

}  // namespace poolfft::model
