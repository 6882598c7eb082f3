#include "runtime/platform/topology.hpp"

#include <dlfcn.h>
#include <hwloc.h>
#include <hwloc/linux.h>
#include <sched.h>

#include <memory>

#include <poolfft/error.hpp>

#include "runtime/platform/cpu_set.hpp"
#include "runtime/platform/libraries.hpp"

namespace poolfft::runtime {
namespace {

/// Read when the library loads, before the host can pin its threads.
const CpuSet affinity_at_load = CpuSet::of_this_thread();

/// GNU OpenMP pins the first thread even before that, but its places still tell what the launcher gave.
void add_openmp_places(void* library, CpuSet& cpus) {
  const auto places = reinterpret_cast<int (*)()>(dlsym(library, "omp_get_num_places"));
  const auto size_of = reinterpret_cast<int (*)(int)>(dlsym(library, "omp_get_place_num_procs"));
  const auto list = reinterpret_cast<void (*)(int, int*)>(dlsym(library, "omp_get_place_proc_ids"));
  if (places == nullptr || size_of == nullptr || list == nullptr) return;
  for (int place = 0; place < places(); ++place) {
    std::vector<int> members(size_of(place));
    list(place, members.data());
    for (const int cpu : members) cpus.add(cpu);
  }
}

/// Lives as long as the process, so that runtimes may be destroyed at any time.
hwloc_topology_t machine() {
  static hwloc_topology_t loaded = [] {
    hwloc_topology_t made = nullptr;
    // Looking at the processor from each core would move the calling thread.
    if (hwloc_topology_init(&made) != 0 ||
        hwloc_topology_set_flags(made, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING) != 0 ||
        hwloc_topology_load(made) != 0) {
      throw Error(ErrorKind::unavailable, "hwloc cannot read this machine's topology");
    }
    return made;
  }();
  return loaded;
}

Caches caches_above(hwloc_obj_t thread) {
  Caches caches;
  for (hwloc_obj_t above = thread; above != nullptr; above = above->parent) {
    if (hwloc_obj_type_is_dcache(above->type) == 0 || above->attr->cache.size == 0) continue;
    const auto bytes = static_cast<Index>(above->attr->cache.size);
    if (above->type == HWLOC_OBJ_L1CACHE) caches.l1_bytes = bytes;
    if (above->type == HWLOC_OBJ_L2CACHE) caches.l2_bytes = bytes;
    if (above->type == HWLOC_OBJ_L3CACHE) caches.l3_bytes = bytes;
  }
  return caches;
}

Topology discover() {
  CpuSet given = affinity_at_load;
  add_openmp_places(RTLD_DEFAULT, given);
  // Python's extensions load theirs out of sight of other libraries.
  for (const std::string& path : loaded_libraries("libgomp")) {
    const std::unique_ptr<void, int (*)(void*)> library{dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD),
                                                        dlclose};
    if (library) add_openmp_places(library.get(), given);
  }

  Topology found;
  found.is_unbound = true;
  hwloc_obj_t last_core = nullptr;
  for (hwloc_obj_t thread = nullptr;
       (thread = hwloc_get_next_obj_by_type(machine(), HWLOC_OBJ_PU, thread)) != nullptr;) {
    if (!given.contains(static_cast<int>(thread->os_index))) {
      found.is_unbound = false;
      continue;
    }
    if (found.cores.empty()) found.caches = caches_above(thread);
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(machine(), HWLOC_OBJ_CORE, thread);
    if (core == nullptr || core != last_core) found.cores.emplace_back();
    found.cores.back().push_back(static_cast<int>(thread->os_index));
    last_core = core;
  }
  if (found.cores.empty()) found.cores.push_back({sched_getcpu()});

  found.numa_nodes = std::max(1, hwloc_get_nbobjs_by_type(machine(), HWLOC_OBJ_NUMANODE));
  hwloc_obj_t package = hwloc_get_obj_by_type(machine(), HWLOC_OBJ_PACKAGE, 0);
  const char* model = package != nullptr ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
  found.processor = model != nullptr ? model : "unknown";
  return found;
}

}  // namespace

const Topology& topology() {
  static const Topology& found = *new Topology{discover()};
  return found;
}

int numa_node_of(int cpu) {
  hwloc_obj_t thread = hwloc_get_pu_obj_by_os_index(machine(), cpu);
  return thread != nullptr ? hwloc_bitmap_first(thread->nodeset) : 0;
}

void place_near(int cpu, std::byte* memory, Index bytes) {
  hwloc_obj_t thread = hwloc_get_pu_obj_by_os_index(machine(), cpu);
  if (thread == nullptr || bytes <= 0) return;
  // Without HWLOC_MEMBIND_STRICT, a full node spills over to the others.
  hwloc_set_area_membind(machine(), memory, bytes, thread->cpuset, HWLOC_MEMBIND_BIND, 0);
}

bool is_near(int cpu, const std::string& pci_address) {
  // As hwloc's own helpers for GPUs do: a topology with all I/O devices is slow to load.
  const std::string path = "/sys/bus/pci/devices/" + pci_address + "/local_cpus";
  const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> cpus{hwloc_bitmap_alloc(),
                                                                           hwloc_bitmap_free};
  return cpu < 0 || hwloc_linux_read_path_as_cpumask(path.c_str(), cpus.get()) != 0 ||
         hwloc_bitmap_iszero(cpus.get()) != 0 || hwloc_bitmap_isset(cpus.get(), cpu) != 0;
}

std::string hwloc_version() { return HWLOC_VERSION; }

}  // namespace poolfft::runtime
