#include "bench/simulator/simulation.hpp"

namespace poolfft::simulator {
namespace {

/// A timeline of more workers could not be read.
constexpr std::size_t most_lanes = 24;

Index typical_message_bytes(const Setup& setup) {
  constexpr Index least = 4096;
  const tasks::Traffic traffic = tasks::traffic_from(setup.graph, setup.cluster.pools(), 0);
  return std::max(least, traffic.bytes / std::max<Index>(1, traffic.messages));
}

}  // namespace

Simulation::Simulation(const Setup& setup, std::span<simgrid::s4u::Host* const> hosts)
    : setup_(setup),
      network_(hosts, setup.cluster.machine().link_rate, typical_message_bytes(setup)),
      loads_(setup.cluster.node_count()) {
  const tasks::NodeMap& pools = setup.cluster.pools();
  std::vector<std::vector<std::byte*>> parts(pools.back() + 1);
  for (int rank = 0; rank < setup.cluster.ranks(); ++rank) {
    pool_memory_.emplace_back(scheduler::Pool::bytes_for(setup.graph, rank) / scheduler::cache_line_bytes);
    parts[pools[rank]].push_back(pool_memory_.back().front().bytes.data());
  }
  World& world = *this;
  for (int rank = 0; rank < setup.cluster.ranks(); ++rank)
    ranks_.emplace_back(setup, world, clock_, rank, parts[pools[rank]]);
}

void Simulation::add(const Occurrence& event) {
  if (event.kind == Occurrence::Kind::task_ends) works_until_ = std::max(works_until_, event.time);
  agenda_.add(event);
}

void Simulation::send(int from, int to, const scheduler::Message& message, double time) {
  ranks_[to].receive({time + setup_.cluster.machine().link_latency, from, message});
}

void Simulation::start(int rank, const scheduler::Transfer& transfer, double time) {
  const int from = transfer.is_send() ? rank : transfer.peer;
  const int to = transfer.is_send() ? transfer.peer : rank;
  const std::uint64_t ranks = ranks_.size();
  const std::uint64_t key = (transfer.tag * ranks + from) * ranks + to;
  Meeting& meeting = meetings_[key];
  meeting.ends[transfer.is_send() ? 0 : 1] = transfer;
  meeting.ready_at = std::max(meeting.ready_at, time);
  if (++meeting.arrived < 2) return;
  const tasks::NodeMap& nodes = setup_.cluster.nodes();
  if (nodes[from] == nodes[to] && setup_.cluster.has_arrays_on_gpus()) {
    const double rate = setup_.cluster.machine().rate_between_gpus();
    return end_transfer(
        key, loads_[nodes[from]].send_between_gpus(from, to, transfer.bytes, rate, meeting.ready_at));
  }
  if (nodes[from] == nodes[to]) return end_transfer(key, meeting.ready_at);
  network_.send({meeting.ready_at, key, nodes[from], nodes[to], transfer.bytes});
}

void Simulation::end_transfer(std::uint64_t key, double time) {
  const auto meeting = meetings_.extract(key);
  const auto& [sent, received] = meeting.mapped().ends;
  const double arrival = time + setup_.cluster.machine().link_latency;
  ranks_[received.peer].receive({arrival, sent.peer, sent});
  ranks_[sent.peer].receive({arrival, received.peer, received});
}

void Simulation::run_events() {
  // Ranks that are stuck would ask each other for work for ever.
  double time_limit = 1 + 1000 * setup_.cluster.machine().link_latency;
  for (const runtime::Fault& fault : setup_.faults) time_limit += 1000 * fault.latency;
  works_until_ = time_;
  while (true) {
    const double event_time = agenda_.next_time();
    const double network_time = network_.next_time();
    if (network_time < event_time) {
      const std::span<const std::uint64_t> ended = network_.step();
      for (const std::uint64_t key : ended) end_transfer(key, network_.time());
      works_until_ = std::max(works_until_, network_.time());
    } else if (event_time < (network_time < never ? never : works_until_ + time_limit)) {
      const Occurrence event = agenda_.take();
      ranks_[event.rank].handle(event);
    } else {
      return;
    }
  }
}

/// Each stage shared out in proportion to the workers' speeds on it.
double Simulation::work_seconds() const {
  const Cluster& cluster = setup_.cluster;
  if (cluster.has_arrays_on_gpus()) {
    constexpr double sweeps = 5;
    const tasks::Value& result = setup_.graph.values.back();
    double bytes = 0;
    for (const Box& box : result.owners) bytes += static_cast<double>(box.size() * result.element_bytes);
    return sweeps * 2 * bytes / cluster.ranks() / cluster.machine().gpu.memory_rate;
  }
  double cores = 0;
  double gpus = 0;
  for (const Rank& rank : ranks_) {
    for (int worker = cluster.cores_compute() ? 0 : 1; worker < cluster.cores() + cluster.gpus(); ++worker)
      (worker < cluster.cores() ? cores : gpus) += 1 / rank.slowdown_of(worker);
  }
  double seconds = 0;
  for (const tasks::Stage& stage : setup_.graph.stages) {
    double on_core = 0;
    double on_gpu = 0;
    for (const Box& home : stage.homes) {
      if (home.empty()) continue;
      on_core += cluster.task_seconds(0, stage, home);
      on_gpu += cluster.task_seconds(cluster.gpus() > 0 ? cluster.cores() : 0, stage, home);
    }
    seconds += 1 / (cores / on_core + gpus / on_gpu);
  }
  return seconds;
}

void Simulation::run_call(Finding& finding) {
  const double start = time_;
  const std::size_t shown_ranks = std::max<std::size_t>(1, most_lanes / setup_.cluster.worker_kinds().size());
  for (PoolMemory& part : pool_memory_) std::ranges::fill(part, CacheLine{});
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) ranks_[rank].join(start, rank < shown_ranks);
  run_events();

  finding.statistics.stages = setup_.columns.names;
  finding.statistics.ranks.clear();
  finding.timeline = {};
  for (Rank& rank : ranks_) time_ = std::max(time_, rank.leave(finding));
  finding.seconds = finding.timeline.seconds = time_ - start;
  clock_.set(time_);
  finding.work_seconds = work_seconds();
  finding.link_seconds = network_.take_busiest_link_seconds();
  for (NodeLoad& load : loads_) {
    if (const auto bytes = static_cast<double>(load.take_busiest_gpu_link_bytes()); bytes > 0)
      finding.link_seconds =
          std::max(finding.link_seconds, bytes / setup_.cluster.machine().rate_between_gpus());
  }
}

}  // namespace poolfft::simulator
