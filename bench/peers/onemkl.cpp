// Intel's oneMKL. It is loaded only when named, and privately, since it exports FFTW's names too.
#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <string_view>

#include "bench/harness/element_type.hpp"
#include "bench/harness/stopwatch.hpp"
#include "bench/peers/layout_peer.hpp"
#include "bench/peers/peers.hpp"

namespace poolfft::bench {
namespace {

bool claims_intel = true;

/// From mkl_dfti.h, so that the build needs no oneMKL.
enum Dfti : int {
  number_of_transforms = 7,
  conjugate_even_storage = 10,
  placement = 11,
  input_strides = 12,
  output_strides = 13,
  input_distance = 14,
  output_distance = 15,
  thread_limit = 27,
  complex_domain = 32,
  real_domain = 33,
  complex_complex = 39,
  not_in_place = 44,
};

void* mkl_library() {
  static void* const library = []() -> void* {
    for (const char* name : {"libmkl_rt.so", "libmkl_rt.so.2", "libmkl_rt.so.3"}) {
      if (void* found = dlopen(name, RTLD_NOW | RTLD_LOCAL)) return found;
    }
    return nullptr;
  }();
  return library;
}

void* intel_openmp() {
  static void* const library = dlopen("libiomp5.so", RTLD_NOW | RTLD_GLOBAL);
  return library;
}

template <class Function>
Function* function_in(void* library, const std::string& name) {
  return reinterpret_cast<Function*>(dlsym(library, name.c_str()));
}

/// Pins OpenMP's threads to the pool's cores. They then spin for as long as the pool's do.
void gather_openmp_threads(ThreadPool& thread_pool) {
  using Parallel = void(void (*)(void*), void*, unsigned, unsigned);
  function_in<void(int)>(intel_openmp(), "kmp_set_blocktime")(1);
  const auto pin = [](void* pool) {
    const int thread = function_in<int()>(intel_openmp(), "omp_get_thread_num")();
    if (thread > 0) pin_this_thread(static_cast<ThreadPool*>(pool)->cpus()[thread]);
  };
  function_in<Parallel>(intel_openmp(), "GOMP_parallel")(pin, &thread_pool, thread_pool.size(), 0);
}

class ThreadedMkl final : public LayoutPeer {
 public:
  using LayoutPeer::LayoutPeer;
  void wake_threads(ThreadPool& thread_pool) const override { gather_openmp_threads(thread_pool); }
};

/// As "oneMKL 2024.2".
std::string mkl_version() {
  std::array<char, 256> text{};
  function_in<void(char*, int)>(mkl_library(), "MKL_Get_Version_String")(text.data(), text.size() - 1);
  const std::string_view whole{text.data()};
  const std::size_t first = whole.find_first_of("0123456789");
  return fmt::format("oneMKL {}", whole.substr(first, whole.find_first_of("- ", first) - first));
}

/// Null where it has no plan.
std::shared_ptr<void> commit_descriptor(const Problem& problem, const Layout& layout, int threads) {
  std::vector<long> lengths;
  std::vector<long> from{0};
  std::vector<long> to{0};
  for (const Dimension& dimension : layout.transformed) {
    lengths.push_back(dimension.length);
    from.push_back(dimension.input_stride);
    to.push_back(dimension.output_stride);
  }
  const auto rank = static_cast<long>(lengths.size());
  const Dfti domain = is_real(problem.type) ? real_domain : complex_domain;
  const std::string create = is_single(problem.type) ? "DftiCreateDescriptor_s_" : "DftiCreateDescriptor_d_";
  void* handle = nullptr;
  long status = rank == 1 ? function_in<long(void**, Dfti, long)>(mkl_library(), create + "1d")(
                                &handle, domain, lengths[0])
                          : function_in<long(void**, Dfti, long, long*)>(mkl_library(), create + "md")(
                                &handle, domain, rank, lengths.data());
  if (status != 0) return nullptr;
  const std::shared_ptr<void> descriptor{
      handle, [](void* own) { function_in<long(void**)>(mkl_library(), "DftiFreeDescriptor")(&own); }};

  const auto set = [&](Dfti parameter, auto value) {
    status |= function_in<long(void*, Dfti, ...)>(mkl_library(), "DftiSetValue")(handle, parameter, value);
  };
  if (is_real(problem.type)) set(conjugate_even_storage, complex_complex);
  if (!problem.in_place) set(placement, not_in_place);
  set(input_strides, from.data());
  set(output_strides, to.data());
  set(thread_limit, long{threads});
  for (const Dimension& batch : layout.repeated) {
    set(number_of_transforms, batch.length);
    set(input_distance, batch.input_stride);
    set(output_distance, batch.output_stride);
  }
  status |= function_in<long(void*)>(mkl_library(), "DftiCommitDescriptor")(handle);
  return status == 0 ? descriptor : nullptr;
}

std::unique_ptr<Contender> make_mkl_on(const Arena& arena, const char* name, int threads) {
  const Problem& problem = arena.problem;
  const Layout layout{problem};
  if (problem.is_trigonometric() || layout.transformed.empty() || layout.repeated.size() > 1) return nullptr;
  claims_intel = arena.settings.onemkl_claims_intel;
  gather_openmp_threads(arena.thread_pool);
  function_in<void(int)>(mkl_library(), "MKL_Set_Num_Threads")(arena.thread_pool.size());
  // The first call loads the libraries, which is no part of planning.
  const std::string version = mkl_version();

  const Stopwatch planning;
  const std::shared_ptr<void> descriptor = commit_descriptor(problem, layout, threads);
  if (!descriptor) return nullptr;
  Contender::Traits traits{
      .name = name,
      .configuration = fmt::format("{}, {}threads: {}", version,
                                   claims_intel ? "told that the CPU is Intel's, " : "", threads),
      .planning_seconds = planning.seconds()};
  const auto transform = [descriptor, from = layout.input.data, to = layout.output.data,
                          compute = function_in<long(void*, void*, ...)>(
                              mkl_library(), "DftiComputeForward")] { compute(descriptor.get(), from, to); };
  if (threads > 1) return std::make_unique<ThreadedMkl>(std::move(traits), layout, transform);
  return std::make_unique<LayoutPeer>(std::move(traits), layout, transform);
}

}  // namespace

/// Replaces oneMKL's own question about the vendor, up to its version 2024. Others' processors get generic
/// code.
extern "C" [[gnu::visibility("default")]] int mkl_serv_intel_cpu_true() {
#if defined(__x86_64__)
  if (__builtin_cpu_is("intel")) return 1;
#endif
  return claims_intel ? 1 : 0;
}

std::string why_no_onemkl() {
  if (intel_openmp() == nullptr) return "libiomp5.so is not on the library path";
  return mkl_library() == nullptr ? "libmkl_rt.so is not on the library path" : "";
}

std::unique_ptr<Contender> make_onemkl(const Arena& arena) {
  return make_mkl_on(arena, "onemkl", arena.thread_pool.size());
}

std::unique_ptr<Contender> make_onemkl_serial(const Arena& arena) {
  return make_mkl_on(arena, "onemkl-serial", 1);
}

}  // namespace poolfft::bench
