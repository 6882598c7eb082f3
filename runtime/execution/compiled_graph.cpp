#include "runtime/execution/compiled_graph.hpp"

#include "runtime/workers/runners.hpp"
#include "tasks/grain.hpp"
#include "tasks/placement.hpp"

namespace poolfft::runtime {
namespace {

constexpr std::size_t most_direct_pieces = 2;

/// The largest stage that one core ends sooner than several would, which have to wake and to fetch each
/// other's results.
Index most_direct_bytes(const tasks::Operation& operation, const Hardware& hardware) {
  const bool is_quick = std::ranges::all_of(operation.steps, [](const tasks::Step& step) {
    Index rest = step.length;
    for (const Index factor : {2, 3, 5, 7}) {
      while (rest % factor == 0) rest /= factor;
    }
    return rest == 1 && !tasks::is_trigonometric(step.kind);
  });
  if (!is_quick || hardware.workers > 2) return 2 * tasks::small_task_bytes;
  const Index bytes =
      std::clamp(hardware.caches.l2_bytes, 3 * tasks::small_task_bytes, 6 * tasks::small_task_bytes);
  return operation.reads_reals() || operation.writes_reals() ? bytes / 6 * 5 : bytes;
}

std::vector<Index> direct_tasks(const tasks::Graph& graph, const Hardware& hardware) {
  std::vector<Index> counts;
  for (const tasks::Stage& stage : graph.stages) {
    if (stage.action != tasks::Action::transform || stage.return_trip ||
        graph.source_of(stage).pieces.size() > most_direct_pieces ||
        graph.destination_of(stage).pieces.size() > most_direct_pieces) {
      return {};
    }
    const Index count = counts.emplace_back(stage.tasks(0).size());
    const Index bytes = tasks::home_bytes(stage);
    // Smaller tasks are the user's choice, and only the pool honours that.
    if (count > 1 &&
        (bytes > most_direct_bytes(stage.operation, hardware) ||
         bytes / count < tasks::small_task_bytes / 2 || stage.homes[0] != graph.source_of(stage).owners[0])) {
      return {};
    }
  }
  return counts;
}

}  // namespace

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
  if (resources_.ranks() == 1) variant.direct_tasks = direct_tasks(variant.graph, resources_.hardware());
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

bool CompiledGraph::may_run_directly(const Variant& variant) const {
  return !variant.direct_tasks.empty() && resources_.devices().empty() && resources_.injector().is_idle() &&
         !resources_.trace().is_on() && resources_.settings().statistics_path.empty();
}

void CompiledGraph::run_whole_stage(const Variant& variant, std::size_t index, std::byte* from, std::byte* to,
                                    double scale) const {
  using Blocks = std::array<tasks::Block, most_direct_pieces>;
  const auto blocks_of = [&](const tasks::Value& value) {
    const auto block_of = [&](const tasks::Piece& piece) {
      const auto storage = static_cast<std::size_t>(piece.storage);
      std::byte* const data = storage == 0   ? from
                              : storage == 1 ? to
                                             : working_arrays_[storage]->own().data();
      return tasks::Block{piece.box, data, piece.strides};
    };
    return Blocks{block_of(value.pieces.front()), block_of(value.pieces.back())};
  };
  const tasks::Stage& stage = variant.graph.stages[index];
  const tasks::Value& source = variant.graph.source_of(stage);
  const tasks::Value& destination = variant.graph.destination_of(stage);
  variant.on_core[index].first->run(stage.homes[0], {blocks_of(source).data(), source.pieces.size()},
                                    {blocks_of(destination).data(), destination.pieces.size()},
                                    stage.scales ? scale : 1, executor_->scratch_of(0));
}

bool CompiledGraph::run_directly(std::size_t graph, std::byte* from, std::byte* to, double scale) const {
  const Variant& variant = variants_[graph];
  if (!may_run_directly(variant)) return false;
  for (std::size_t index = 0; index < variant.direct_tasks.size(); ++index)
    run_whole_stage(variant, index, from, to, scale);
  return true;
}

bool CompiledGraph::run_and_count(std::size_t graph, std::byte* from, std::byte* to, double scale) {
  const Variant& variant = variants_[graph];
  if (!may_run_directly(variant) || resources_.settings().policy != std::string_view{"z-first"} ||
      !resources_.worker_set().is_plain())
    return false;
  const double start = now();
  counters_.start(variant.columns, start);
  Counters::Worker& worker = counters_.worker(0);
  worker.finished_at = start;
  for (std::size_t index = 0; index < variant.direct_tasks.size(); ++index) {
    run_whole_stage(variant, index, from, to, scale);
    Counters::Worker::Column& column = worker.columns[variant.columns.of_stage[index]];
    const double end = now();
    column.tasks += variant.direct_tasks[index];
    column.seconds += end - std::exchange(worker.finished_at, end);
  }
  worker.busy_seconds = worker.finished_at - start;
  counters_.stop(worker.finished_at, {}, 0);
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
