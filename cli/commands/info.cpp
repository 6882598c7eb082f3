#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/json.hpp"

namespace poolfft::cli {
namespace {

std::string workers_of(const RuntimeInfo& info) {
  return fmt::format("{} (CPU {})", info.worker_cpus.size(), fmt::join(info.worker_cpus, ", "));
}

/// Collective. One for each rank but the first, whose rows say more.
Rows rows_of_other_ranks(const Job& job, const RuntimeInfo& info) {
  std::string own = workers_of(info);
  for (const DeviceInfo& device : info.devices)
    own += fmt::format("; {} device {}", device.kind, device.name);
  Rows rows;
  for (int rank = 1; rank < job.ranks(); ++rank)
    rows.push_back({fmt::format("workers of rank {}", rank), job.broadcast(own, rank)});
  return rows;
}

std::string info_table(const bench::Machine& machine, const Rows& other_ranks) {
  const RuntimeInfo& info = machine.runtime;
  Rows rows{{"processor", info.processor},
            {"caches", fmt::format("L1 {}, L2 {}, L3 {}", format_bytes(info.l1_bytes),
                                   format_bytes(info.l2_bytes), format_bytes(info.l3_bytes))},
            {"NUMA nodes", std::to_string(info.numa_nodes)},
            {"ranks", fmt::format("{} on {}", machine.ranks, format_count(info.nodes, "node"))},
            {machine.ranks > 1 ? "workers of rank 0" : "workers",
             fmt::format("{}; StarPU can drive {}", workers_of(info), info.worker_limit)},
            {"SIMD target",
             fmt::format("{} (available: {})", info.simd_target, fmt::join(info.simd_targets, ", "))},
            {"policy", info.policy},
            {"transport", info.transport}};
  for (const DeviceInfo& device : info.devices) {
    rows.push_back({device.kind + " device", device.name + ", " + format_bytes(device.memory_bytes)});
  }
  if (info.devices.empty()) rows.push_back({"devices", "none in use"});
  rows.insert(rows.end(), other_ranks.begin(), other_ranks.end());
  rows.emplace_back();
  for (const auto& [library, version] : info.versions) rows.push_back({library, version});
  return format_table("<<", rows);
}

}  // namespace

void run(const Job& job, const InfoRequest& request) {
  const bench::Machine machine{job.ranks(), job.make_runtime(request.runtime).info()};
  const Rows other_ranks = request.json ? Rows{} : rows_of_other_ranks(job, machine.runtime);
  if (job.is_first()) print(request.json ? info_json(machine) : info_table(machine, other_ranks));
}

}  // namespace poolfft::cli
