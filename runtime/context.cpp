#include "runtime/context.hpp"

#include "runtime/execution/policy_library.hpp"
#include "runtime/progress_loop.hpp"
#include "runtime/workers/starpu_start.hpp"
#include "tasks/wording.hpp"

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

}  // namespace

Counters::Kind kind_of(const codelets::Device& device) {
  return device.description().kind == codelets::DeviceKind::cuda ? Counters::Kind::cuda
                                                                 : Counters::Kind::opencl;
}

Context::Context(std::unique_ptr<Communicator> communicator, ContextSettings settings,
                 const Succession& succession)
    : communicator_(std::move(communicator)),
      settings_(std::move(settings)),
      hosts_(communicator_->all_gather(communicator_->first_rank_on_node())) {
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
  start_observers(succession);
  transport_.emplace(*communicator_, settings_.synchronous_sends, *injector_, *trace_);
  loop_ = std::make_unique<ProgressLoop>(*this);
  communicator_->set_waiting(settings_.timeouts.arrival, [this] { loop_->keep_moving(); });
}

Context::~Context() = default;

void Context::start_workers() {
  const Sharers sharers = find_sharers(*communicator_, hosts_);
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
    for (const codelets::DeviceDescription& device : choose_devices(request, cpus_on_host, place))
      devices_.push_back(codelets::open_device(device, settings_.device_memory));

    const auto devices = static_cast<int>(devices_.size());
    const int room = starpu_worker_limit() - devices;
    Binding binding =
        bind_workers(topology().cores, sharers, request.cpu ? settings_.workers : 1, std::max(room, 1));
    if (binding.cores() > room) {
      throw Error(ErrorKind::unavailable, "StarPU " + starpu_version() + " was built for at most " +
                                              std::to_string(starpu_worker_limit()) +
                                              " workers, and each of the " + std::to_string(devices) +
                                              " devices takes one");
    }
    binding.add_devices(devices);
    worker_set_.emplace(binding.cores(), devices);
    if (!request.cpu) worker_set_->retire(0);
    workers_.emplace(std::move(binding), delegates_ ? settings_.policy : "");
  });
  is_crowded_ = workers_->binding().is_crowded;
}

void Context::agree_on_hardware() {
  hardware_ = {worker_set_->cores(), topology().caches};
  for (const Hardware& other : communicator_->all_gather(Hardware{hardware_})) {
    hardware_.workers = std::max(hardware_.workers, other.workers);
    for (Index Caches::*level : {&Caches::l1_bytes, &Caches::l2_bytes, &Caches::l3_bytes}) {
      hardware_.caches.*level = std::min(hardware_.caches.*level, other.caches.*level);
    }
  }
}

void Context::start_observers(const Succession& succession) {
  communicator_->together([&] {
    if (records_statistics() && rank() == 0)
      statistics_file_.emplace(settings_.statistics_path, statistics_format);
  });
  if (succession.predecessor != nullptr) {
    trace_ = succession.predecessor->trace_;
    injector_ = succession.predecessor->injector_;
    injector_->renumber(succession.survivors, std::ranges::max(communicator_->all_gather(injector_->calls())),
                        worker_set_->workers());
    return;
  }
  std::vector<std::string> kinds;
  std::ranges::transform(worker_kinds(), std::back_inserter(kinds), Counters::name_of);
  trace_ = std::make_shared<Trace>(settings_.trace_path, *communicator_, hosts_, kinds);
  const Injector::Site site{rank(),
                            node_->numbers(),
                            worker_set_->cores(),
                            {kinds.begin() + worker_set_->cores(), kinds.end()},
                            !communicator_->all_of(devices_.empty())};
  communicator_->together([&] { injector_ = std::make_shared<Injector>(settings_.faults, site, *trace_); });
}

bool Context::is_retired(int worker) const {
  return !worker_set_->is_active(worker) && (worker > 0 || settings_.devices.cpu);
}

std::vector<Counters::Kind> Context::worker_kinds() const {
  std::vector<Counters::Kind> kinds(worker_set_->cores(), Counters::Kind::cpu);
  for (const std::shared_ptr<codelets::Device>& device : devices_) kinds.push_back(kind_of(*device));
  return kinds;
}

bool Context::may_need_messages() const { return ranks() > 1 && (node_->nodes() > 1 || !node_->can_copy()); }

std::unique_lock<std::recursive_mutex> Context::lock_collectives() { return loop_->lock_collectives(); }

void Context::check_memory(Index bytes, const std::string& purpose) const {
  const std::vector<Index> all = communicator_->all_gather(bytes);
  communicator_->together([&] {
    double on_host = 0;
    for (int other = 0; other < ranks(); ++other)
      on_host += hosts_[other] == hosts_[rank()] ? static_cast<double>(all[other]) : 0;
    // Reading the system's figures takes longer than planning a small grid.
    if (on_host < 16e6) return;
    const Index available = available_memory();
    if (on_host <= static_cast<double>(available)) return;
    throw Error(ErrorKind::memory,
                purpose + " needs " + tasks::readable_bytes(static_cast<Index>(std::min(on_host, 9e18))) +
                    " of memory on this node, which has " + tasks::readable_bytes(available) + " available");
  });
}

std::shared_ptr<Segment> Context::allocate_array(Index bytes, bool fill) {
  std::shared_ptr<Segment> segment = node_->allocate(bytes, [&](const Mapping& memory, bool is_shared) {
    const Binding& binding = workers_->binding();
    if (topology().numa_nodes > 1 && binding.is_pinned) {
      // Workers start on equal shares of the planes.
      const auto share_start = [&](int worker) {
        return std::min(memory.bytes(),
                        tasks::round_up(memory.bytes() / binding.cores() * worker, huge_page_bytes));
      };
      for (int worker = 0; worker < binding.cores(); ++worker) {
        place_near(binding.cpus[worker], memory.data() + share_start(worker),
                   share_start(worker + 1) - share_start(worker));
      }
    }
    if (is_shared && fill) memory.fill_with_huge_pages();
  });
  if (fill) pin(*segment);
  return segment;
}

void Context::pin(Segment& segment) const {
  for (const Mapping& part : segment.parts) {
    if (!devices_.empty() && part.data() != nullptr)
      segment.pins.push_back(devices_[0]->pin(part.data(), part.bytes()));
  }
}

void Context::record(const Statistics& run) const {
  communicator_->together([&] {
    if (statistics_file_) statistics_file_->append(run.to_json());
  });
}

void Context::record_after_call(const CompiledGraph& compiled, bool all_are_here) {
  try {
    communicator_->within(all_are_here ? settings_.timeouts.silence : settings_.timeouts.arrival,
                          [&] { record(compiled.statistics()); });
  } catch (const Error&) {
    if (!communicator_->has_given_up()) throw;
  }
}

}  // namespace poolfft::runtime
