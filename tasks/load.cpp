#include "tasks/load.hpp"

#include <bit>
#include <cmath>

#include <poolfft/error.hpp>

#include "tasks/placement.hpp"

namespace poolfft::tasks {
namespace {

/// The radix-2 passes that take as long as a complex line of this length.
double passes_for(Index length, bool fftw_only) {
  constexpr double fftw_slowdown = 3;
  constexpr Index largest_unrolled_prime = 7;
  const double plain = std::log2(static_cast<double>(length));
  double passes = 0;
  for (Index factor = 2; factor <= largest_radix; ++factor) {
    // A butterfly of a large prime radix is a dense product, in a loop of its own.
    const auto radix = static_cast<double>(factor);
    const double weight = factor <= largest_unrolled_prime ? std::log2(radix) : 6 + radix / 2;
    for (; length % factor == 0; length /= factor) passes += weight;
  }
  // Any larger factor takes a convolution: two transforms, of twice the length.
  if (length > 1) return (fftw_only || length > largest_prime ? fftw_slowdown : 1) * 4 * plain;
  return fftw_only ? fftw_slowdown * passes : passes;
}

double flops_of(const Operation& operation, Box region, bool fftw_only) {
  double flops = 0;
  for (const Step& step : operation.steps) {
    // Real lines are complex ones of half the length, and a pass that untangles them.
    constexpr double untangling_passes = 3;
    const bool is_halved = operation.on_reals || changes_type(step.kind);
    const double passes = passes_for(step.length, fftw_only) +
                          (is_halved || is_trigonometric(step.kind) ? untangling_passes : 0);
    region.shape[step.axis] = step.length;
    flops += (is_halved ? 2.5 : 5) * static_cast<double>(region.size()) * passes;
    region.shape[step.axis] = step.destination_length();
  }
  return flops;
}

/// Rows that lie a large power of two apart fall into few sets of even the last cache.
double conflict_penalty(const Value& value, int rank, int axis) {
  const auto own = std::ranges::find(value.pieces, rank, &Piece::rank);
  if (own == value.pieces.end() || own->strides[axis] == 0) return 1;
  constexpr int harmless_bits = 19;
  const int bits = std::countr_zero(static_cast<std::uint64_t>(own->strides[axis]));
  return 1 + 0.25 * std::clamp(bits - harmless_bits, 0, 3);
}

void add_traffic(StageLoad& load, const Value& value, const Box& region, const Box& wave,
                 const NodeMap& nodes, int rank) {
  for (const Piece& piece : value.pieces) {
    if (nodes[piece.rank] == nodes[rank]) continue;
    load.remote_bytes += static_cast<double>(intersection(piece.box, region).size() * value.element_bytes);
    if (!intersection(piece.box, wave).empty()) load.messages += load.waves;
  }
}

StageLoad load_of(const Graph& graph, const Stage& stage, const NodeMap& nodes, int rank, bool fftw_only) {
  const Box& home = stage.homes[rank];
  const Operation& operation = stage.operation;
  const Tiling tasks = stage.tasks(rank);
  StageLoad load{stage.name(), static_cast<double>(tasks.size()), flops_of(operation, home, fftw_only)};
  load.bytes = static_cast<double>(home.size() * operation.source_element_bytes()) +
               static_cast<double>(stage.written(home).size() * operation.destination_element_bytes());
  load.is_strided = operation.transforms(stage.memory_order[0]);
  if (load.is_strided) load.bytes *= conflict_penalty(graph.source_of(stage), rank, stage.memory_order[0]);
  if (operation.steps.size() > 1) {
    load.plane_bytes = static_cast<double>(operation.source_element_bytes());
    for (const Step& step : operation.steps) load.plane_bytes *= static_cast<double>(step.source_length());
  }
  if (crosses_nodes(graph, stage, nodes, rank)) {
    const Index wave_tasks = tasks.run_from(0, stage.wave_tasks);
    const Box wave = tasks.run(0, wave_tasks);
    load.waves = static_cast<double>(divide_up(tasks.size(), wave_tasks));
    add_traffic(load, graph.source_of(stage), home, wave, nodes, rank);
    add_traffic(load, graph.destination_of(stage), stage.written(home), stage.written(wave), nodes, rank);
  }
  return load;
}

/// The share of a pass over `bytes` that a cache serves. It fades, since caches do not evict strictly in
/// order.
double hit_share(double bytes, double cache_bytes) { return std::min(1.0, std::pow(cache_bytes / bytes, 2)); }

StageEstimate time_of(const StageLoad& load, double footprint_bytes, const Rates& rates) {
  const double busy_workers = std::min<double>(rates.workers, load.tasks);
  const auto seconds_for = [&](double bytes, double among, double memory_rate) {
    const double hits = hit_share(among, rates.cache_bytes);
    return bytes * (hits / rates.cache + (1 - hits) / memory_rate) * rates.workers / busy_workers;
  };
  StageEstimate time{load.name, load.flops / (rates.flops * busy_workers)};
  // Strided lines load a cache's sets unevenly, so that it holds only about half as much of them.
  time.memory = load.is_strided ? seconds_for(load.bytes, 2 * footprint_bytes, rates.strided_memory)
                                : seconds_for(load.bytes, footprint_bytes, rates.memory);
  if (load.plane_bytes > 0) {
    // A plane shares its worker's cache with scratch and with what is prefetched. What falls out comes back
    // without prefetching, at half the rate.
    const double spilled = 2 * load.bytes * (1 - hit_share(load.plane_bytes, rates.worker_cache_bytes / 2));
    time.memory += seconds_for(spilled, load.plane_bytes * busy_workers, rates.memory);
  }
  // Prefetching hides some of a contiguous sweep. The strided rate is measured with that gain in it.
  if (!load.is_strided) time.memory -= 0.4 * std::min(time.arithmetic, time.memory);
  // A message is packed by its sender and unpacked by its receiver.
  time.memory += seconds_for(4 * load.remote_bytes, footprint_bytes, rates.memory);
  time.scheduling = load.tasks * rates.task_seconds / busy_workers;
  // Workers wait for half of the last task, on average.
  if (busy_workers > 1)
    time.scheduling += (time.arithmetic + time.memory) * (busy_workers - 1) / (2 * load.tasks);
  time.network = load.remote_bytes / rates.link + load.messages * rates.message_seconds;

  // All waves except one hide behind others.
  const double local = time.arithmetic + time.memory + time.scheduling;
  time.seconds = std::max(local, time.network) + std::min(local, time.network) / load.waves;
  return time;
}

}  // namespace

Load load_of(const Graph& graph, const NodeMap& nodes, int rank, bool in_place, bool fftw_only) {
  Load load;
  for (const Stage& stage : graph.stages) {
    if (!stage.homes[rank].empty()) load.stages.push_back(load_of(graph, stage, nodes, rank, fftw_only));
  }
  for (int storage = in_place ? 1 : 0; storage < graph.storages; ++storage)
    load.footprint_bytes += static_cast<double>(storage_bytes(graph, rank, Storage{storage}));
  return load;
}

void check_rates(const Rates& rates) {
  const auto is_positive = [](double rate) { return rate > 0; };
  const std::array positive{static_cast<double>(rates.workers),
                            rates.flops,
                            rates.memory,
                            rates.cache,
                            rates.strided_memory,
                            rates.cache_bytes,
                            rates.worker_cache_bytes,
                            rates.link};
  if (!std::ranges::all_of(positive, is_positive) || !(rates.message_seconds >= 0 && rates.task_seconds >= 0))
    throw Error(ErrorKind::argument,
                "the workers, rates and sizes of a machine must be positive, and its times not negative");
}

PlanEstimate time_of(const Load& load, const Rates& rates) {
  constexpr std::array parts{
      std::pair{"arithmetic", &StageEstimate::arithmetic}, std::pair{"memory", &StageEstimate::memory},
      std::pair{"scheduling", &StageEstimate::scheduling}, std::pair{"network", &StageEstimate::network}};
  PlanEstimate plan{.total = {"total"}};
  for (const StageLoad& stage : load.stages) {
    const StageEstimate& time = plan.stages.emplace_back(time_of(stage, load.footprint_bytes, rates));
    for (const auto& [name, part] : parts) plan.total.*part += time.*part;
    plan.total.seconds += time.seconds;
  }
  plan.bottleneck =
      std::ranges::max(parts, {}, [&](const auto& part) { return plan.total.*part.second; }).first;
  return plan;
}

}  // namespace poolfft::tasks
