#include "runtime/execution/compiled_graph.hpp"

#include "runtime/workers/runners.hpp"
#include "tasks/placement.hpp"

namespace poolfft::runtime {

CompiledGraph::Schedule::Schedule(CompiledGraph& compiled, const tasks::Graph& graph,
                                  const tasks::NodeMap& nodes, std::span<std::byte* const> parts,
                                  std::optional<scheduler::ShortCallPlan> plan)
    : pool(graph, nodes, compiled.resources_.rank(), parts),
      dispatcher(pool, scheduler::Exchange::most_waves(compiled.resources_.settings().wave_buffers, plan),
                 compiled.speeds_, compiled.resources_.worker_set(), compiled.resources_.policy()),
      exchange(dispatcher, compiled.resources_.settings().wave_buffers, std::move(plan)) {}

CompiledGraph::CompiledGraph(Resources& resources, std::vector<tasks::Graph> graphs, const Options& options)
    : resources_(resources),
      options_(options),
      codelets_(resources.hardware(), options.fftw_only || resources.settings().fftw_only,
                resources.settings().simd_target),
      copy_kind_(stage_kind("pack")),
      speeds_(resources.worker_set().workers(), static_cast<int>(resources.devices().size())),
      bases_(resources.ranks()),
      tools_(speeds_.workers()),
      leased_workers_(speeds_.workers()),
      counters_(resources.worker_kinds()) {
  const Communicator& communicator = resources.communicator();
  Workspace likely_needs;
  communicator.together([&] {
    for (tasks::Graph& graph : graphs) {
      add_variant(std::move(graph));
      if (variants_.size() <= options.likely_graphs) likely_needs = needs_;
    }
  });

  // With arrays on a device, most of it is there only in case the device fails, and is never touched.
  if (!options.on_device) resources.check_memory(workspace_bytes(), "the plan");
  shares_devices_ = try_to_share_devices();
  if (options.device) {
    device_storage_ = std::make_shared<DeviceStorage>(options.device, resources.settings().device_memory);
    if (shares_devices_) peer_mappings_ = PeerMappings::of(options.device);
  }
  allocate(likely_needs);

  communicator.together([&] {
    executor_.emplace(needs_, resources.worker_set(), resources.injector());
    for (const int member : resources.node().members()) bases_[member].resize(working_arrays_.size());
    for (Variant& variant : variants_) make_schedules(variant);
    exchange_memory_ = std::make_shared<Segment>(needs_.exchange);
    if (!options.device) resources.pin(*exchange_memory_);
  });
}

void CompiledGraph::add_variant(tasks::Graph graph) {
  Variant& variant = variants_.emplace_back();
  variant.graph = std::move(graph);
  variant.columns = Columns{variant.graph};
  for (const tasks::Stage& stage : variant.graph.stages) variant.kinds.push_back(&stage_kind(stage.name()));
  for (int storage = variant.graph.arguments; storage < variant.graph.storages; ++storage) {
    if (tasks::storage_bytes(variant.graph, resources_.rank(), tasks::Storage{storage}) > 0)
      variant.working_storages.push_back(storage);
  }
  variant.on_core = codelets_.plan(variant.graph);
  variant.longest_seconds.resize(variant.graph.stages.size());
  variant.is_tiny = resources_.ranks() == 1 &&
                    std::ranges::all_of(variant.graph.stages,
                                        [](const tasks::Stage& stage) { return stage.tasks(0).size() == 1; });
  const bool needs_staging =
      options_.on_device || (resources_.node().size() > 1 && resources_.node().can_copy());
  needs_.cover(Workspace::of(variant.graph, variant.on_core, resources_.rank(), needs_staging,
                             resources_.settings().wave_buffers));
}

void CompiledGraph::allocate(const Workspace& likely_needs) {
  const Communicator& communicator = resources_.communicator();
  working_arrays_.resize(needs_.arrays.size());
  pool_memory_ = resources_.node().allocate(header_bytes() + needs_.pool);
  if (!communicator.all_of(pool_memory_->parts.size() == resources_.node().size())) {
    throw Error(ErrorKind::memory, "the ranks of a node cannot map the memory of the plan's pool");
  }
  for (std::size_t storage = variants_[0].graph.arguments; storage < working_arrays_.size(); ++storage) {
    if (!communicator.all_of(needs_.arrays[storage] == 0))
      working_arrays_[storage] = resources_.allocate_array(
          needs_.arrays[storage], !options_.on_device && likely_needs.arrays[storage] > 0,
          options_.is_resilient);
  }
}

Index CompiledGraph::header_bytes() const {
  const Index entry_bytes = sizeof(Address) + (shares_devices_ ? sizeof(codelets::SharedAllocation) : 0);
  return tasks::round_up(std::ssize(working_arrays_) * entry_bytes, scheduler::cache_line_bytes);
}

std::span<Address> CompiledGraph::addresses_in(std::size_t part) const {
  return {reinterpret_cast<Address*>(pool_memory_->parts[part].data()), working_arrays_.size()};
}

std::span<codelets::SharedAllocation> CompiledGraph::allocations_in(std::size_t part) const {
  const std::span<Address> addresses = addresses_in(part);
  return {reinterpret_cast<codelets::SharedAllocation*>(addresses.data() + addresses.size()),
          addresses.size()};
}

bool CompiledGraph::try_to_share_devices() const {
  const Node& node = resources_.node();
  if (!options_.on_device || options_.is_resilient || node.nodes() == resources_.ranks() ||
      resources_.settings().transport != TransportMode::automatic)
    return false;
  codelets::Device* const device = options_.device.get();
  const std::shared_ptr<std::byte> probe = device != nullptr ? device->allocate_workspace(1, 0) : nullptr;
  const std::vector<codelets::SharedAllocation> probes =
      resources_.communicator().all_gather(probe ? device->share(probe.get()) : codelets::SharedAllocation{});
  // This also keeps the probe until all have unmapped it.
  return resources_.communicator().all_of(std::ranges::all_of(node.members(), [&](int rank) {
    return rank == resources_.rank() ||
           (probe && probes[rank].id != 0 && device->map(probes[rank]) != nullptr);
  }));
}

void CompiledGraph::provide_on_device(const Variant& variant) {
  device_storage_->provide(DeviceStorage::spectrum, needs_.spectrum);
  for (const int storage : variant.working_storages)
    device_storage_->provide(storage, needs_.arrays[storage]);
}

std::byte* CompiledGraph::provide_exchange_for_device() {
  const std::optional<bool>& setting = resources_.settings().gpu_aware_mpi;
  if (options_.device->description().kind == codelets::DeviceKind::cuda &&
      (setting ? *setting : resources_.communicator().network().takes_cuda_pointers()))
    device_storage_->provide(DeviceStorage::exchange, needs_.exchange);
  std::byte* const on_device = device_storage_->find(DeviceStorage::exchange);
  if (const Mapping& memory = exchange_memory_->memory;
      on_device == nullptr && exchange_memory_->pins.empty())
    exchange_memory_->pins.push_back(options_.device->pin(memory.data(), memory.bytes()));
  return on_device;
}

void CompiledGraph::make_schedules(Variant& variant) {
  std::vector<std::byte*> parts;
  for (const std::span<std::byte> part : pool_memory_->parts) parts.push_back(part.data() + header_bytes());
  const Node& node = resources_.node();
  const bool keeps_apart = options_.on_device || options_.is_resilient;
  const auto make = [&](std::optional<Schedule>& schedule, const tasks::NodeMap& nodes,
                        std::span<std::byte* const> own) {
    schedule.emplace(
        *this, variant.graph, nodes, own,
        scheduler::ShortCallPlan::of(variant.graph, nodes, resources_.rank(), resources_.hardware().workers,
                                     resources_.fewest_wave_buffers()));
    needs_.exchange = std::max(needs_.exchange, schedule->exchange.bytes());
  };
  if (!keeps_apart || shares_devices_) make(variant.together, node.map(), parts);
  if (keeps_apart || (!node.can_copy() && node.nodes() < resources_.ranks())) {
    make(variant.apart, tasks::separate_nodes(resources_.ranks()),
         std::span{parts}.subspan(pool_memory_->own_part, 1));
  }

  int worker = resources_.worker_set().cores();
  for (const std::shared_ptr<codelets::Device>& device : resources_.devices()) {
    const DeviceCodelets& forms = *tools_for(variant, device.get()).on_device;
    for (std::optional<Schedule>* schedule : {&variant.together, &variant.apart}) {
      for (int stage = 0; *schedule && stage < std::ssize(forms); ++stage)
        (*schedule)->dispatcher.set_form(worker, stage,
                                         forms[stage].first != nullptr && forms[stage].back == nullptr);
    }
    ++worker;
  }
}

Tools CompiledGraph::tools_for(Variant& variant, codelets::Device* device) {
  if (device == nullptr) return {&variant.on_core};
  if (!variant.on_device.contains(device))
    variant.on_device[device] = codelets_.plan(variant.graph, *device, resources_.settings().device_memory);
  return {&variant.on_core, device, &variant.on_device[device]};
}

bool CompiledGraph::run_directly(std::size_t graph, std::byte* from, std::byte* to, double scale) const {
  const Variant& variant = variants_[graph];
  const std::vector<tasks::Stage>& stages = variant.graph.stages;
  constexpr std::size_t most_pieces = 2;
  const auto is_plain = [&](const tasks::Stage& stage) {
    return stage.action == tasks::Action::transform && !stage.return_trip &&
           variant.graph.source_of(stage).pieces.size() <= most_pieces &&
           variant.graph.destination_of(stage).pieces.size() <= most_pieces;
  };
  if (!variant.is_tiny || !resources_.devices().empty() || !resources_.injector().is_idle() ||
      resources_.trace().is_on() || !resources_.settings().statistics_path.empty() ||
      !std::ranges::all_of(stages, is_plain)) {
    return false;
  }
  using Blocks = std::array<tasks::Block, most_pieces>;
  const auto view_of = [&](const tasks::Value& value, Blocks& blocks) {
    std::ranges::transform(value.pieces, blocks.begin(), [&](const tasks::Piece& piece) {
      const auto storage = static_cast<std::size_t>(piece.storage);
      std::byte* const data =
          storage < 2 ? std::array{from, to}[storage] : working_arrays_[storage]->own().data();
      return tasks::Block{piece.box, data, piece.strides};
    });
    return tasks::View{blocks.data(), value.pieces.size()};
  };
  for (std::size_t index = 0; index < stages.size(); ++index) {
    const tasks::Stage& stage = stages[index];
    Blocks source;
    Blocks destination;
    variant.on_core[index].first->run(stage.homes[0], view_of(variant.graph.source_of(stage), source),
                                      view_of(variant.graph.destination_of(stage), destination),
                                      stage.scales ? scale : 1, executor_->scratch_of(0));
  }
  return true;
}

Statistics CompiledGraph::statistics() const {
  const Communicator& communicator = resources_.communicator();
  const std::vector<Counters::Rank> ranks = communicator.all_gather(counters_.rank());
  std::vector<Counters::Worker> padded = counters_.workers();
  padded.resize(std::ranges::max(ranks, {}, &Counters::Rank::workers).workers);
  Statistics run = counters_.summarize(
      ranks, communicator.all_gather(std::span<const Counters::Worker>{padded}), resources_.node().numbers());
  run.policy = resources_.settings().policy;
  return run;
}

}  // namespace poolfft::runtime
