#include "runtime/context.hpp"

#include "runtime/execution/policy_library.hpp"
#include "runtime/platform/control_group.hpp"
#include "runtime/workers/starpu_start.hpp"

namespace poolfft::runtime {
namespace {

/// Ranks that the launcher did not bind apart see the same cores.
Sharers find_sharers(const Communicator& communicator, const std::vector<int>& hosts) {
  struct Cores {
    int first;
    int last;
    std::size_t count;
    bool operator==(const Cores&) const = default;
  };
  const std::vector<Core>& cores = topology().cores;
  const Cores own{cores.front().front(), cores.back().back(), cores.size()};
  const std::vector<Cores> all = communicator.all_gather(own);
  Sharers sharers{0, 0};
  for (int rank = 0; rank < communicator.size(); ++rank) {
    if (hosts[rank] != hosts[communicator.rank()] || all[rank] != own) continue;
    if (rank == communicator.rank()) sharers.place = sharers.count;
    ++sharers.count;
  }
  const Sharers launched = launched_on_node();
  return topology().is_unbound && launched.count > sharers.count ? launched : sharers;
}

/// This machine's clock at the moment at which rank 0's process began its first trace.
double start_of_trace(const Communicator& communicator, const std::vector<int>& hosts) {
  static const double first_trace = now();
  // Ranks leave a quick collective within its duration of each other.
  struct Sample {
    double end;
    double duration;
  };
  double offset = 0;
  double best = 1e9;
  for (int round = 0; round < 8; ++round) {
    const double start = now();
    std::ignore = communicator.all_of(true);
    const double end = now();
    const std::vector<Sample> all = communicator.all_gather(Sample{end, end - start});
    const Sample& here = all[hosts[communicator.rank()]];
    if (std::max(here.duration, all[0].duration) >= best) continue;
    best = std::max(here.duration, all[0].duration);
    offset = here.end - all[0].end;
  }
  return communicator.all_gather(first_trace)[0] + offset;
}

/// The most workers that this rank takes unasked. The ranks of a container share its quota.
int default_worker_limit(const Communicator& communicator, const std::vector<int>& hosts) {
  const CpuQuota quota = cpu_quota();
  const std::vector<std::uint64_t> groups = communicator.all_gather(quota.group);
  int sharers = 0;
  for (int rank = 0; rank < communicator.size(); ++rank)
    sharers += hosts[rank] == hosts[communicator.rank()] && groups[rank] == quota.group ? 1 : 0;
  return std::min(quota.workers_for_each_of(sharers), WorkerPool::most_workers());
}

}  // namespace

Context::Context(std::unique_ptr<Communicator> communicator, ContextSettings settings,
                 const Context* predecessor)
    : Resources(std::move(communicator), std::move(settings)) {
  communicator_->together([&] {
    topology();
    policy_ = names_a_library(settings_.policy) ? load_policy(settings_.policy)
                                                : scheduler::make_policy(settings_.policy);
    delegates_ = !policy_;
    if (delegates_) policy_ = scheduler::make_delegating_policy();
  });
  start_workers();
  agree_on_hardware();
  node_.emplace(*communicator_, hosts_,
                Node::Options{settings_.transport == TransportMode::messages ? 1 : settings_.ranks_per_node,
                              settings_.transport == TransportMode::automatic});
  std::optional<JsonList> statistics_file;
  communicator_->together([&] {
    if (!settings_.statistics_path.empty() && rank() == 0)
      statistics_file.emplace(settings_.statistics_path, statistics_format);
  });
  start_observers(predecessor);
  routes_.emplace(node_->map(), rank());
  transport_.emplace(*communicator_, *node_, settings_.synchronous_sends, *injector_, *trace_);
  loop_.emplace(*this, statistics_file);
}

void Context::start_workers() {
  const Sharers sharers = find_sharers(*communicator_, hosts_);
  const int limit = default_worker_limit(*communicator_, hosts_);
  const int own_cpu = bind_workers(topology().cores, sharers, 1, 1).cpus[0];
  const std::vector<int> first_cpus = communicator_->all_gather(own_cpu);
  communicator_->together([&] {
    DeviceRequest request = settings_.devices;
    if (delegates_ && (request.cuda || request.opencl))
      throw Error(ErrorKind::unavailable,
                  "StarPU's policy '" + settings_.policy +
                      "' places tasks on cores only: use one of poolfft's with devices");
    request.all = request.all && !delegates_;
    std::vector<int> cpus_on_host;
    int place = 0;
    for (int other = 0; other < ranks(); ++other) {
      if (other == rank()) place = static_cast<int>(cpus_on_host.size());
      if (hosts_[other] == hosts_[rank()]) cpus_on_host.push_back(first_cpus[other]);
    }
    const std::vector<codelets::DeviceDescription> chosen = choose_devices(request, cpus_on_host, place);
    for (const codelets::DeviceDescription& device : chosen)
      devices_.push_back(codelets::open_device(device, settings_.device_memory));

    const auto devices = static_cast<int>(devices_.size());
    // Cores leave StarPU's threads to the devices. Where it still has too few, some are several workers.
    const int room = starpu_worker_limit() - devices;
    Binding binding = bind_workers(topology().cores, sharers, request.cpu ? settings_.workers : 1,
                                   std::clamp(room, 1, limit));
    binding.add_devices(chosen);
    worker_set_.emplace(binding.cores(), devices);
    if (!request.cpu) worker_set_->retire(0);
    workers_.emplace(std::move(binding), delegates_ ? settings_.policy : "");
    if (needs_threads()) workers_->request_threads();
    if (ranks() > 1) workers_->request_helper();
  });
}

void Context::agree_on_hardware() {
  std::vector<int> numa_nodes;
  std::ranges::transform(workers_->binding().cpus, std::back_inserter(numa_nodes), numa_node_of);
  worker_set_->set_numa_nodes(numa_nodes, communicator_->all_gather(numa_nodes[0]));
  fewest_wave_buffers_ = std::ranges::min(communicator_->all_gather(settings_.wave_buffers));
  hardware_ = {worker_set_->cores(), topology().caches};
  for (const Hardware& other : communicator_->all_gather(Hardware{hardware_})) {
    hardware_.workers = std::max(hardware_.workers, other.workers);
    for (Index Caches::*level : {&Caches::l1_bytes, &Caches::l2_bytes, &Caches::l3_bytes}) {
      hardware_.caches.*level = std::min(hardware_.caches.*level, other.caches.*level);
    }
  }
}

void Context::start_observers(const Context* predecessor) {
  if (predecessor != nullptr) {
    trace_ = predecessor->trace_;
    injector_ = predecessor->injector_;
    injector_->renumber(communicator_->first_numbers(),
                        std::ranges::max(communicator_->all_gather(injector_->calls())),
                        worker_set_->workers());
    return;
  }
  std::vector<std::string> kinds;
  std::ranges::transform(worker_kinds(), std::back_inserter(kinds), Counters::name_of);
  std::optional<JsonList> file;
  // Rank 0 starts the file, and the others add to it.
  for (const bool is_first : {true, false}) {
    if (settings_.trace_path.empty()) break;
    communicator_->together([&] {
      if ((rank() == 0) == is_first) file = Trace::open_file(settings_.trace_path, false);
    });
  }
  trace_ = std::make_shared<Trace>(file, rank(), kinds, file ? start_of_trace(*communicator_, hosts_) : 0);
  const Injector::Site site{rank(),
                            node_->numbers(),
                            worker_set_->cores(),
                            {kinds.begin() + worker_set_->cores(), kinds.end()},
                            !communicator_->all_of(devices_.empty())};
  communicator_->together([&] { injector_ = std::make_shared<Injector>(settings_.faults, site, *trace_); });
}

}  // namespace poolfft::runtime
