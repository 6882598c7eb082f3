// FFTW-MPI, on the only layout that it has: slabs along z, or along y for a transposed spectrum.
#include <fftw3-mpi.h>
#include <fmt/core.h>

#include <optional>

#include "bench/harness/element_type.hpp"
#include "bench/harness/stopwatch.hpp"
#include "bench/peers/fftw_api.hpp"
#include "bench/peers/fftw_planning.hpp"
#include "bench/peers/fftw_workloads.hpp"
#include "bench/peers/peers.hpp"

namespace poolfft::bench {
namespace {

template <class Real>
FftwTransforms allocate_slabs(const Arena& arena) {
  const Problem& problem = arena.problem;
  const Index3 spectrum = spectrum_shape(problem.type, problem.shape);
  const auto [nz, ny, modes] = spectrum;
  std::ptrdiff_t planes = 0;
  std::ptrdiff_t first_plane = 0;
  std::ptrdiff_t rows = 0;
  std::ptrdiff_t first_row = 0;
  const Index elements = POOLFFT_FFTW(Real, mpi_local_size_3d_transposed)(
      nz, ny, modes, arena.job.communicator(), &planes, &first_plane, &rows, &first_row);
  // Real rows are padded even out of place.
  const Index pitch = is_real(problem.type) ? 2 * modes : modes;
  return allocate_fftw_arrays(
      arena, elements * element_bytes(spectrum_type(problem.type)),
      {nullptr, {{first_plane, 0, 0}, {planes, ny, problem.shape[2]}}, {ny * pitch, pitch, 1}},
      problem.plan.free_output
          ? Field{nullptr, {{0, first_row, 0}, {nz, rows, modes}}, {modes, nz * modes, 1}}
          : Field{nullptr, {{first_plane, 0, 0}, {planes, ny, modes}}, dense_strides(spectrum)});
}

template <class Real>
std::unique_ptr<Contender> make_contender(const Arena& arena) {
  using Complex = FftwComplex<Real>;
  const Job& job = arena.job;
  const auto [nz, ny, nx] = arena.problem.shape;
  const bool real = is_real(arena.problem.type);
  const bool is_round_trip = arena.problem.workload != Workload::transform;
  const bool is_transposed = arena.problem.plan.free_output;
  const unsigned there = FFTW_MEASURE | (is_transposed ? FFTW_MPI_TRANSPOSED_OUT : 0U);
  const unsigned back = FFTW_MEASURE | (is_transposed ? FFTW_MPI_TRANSPOSED_IN : 0U);

  const FftwPlanner<Real> planner{arena.thread_pool};
  POOLFFT_FFTW(Real, mpi_init)();
  FftwTransforms transforms = allocate_slabs<Real>(arena);
  void* const input = transforms.input.get();
  auto* const modes = static_cast<Complex*>(transforms.output.get());
  std::optional<FftwWisdomFile<Real>> wisdom;
  job.agree([&] { wisdom.emplace(job.is_first() ? arena.settings.fftw_wisdom : ""); });
  POOLFFT_FFTW(Real, mpi_broadcast_wisdom)(job.communicator());
  const Stopwatch planning;
  const FftwPlan<Real> forward = owned_plan<Real>(
      real ? POOLFFT_FFTW(Real, mpi_plan_dft_r2c_3d)(nz, ny, nx, static_cast<Real*>(input), modes,
                                                     job.communicator(), there)
           : POOLFFT_FFTW(Real, mpi_plan_dft_3d)(nz, ny, nx, static_cast<Complex*>(input), modes,
                                                 job.communicator(), FFTW_FORWARD, there));
  FftwPlan<Real> backward;
  if (is_round_trip) {
    backward = owned_plan<Real>(POOLFFT_FFTW(Real, mpi_plan_dft_c2r_3d)(
        nz, ny, nx, modes, reinterpret_cast<Real*>(modes), job.communicator(), back));
  }
  Contender::Traits traits{
      .name = "fftw-mpi",
      .configuration = fmt::format("{}, MEASURE, slabs{}, threads: {}", POOLFFT_FFTW(Real, version),
                                   is_transposed ? ", TRANSPOSED_OUT" : "", planner.threads()),
      .planning_seconds = planning.seconds(),
      .runs_on_thread_pool = planner.uses_thread_pool()};
  POOLFFT_FFTW(Real, mpi_gather_wisdom)(job.communicator());
  job.agree([&] { wisdom->save(); });
  if (job.any(!forward || (is_round_trip && !backward))) return nullptr;

  transforms.forward = [forward, real](void* from, void* to) {
    real ? POOLFFT_FFTW(Real, mpi_execute_dft_r2c)(forward.get(), static_cast<Real*>(from),
                                                   static_cast<Complex*>(to))
         : POOLFFT_FFTW(Real, mpi_execute_dft)(forward.get(), static_cast<Complex*>(from),
                                               static_cast<Complex*>(to));
  };
  transforms.backward = [backward](void* array) {
    POOLFFT_FFTW(Real, mpi_execute_dft_c2r)
    (backward.get(), static_cast<Complex*>(array), static_cast<Real*>(array));
  };
  return make_fftw_workload(arena, std::move(traits), std::move(transforms));
}

}  // namespace

std::unique_ptr<Contender> make_fftw_mpi(const Arena& arena) {
  // FFTW-MPI drops axes of length 1, and then uses other layouts than it has announced.
  if (arena.problem.is_flat()) return nullptr;
  return is_single(arena.problem.type) ? make_contender<float>(arena) : make_contender<double>(arena);
}

}  // namespace poolfft::bench
