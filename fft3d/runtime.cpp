#include <poolfft/runtime.hpp>

#include "codelets/cpu/fftw_plan.hpp"
#include "fft3d/settings/runtime_state.hpp"
#include "fft3d/tuning/wisdom.hpp"
#include "runtime/workers/starpu_start.hpp"

namespace poolfft {

std::shared_ptr<detail::RuntimeState> detail::RuntimeAccess::start(std::unique_ptr<runtime::Network> network,
                                                                   const RuntimeOptions& options) {
  auto communicator = std::make_unique<runtime::Communicator>(std::move(network));
  detail::Settings settings;
  communicator->together([&] { settings = detail::resolve_settings(options, communicator->size()); });
  detail::check_ranks_agree(settings, *communicator);
  settings.wisdom = std::make_shared<Wisdom>(settings.wisdom_path);
  return std::make_shared<detail::RuntimeState>(std::move(communicator), settings);
}

const std::shared_ptr<detail::RuntimeState>& detail::RuntimeAccess::state_of(const Runtime& runtime) {
  if (!runtime.state_) throw Error(ErrorKind::argument, "this runtime was moved from");
  return runtime.state_;
}

Runtime::Runtime() : Runtime(RuntimeOptions{}) {}

Runtime::Runtime(const RuntimeOptions& options) : state_(detail::RuntimeAccess::start(nullptr, options)) {}

Runtime::Runtime(std::shared_ptr<detail::RuntimeState> state) : state_(std::move(state)) {}

int Runtime::rank() const { return detail::RuntimeAccess::state_of(*this)->context.rank(); }

int Runtime::ranks() const { return detail::RuntimeAccess::state_of(*this)->context.ranks(); }

int Runtime::workers() const {
  return detail::RuntimeAccess::state_of(*this)->context.workers().binding().cores();
}

RuntimeInfo Runtime::info() const {
  runtime::Context& context = detail::RuntimeAccess::state_of(*this)->context;
  const runtime::Topology& machine = runtime::topology();
  RuntimeInfo info;
  info.nodes = context.node().nodes();
  info.policy = context.settings().policy;
  info.transport = detail::name_of(context.settings().transport);
  info.worker_cpus = context.workers().binding().cpus;
  info.worker_limit = runtime::starpu_worker_limit();
  info.numa_nodes = machine.numa_nodes;
  info.l1_bytes = machine.caches.l1_bytes;
  info.l2_bytes = machine.caches.l2_bytes;
  info.l3_bytes = machine.caches.l3_bytes;
  info.processor = machine.processor;
  info.timeout = context.settings().timeouts.silence;
  info.tolerance = detail::RuntimeAccess::state_of(*this)->settings.tolerance;
  info.simd_target = context.settings().simd_target;
  info.simd_targets = codelets::simd_targets();
  info.versions = {{"poolfft", version()},
                   {"StarPU", runtime::starpu_version()},
                   {"FFTW", codelets::fftw_version()},
                   {"Highway", codelets::highway_version()},
                   {"hwloc", runtime::hwloc_version()},
                   {"MPI", runtime::mpi_version()}};
  for (const std::shared_ptr<codelets::Device>& device : context.devices()) {
    info.devices.push_back({runtime::Counters::name_of(runtime::kind_of(*device)), device->description().name,
                            device->description().memory_bytes});
  }
  return info;
}

std::vector<std::string> detail::all_gather(const Runtime& runtime, const std::string& bytes) {
  runtime::Context& context = RuntimeAccess::state_of(runtime)->context;
  const auto lock = context.lock_collectives();
  const std::vector<std::size_t> sizes = context.communicator().all_gather(bytes.size());
  std::string padded = bytes;
  padded.resize(std::ranges::max(sizes));
  const std::vector<char> all = context.communicator().all_gather(std::span<const char>{padded});
  std::vector<std::string> parts;
  parts.reserve(sizes.size());
  for (const std::size_t size : sizes) parts.emplace_back(all.data() + parts.size() * padded.size(), size);
  return parts;
}

std::string version() { return POOLFFT_VERSION; }

}  // namespace poolfft
