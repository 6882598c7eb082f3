// FFTW in one process.
#include <fmt/core.h>

#include <array>

#include "bench/harness/element_type.hpp"
#include "bench/harness/stopwatch.hpp"
#include "bench/peers/fftw_api.hpp"
#include "bench/peers/fftw_planning.hpp"
#include "bench/peers/fftw_workloads.hpp"
#include "bench/peers/layout_peer.hpp"
#include "bench/peers/peers.hpp"

namespace poolfft::bench {
namespace {

template <class Real>
Contender::Traits traits_of(const char* name, const FftwPlanner<Real>& planner, const Stopwatch& planning) {
  return {.name = name,
          .configuration =
              fmt::format("{}, MEASURE, threads: {}", POOLFFT_FFTW(Real, version), planner.threads()),
          .planning_seconds = planning.seconds(),
          .runs_on_thread_pool = planner.uses_thread_pool()};
}

std::vector<fftw_iodim64> guru_dimensions(const std::vector<Dimension>& dimensions) {
  std::vector<fftw_iodim64> list;
  list.reserve(dimensions.size());
  for (const Dimension& own : dimensions) list.push_back({own.length, own.input_stride, own.output_stride});
  return list;
}

template <class Real>
FftwPlan<Real> plan_layout(const Problem& problem, const Layout& layout) {
  using Complex = FftwComplex<Real>;
  const std::vector<fftw_iodim64> axes = guru_dimensions(layout.transformed);
  const std::vector<fftw_iodim64> loops = guru_dimensions(layout.repeated);
  const auto plan_with = [&](auto planner, auto... arguments) {
    return owned_plan<Real>(planner(static_cast<int>(axes.size()), axes.data(),
                                    static_cast<int>(loops.size()), loops.data(), arguments...,
                                    FFTW_MEASURE));
  };
  auto* const reals = static_cast<Real*>(layout.input.data);
  if (problem.is_trigonometric()) {
    constexpr std::array known{FFTW_REDFT00, FFTW_REDFT10, FFTW_REDFT01, FFTW_REDFT11,
                               FFTW_RODFT00, FFTW_RODFT10, FFTW_RODFT01, FFTW_RODFT11};
    std::vector<fftw_r2r_kind> kinds;
    kinds.reserve(axes.size());
    for (const Dimension& axis : layout.transformed)
      kinds.push_back(known[static_cast<int>(axis.kind) - static_cast<int>(AxisKind::dct1)]);
    return plan_with(POOLFFT_FFTW(Real, plan_guru64_r2r), reals, static_cast<Real*>(layout.output.data),
                     kinds.data());
  }
  auto* const modes = static_cast<Complex*>(layout.output.data);
  if (is_real(problem.type)) return plan_with(POOLFFT_FFTW(Real, plan_guru64_dft_r2c), reals, modes);
  return plan_with(POOLFFT_FFTW(Real, plan_guru64_dft), static_cast<Complex*>(layout.input.data), modes,
                   FFTW_FORWARD);
}

template <class Real>
std::unique_ptr<Contender> make_one_transform(const Arena& arena, bool is_serial) {
  const Layout layout{arena.problem};
  const FftwPlanner<Real> planner{arena.thread_pool, is_serial};
  const FftwWisdomFile<Real> wisdom{arena.settings.fftw_wisdom};
  const Stopwatch planning;
  const FftwPlan<Real> plan = plan_layout<Real>(arena.problem, layout);
  Contender::Traits traits = traits_of(is_serial ? "fftw-serial" : "fftw", planner, planning);
  wisdom.save();
  if (!plan) return nullptr;
  return std::make_unique<LayoutPeer>(std::move(traits), layout, [plan] {
    POOLFFT_FFTW(Real, execute)(plan.get());
  });
}

std::unique_ptr<Contender> make_round_trips(const Arena& arena) {
  const Problem& problem = arena.problem;
  const Index3 spectrum = spectrum_shape(problem.type, problem.shape);
  const Index3 stored{spectrum[0], spectrum[1], 2 * spectrum[2]};
  FftwTransforms transforms = allocate_fftw_arrays(arena, spectrum.product() * Index{sizeof(fftw_complex)},
                                                   {nullptr, {.shape = problem.shape}, dense_strides(stored)},
                                                   {nullptr, {.shape = spectrum}, dense_strides(spectrum)});
  std::array<fftw_iodim64, 3> there{};
  std::array<fftw_iodim64, 3> back{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    there[axis] = {problem.shape[axis], transforms.physical.strides[axis], transforms.spectrum.strides[axis]};
    back[axis] = {there[axis].n, there[axis].os, there[axis].is};
  }
  auto* const input = static_cast<double*>(transforms.input.get());
  auto* const modes = static_cast<fftw_complex*>(transforms.output.get());

  const FftwPlanner<double> planner{arena.thread_pool};
  const FftwWisdomFile<double> wisdom{arena.settings.fftw_wisdom};
  const Stopwatch planning;
  const FftwPlan<double> forward =
      owned_plan<double>(fftw_plan_guru64_dft_r2c(3, there.data(), 0, nullptr, input, modes, FFTW_MEASURE));
  const FftwPlan<double> backward = owned_plan<double>(fftw_plan_guru64_dft_c2r(
      3, back.data(), 0, nullptr, modes, reinterpret_cast<double*>(modes), FFTW_MEASURE));
  Contender::Traits traits = traits_of("fftw", planner, planning);
  wisdom.save();
  if (!forward || !backward) return nullptr;

  transforms.forward = [forward](void* from, void* to) {
    fftw_execute_dft_r2c(forward.get(), static_cast<double*>(from), static_cast<fftw_complex*>(to));
  };
  transforms.backward = [backward](void* array) {
    fftw_execute_dft_c2r(backward.get(), static_cast<fftw_complex*>(array), static_cast<double*>(array));
  };
  return make_fftw_workload(arena, std::move(traits), std::move(transforms));
}

std::unique_ptr<Contender> make_one_transform(const Arena& arena, bool is_serial) {
  return is_single(arena.problem.type) ? make_one_transform<float>(arena, is_serial)
                                       : make_one_transform<double>(arena, is_serial);
}

}  // namespace

std::unique_ptr<Contender> make_fftw(const Arena& arena) {
  return arena.problem.workload == Workload::transform ? make_one_transform(arena, false)
                                                       : make_round_trips(arena);
}

std::unique_ptr<Contender> make_fftw_serial(const Arena& arena) { return make_one_transform(arena, true); }

}  // namespace poolfft::bench
