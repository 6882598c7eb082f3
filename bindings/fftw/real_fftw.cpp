#include "fftw/real_fftw.hpp"

#include <dlfcn.h>
#include <fftw3.h>
#include <link.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string_view>

#include "fftw/settings.hpp"

namespace poolfft::fftw {
namespace {

/// Those after the first of ours, in the order of loading. One before it may be a wrapper that calls us.
std::vector<std::string> later_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  const auto is_ours = [](std::string_view path) {
    return path.substr(path.rfind('/') + 1).starts_with("libpoolfft_fftw");
  };
  paths.erase(paths.begin(), std::ranges::find_if(paths, is_ours));
  std::erase_if(paths, is_ours);
  return paths;
}

unsigned long long libraries_ever_loaded() {
  unsigned long long count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* result) {
        *static_cast<unsigned long long*>(result) = library->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

/// The real `fftw_plan_many_dft` of this precision.
void* advanced_planner(Precision precision) {
  static std::array<std::atomic<void*>, 2> known{};
  std::atomic<void*>& planner = known[static_cast<std::size_t>(precision)];
  if (planner.load() == nullptr)
    planner = real_function(precision == Precision::float32 ? "fftwf_plan_many_dft" : "fftw_plan_many_dft");
  return planner;
}

/// Any question makes FFTW set up its planner, but only one for a plan takes the lock of
/// `fftw_make_planner_thread_safe` first. This problem has no plan, since its values would move in place.
void set_up_planner(Precision precision) {
  const int length = 2;
  reinterpret_cast<decltype(&fftw_plan_many_dft)>(advanced_planner(precision))(
      1, &length, 1, nullptr, nullptr, 1, 0, nullptr, nullptr, 2, 0, FFTW_FORWARD,
      FFTW_ESTIMATE | FFTW_WISDOM_ONLY);
}

struct Segment {
  std::uintptr_t start = 0;
  std::uintptr_t bytes = 0;

  [[nodiscard]] bool holds(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - start < bytes;
  }
};

Segment segment_of(const void* address) {
  std::pair<const void*, Segment> search{address, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* data) {
        auto& [wanted, found] = *static_cast<decltype(search)*>(data);
        for (const auto& header : std::span{library->dlpi_phdr, library->dlpi_phnum}) {
          const Segment segment{library->dlpi_addr + header.p_vaddr, header.p_memsz};
          if (header.p_type == PT_LOAD && segment.holds(wanted)) found = segment;
        }
        return 0;
      },
      &search);
  return search.second;
}

}  // namespace

// RTLD_NEXT would miss an FFTW that came with a plugin or an extension of Python.
void* loaded_function(const char* name) {
  for (const std::string& path : later_libraries()) {
    void* const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    void* const function = dlsym(library, name);
    // The handle stays open, so that the function outlives the plugin.
    if (Dl_info owner{}; function != nullptr && dladdr(function, &owner) != 0 && path == owner.dli_fname)
      return function;
    dlclose(library);
  }
  dlerror();
  return nullptr;
}

void* real_function(const char* name) {
  if (void* const function = loaded_function(name)) return function;
  const std::string_view text = name;
  const std::string file = std::string{text.starts_with("fftwf_") ? "libfftw3f" : "libfftw3"} +
                           (text.find("_mpi_") != std::string_view::npos ? "_mpi.so.3" : ".so.3");
  void* const library = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (void* const function = library != nullptr ? dlsym(library, name) : nullptr) return function;
  warn("found no FFTW that has " + std::string{name} + ": " + dlerror());
  std::_Exit(127);
}

bool is_in_fftw(Precision precision, const void* code) {
  if (precision == Precision::float32) {
    static const Segment single_code = segment_of(advanced_planner(precision));
    return single_code.holds(code);
  }
  static const Segment double_code = segment_of(advanced_planner(precision));
  return double_code.holds(code);
}

void execute_in_fftw(Precision precision, Kind kind, void* plan, void* input, void* output) {
  using Execute = void (*)(void*, void*, void*);
  constexpr std::array entries{"dft", "dft", "dft_r2c", "dft_c2r", "r2r"};
  static std::array<std::array<std::atomic<Execute>, entries.size()>, 2> known{};
  std::atomic<Execute>& execute = known[static_cast<std::size_t>(precision)][static_cast<std::size_t>(kind)];
  if (execute.load() == nullptr) {
    const std::string prefix = precision == Precision::float32 ? "fftwf_execute_" : "fftw_execute_";
    execute =
        reinterpret_cast<Execute>(real_function((prefix + entries[static_cast<std::size_t>(kind)]).c_str()));
  }
  execute.load()(plan, input, output);
}

int host_threads(Precision precision) {
  struct Search {
    std::atomic<int (*)()> function;
    std::atomic<unsigned long long> libraries;
  };
  static std::array<Search, 2> searches{};
  Search& search = searches[static_cast<std::size_t>(precision)];
  // FFTW's threads are a library of their own, which the host may load at any time, or never.
  if (search.function.load() == nullptr && search.libraries != libraries_ever_loaded()) {
    const unsigned long long libraries = libraries_ever_loaded();
    search.function = reinterpret_cast<int (*)()>(loaded_function(
        precision == Precision::float32 ? "fftwf_planner_nthreads" : "fftw_planner_nthreads"));
    search.libraries = libraries;
  }
  if (search.function.load() == nullptr) return 1;
  set_up_planner(precision);
  return search.function.load()();
}

}  // namespace poolfft::fftw
