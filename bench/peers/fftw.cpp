// Threaded FFTW in one process.
#include <fmt/core.h>

#include <array>

#include "bench/harness/element_type.hpp"
#include "bench/harness/stopwatch.hpp"
#include "bench/peers/fftw_api.hpp"
#include "bench/peers/fftw_planning.hpp"
#include "bench/peers/fftw_workloads.hpp"
#include "bench/peers/peers.hpp"

namespace poolfft::bench {
namespace {

template <class Real>
std::unique_ptr<Contender> make_threaded_contender(const Arena& arena) {
  using Complex = FftwComplex<Real>;
  const Problem& problem = arena.problem;
  const bool real = is_real(problem.type);
  const bool is_round_trip = problem.workload != Workload::transform;
  const Index3 spectrum = spectrum_shape(problem.type, problem.shape);
  Index3 stored = problem.shape;
  if (real && (problem.in_place || is_round_trip)) stored[2] = 2 * spectrum[2];
  FftwTransforms transforms = allocate_fftw_arrays(arena, spectrum.product() * Index{sizeof(Complex)},
                                                   {nullptr, {.shape = problem.shape}, dense_strides(stored)},
                                                   {nullptr, {.shape = spectrum}, dense_strides(spectrum)});
  std::array<fftw_iodim64, 3> there{};
  std::array<fftw_iodim64, 3> back{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    there[axis] = {problem.shape[axis], transforms.physical.strides[axis], transforms.spectrum.strides[axis]};
    back[axis] = {there[axis].n, there[axis].os, there[axis].is};
  }
  void* const input = transforms.input.get();
  auto* const modes = static_cast<Complex*>(transforms.output.get());

  const FftwPlanner<Real> planner{arena.thread_pool};
  const FftwWisdomFile<Real> wisdom{arena.settings.fftw_wisdom};
  const Stopwatch planning;
  const FftwPlan<Real> forward = owned_plan<Real>(
      real ? POOLFFT_FFTW(Real, plan_guru64_dft_r2c)(3, there.data(), 0, nullptr, static_cast<Real*>(input),
                                                     modes, FFTW_MEASURE)
           : POOLFFT_FFTW(Real, plan_guru64_dft)(3, there.data(), 0, nullptr, static_cast<Complex*>(input),
                                                 modes, FFTW_FORWARD, FFTW_MEASURE));
  FftwPlan<Real> backward;
  if (is_round_trip) {
    backward = owned_plan<Real>(POOLFFT_FFTW(Real, plan_guru64_dft_c2r)(
        3, back.data(), 0, nullptr, modes, reinterpret_cast<Real*>(modes), FFTW_MEASURE));
  }
  Contender::Traits traits{.name = "fftw",
                           .configuration = fmt::format("{}, MEASURE, threads: {}",
                                                        POOLFFT_FFTW(Real, version), planner.threads()),
                           .planning_seconds = planning.seconds(),
                           .runs_on_thread_pool = planner.uses_thread_pool()};
  wisdom.save();
  if (!forward || (is_round_trip && !backward)) return nullptr;

  transforms.forward = [forward, real](void* from, void* to) {
    real ? POOLFFT_FFTW(Real, execute_dft_r2c)(forward.get(), static_cast<Real*>(from),
                                               static_cast<Complex*>(to))
         : POOLFFT_FFTW(Real, execute_dft)(forward.get(), static_cast<Complex*>(from),
                                           static_cast<Complex*>(to));
  };
  transforms.backward = [backward](void* array) {
    POOLFFT_FFTW(Real, execute_dft_c2r)
    (backward.get(), static_cast<Complex*>(array), static_cast<Real*>(array));
  };
  return make_fftw_workload(arena, std::move(traits), std::move(transforms));
}

}  // namespace

std::unique_ptr<Contender> make_fftw(const Arena& arena) {
  return is_single(arena.problem.type) ? make_threaded_contender<float>(arena)
                                       : make_threaded_contender<double>(arena);
}

}  // namespace poolfft::bench
