#include "codelets/cpu/fftw_plan.hpp"

#include <fftw3.h>

#include <cstdlib>
#include <mutex>
#include <string>

#include <poolfft/error.hpp>

#include "codelets/cpu/sizes.hpp"

// These are in FFTW's threads library, and null unless the host has linked that. They are declared again
// because headers before FFTW 3.3.9, and oneMKL's, lack some.
// NOLINTBEGIN(readability-redundant-declaration)
extern "C" {
[[gnu::weak]] int fftw_planner_nthreads();
[[gnu::weak]] int fftwf_planner_nthreads();
[[gnu::weak]] void fftw_plan_with_nthreads(int);
[[gnu::weak]] void fftwf_plan_with_nthreads(int);
}
// NOLINTEND(readability-redundant-declaration)

namespace poolfft::codelets {
namespace {

using tasks::LineKind;

struct DoubleApi {
  using Real = double;
  using Complex = fftw_complex;
  using Plan = fftw_plan;
  static constexpr auto plan_complex = fftw_plan_dft_1d;
  static constexpr auto plan_real_to_complex = fftw_plan_dft_r2c_1d;
  static constexpr auto plan_complex_to_real = fftw_plan_dft_c2r_1d;
  static constexpr auto plan_trigonometric = fftw_plan_many_r2r;
  static constexpr auto execute_trigonometric = fftw_execute_r2r;
  static constexpr auto execute_complex = fftw_execute_dft;
  static constexpr auto execute_real_to_complex = fftw_execute_dft_r2c;
  static constexpr auto execute_complex_to_real = fftw_execute_dft_c2r;
  static constexpr auto destroy_plan = fftw_destroy_plan;
  static constexpr auto export_wisdom = fftw_export_wisdom_to_string;
  static constexpr auto import_wisdom = fftw_import_wisdom_from_string;
  static constexpr auto forget_wisdom = fftw_forget_wisdom;
  static int threads() { return fftw_planner_nthreads != nullptr ? fftw_planner_nthreads() : 1; }
  static void set_threads(int count) { fftw_plan_with_nthreads(count); }
};

struct FloatApi {
  using Real = float;
  using Complex = fftwf_complex;
  using Plan = fftwf_plan;
  static constexpr auto plan_complex = fftwf_plan_dft_1d;
  static constexpr auto plan_real_to_complex = fftwf_plan_dft_r2c_1d;
  static constexpr auto plan_complex_to_real = fftwf_plan_dft_c2r_1d;
  static constexpr auto plan_trigonometric = fftwf_plan_many_r2r;
  static constexpr auto execute_trigonometric = fftwf_execute_r2r;
  static constexpr auto execute_complex = fftwf_execute_dft;
  static constexpr auto execute_real_to_complex = fftwf_execute_dft_r2c;
  static constexpr auto execute_complex_to_real = fftwf_execute_dft_c2r;
  static constexpr auto destroy_plan = fftwf_destroy_plan;
  static constexpr auto export_wisdom = fftwf_export_wisdom_to_string;
  static constexpr auto import_wisdom = fftwf_import_wisdom_from_string;
  static constexpr auto forget_wisdom = fftwf_forget_wisdom;
  static int threads() { return fftwf_planner_nthreads != nullptr ? fftwf_planner_nthreads() : 1; }
  static void set_threads(int count) { fftwf_plan_with_nthreads(count); }
};

fftw_r2r_kind trigonometric_kind(LineKind kind) {
  constexpr fftw_r2r_kind kinds[] = {FFTW_REDFT00, FFTW_REDFT10, FFTW_REDFT01, FFTW_REDFT11,
                                     FFTW_RODFT00, FFTW_RODFT10, FFTW_RODFT01, FFTW_RODFT11};
  return kinds[static_cast<int>(kind) - static_cast<int>(LineKind::dct1)];
}

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

/// FFTW's planner is process-wide and not thread-safe.
constinit std::mutex planner_mutex;

/// While this lives, FFTW's planner has no wisdom and one thread.
template <class Api>
class BlankPlanner {
 public:
  BlankPlanner() {
    // A null export is no reason to lose the host's wisdom.
    if (host_wisdom_) Api::forget_wisdom();
    // Setting the count before the host has started FFTW's threads would invalidate the host's plans.
    if (host_threads_ > 1) Api::set_threads(1);
  }
  ~BlankPlanner() {
    if (host_threads_ > 1) Api::set_threads(host_threads_);
    if (!host_wisdom_) return;
    Api::forget_wisdom();
    Api::import_wisdom(host_wisdom_.get());
  }
  BlankPlanner(const BlankPlanner&) = delete;
  BlankPlanner& operator=(const BlankPlanner&) = delete;

 private:
  std::lock_guard<std::mutex> lock_{planner_mutex};
  std::unique_ptr<char, Free> host_wisdom_{Api::export_wisdom()};
  int host_threads_ = Api::threads();
};

template <class Api>
class TypedFftwPlan final : public FftwPlan {
 public:
  TypedFftwPlan(const tasks::Step& step, bool on_reals) : kind_(step.kind), plan_(make(step, on_reals)) {
    if (plan_ == nullptr) {
      throw Error(ErrorKind::unavailable, "FFTW has no plan for length " + std::to_string(step.length));
    }
  }
  ~TypedFftwPlan() override {
    const std::lock_guard lock{planner_mutex};
    Api::destroy_plan(plan_);
  }
  TypedFftwPlan(const TypedFftwPlan&) = delete;
  TypedFftwPlan& operator=(const TypedFftwPlan&) = delete;

  void execute(std::byte* source, std::byte* destination) const override {
    if (kind_ == LineKind::real_to_complex) {
      Api::execute_real_to_complex(plan_, reals(source), complexes(destination));
    } else if (kind_ == LineKind::complex_to_real) {
      Api::execute_complex_to_real(plan_, complexes(source), reals(destination));
    } else if (tasks::is_trigonometric(kind_)) {
      Api::execute_trigonometric(plan_, reals(source), reals(destination));
    } else {
      Api::execute_complex(plan_, complexes(source), complexes(destination));
    }
  }

 private:
  static auto* reals(std::byte* line) { return reinterpret_cast<typename Api::Real*>(line); }
  static auto* complexes(std::byte* line) { return reinterpret_cast<typename Api::Complex*>(line); }

  static typename Api::Plan make(const tasks::Step& step, bool on_reals) {
    // The planner looks only at the addresses, so these pages are never touched.
    const Index line_bytes = round_up(step.length * Index{sizeof(typename Api::Complex)}, cache_line_bytes);
    const std::unique_ptr<std::byte, Free> lines{
        static_cast<std::byte*>(std::aligned_alloc(cache_line_bytes, 2 * line_bytes))};
    if (!lines) throw Error(ErrorKind::memory, "no memory to plan length " + std::to_string(step.length));
    std::byte* source = lines.get();
    std::byte* destination = source + line_bytes;

    const auto length = static_cast<int>(step.length);
    constexpr unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    const BlankPlanner<Api> planner;
    if (step.kind == LineKind::real_to_complex) {
      return Api::plan_real_to_complex(length, reals(source), complexes(destination), flags);
    }
    if (step.kind == LineKind::complex_to_real) {
      return Api::plan_complex_to_real(length, complexes(source), reals(destination), flags);
    }
    if (tasks::is_trigonometric(step.kind)) {
      const int parts = on_reals ? 1 : 2;
      const fftw_r2r_kind kind = trigonometric_kind(step.kind);
      return Api::plan_trigonometric(1, &length, parts, reals(source), nullptr, parts, 1, reals(destination),
                                     nullptr, parts, 1, &kind, flags);
    }
    const int sign = step.kind == LineKind::forward ? FFTW_FORWARD : FFTW_BACKWARD;
    return Api::plan_complex(length, complexes(source), complexes(destination), sign, flags);
  }

  LineKind kind_;
  typename Api::Plan plan_;
};

}  // namespace

std::unique_ptr<FftwPlan> make_fftw_plan(tasks::Precision precision, const tasks::Step& step, bool on_reals) {
  if (precision == tasks::Precision::float32)
    return std::make_unique<TypedFftwPlan<FloatApi>>(step, on_reals);
  return std::make_unique<TypedFftwPlan<DoubleApi>>(step, on_reals);
}

std::string fftw_version() { return ::fftw_version; }

}  // namespace poolfft::codelets
