#include "codelets/cuda/driver.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <atomic>
#include <cstring>

namespace poolfft::codelets::cuda {
namespace {

/// Asking the loader by name would search the disk each time. This looks through the loaded libraries, and
/// only if there are new ones.
bool is_driver_loaded() {
  static std::atomic<unsigned long long> loads_without_driver = 0;
  struct Search {
    unsigned long long loads = 0;
    bool found = false;
  } search;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* data) {
        Search& state = *static_cast<Search*>(data);
        state.loads = library->dlpi_adds;
        if (state.loads == loads_without_driver) return 1;
        state.found = std::strstr(library->dlpi_name, "libcuda.so") != nullptr;
        return state.found ? 1 : 0;
      },
      &search);
  if (!search.found) loads_without_driver = search.loads;
  return search.found;
}

/// It fails before cuInit, and gives zeros for ordinary memory.
template <std::size_t Count>
bool ask(const void* pointer, std::array<PointerAttribute, Count> attributes,
         std::array<void*, Count> results) {
  using Query = int (*)(unsigned count, PointerAttribute* attributes, void** results, std::uintptr_t pointer);
  static std::atomic<Query> known_query = nullptr;
  Query query = known_query;
  if (query == nullptr) {
    query = reinterpret_cast<Query>(driver_function("cuPointerGetAttributes"));
    if (query == nullptr) return false;
    known_query = query;
  }
  return query(Count, attributes.data(), results.data(), reinterpret_cast<std::uintptr_t>(pointer)) == 0;
}

}  // namespace

void* driver_function(const char* name) {
  if (!is_driver_loaded()) return nullptr;
  // The handle stays open, so that the function stays valid.
  void* driver = dlopen(driver_library, RTLD_LAZY | RTLD_NOLOAD);
  return driver != nullptr ? dlsym(driver, name) : nullptr;
}

PointerFacts facts_about(const void* pointer) {
  using enum PointerAttribute;
  PointerFacts facts;
  const bool is_known = ask<3>(pointer, {memory_type, device_ordinal, range_start},
                               {&facts.memory, &facts.device, &facts.range_start});
  return is_known ? facts : PointerFacts{};
}

AllocationFacts allocation_holding(const void* pointer) {
  using enum PointerAttribute;
  AllocationFacts facts;
  const bool is_known =
      ask<5>(pointer, {buffer_id, range_start, range_size, is_managed, is_shareable},
             {&facts.id, &facts.start, &facts.bytes, &facts.is_managed, &facts.is_shareable});
  return is_known ? facts : AllocationFacts{};
}

}  // namespace poolfft::codelets::cuda
