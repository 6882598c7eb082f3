#include "runtime/platform/binding.hpp"

#include <atomic>
#include <cstdlib>

namespace poolfft::runtime {
namespace {

/// The first thread of each core, then the second of each, and so on.
std::vector<int> threads_of(std::span<const Core> cores) {
  std::vector<int> threads;
  const std::size_t most = std::ranges::max(cores, {}, &Core::size).size();
  for (std::size_t sibling = 0; sibling < most; ++sibling) {
    for (const Core& core : cores) {
      if (sibling < core.size()) threads.push_back(core[sibling]);
    }
  }
  return threads;
}

}  // namespace

Binding bind_workers(std::span<const Core> cores, Sharers sharers, int workers, int limit) {
  const auto count = static_cast<std::size_t>(sharers.count);
  const bool has_own_cores = count <= cores.size();
  if (has_own_cores) {
    const std::size_t first = cores.size() * sharers.place / count;
    cores = cores.subspan(first, cores.size() * (sharers.place + 1) / count - first);
  }
  const std::vector<int> threads = threads_of(cores);
  if (workers == 0) workers = has_own_cores ? std::min(static_cast<int>(cores.size()), limit) : 1;

  static std::atomic<std::uint64_t> bindings_made{0};
  Binding binding{++bindings_made};
  binding.is_crowded = workers * (has_own_cores ? 1 : count) > threads.size();
  // With cores to spare, other processes may be meant to use them, and would choose the same ones to pin to.
  binding.is_pinned = has_own_cores && !binding.is_crowded && workers >= static_cast<int>(cores.size());
  for (int worker = 0; worker < workers; ++worker) {
    binding.cpus.push_back(threads[(worker + (has_own_cores ? 0 : sharers.place)) % threads.size()]);
    binding.allowed.push_back(binding.is_pinned ? CpuSet{{&binding.cpus.back(), 1}} : CpuSet{threads});
  }
  return binding;
}

void Binding::add_devices(std::vector<codelets::DeviceDescription> added) {
  devices = std::move(added);
  CpuSet any;
  for (const CpuSet& own : allowed) any.add(own);
  allowed.insert(allowed.end(), devices.size(), any);
}

Sharers launched_on_node() {
  for (const auto& [place_name, count_name] :
       {std::pair{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
        {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"}}) {
    const char* place = std::getenv(place_name);
    const char* count = std::getenv(count_name);
    if (place == nullptr || count == nullptr) continue;
    const Sharers sharers{std::atoi(place), std::atoi(count)};
    if (sharers.place >= 0 && sharers.place < sharers.count) return sharers;
  }
  return {};
}

}  // namespace poolfft::runtime
