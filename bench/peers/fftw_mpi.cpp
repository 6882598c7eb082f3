// FFTW-MPI, on the only layout that it has: slabs along z, or along y for a transposed spectrum.
#include <fftw3-mpi.h>
#include <fmt/core.h>

#include <array>
#include <optional>

#include "bench/harness/element_type.hpp"
#include "bench/harness/pages.hpp"
#include "bench/harness/stopwatch.hpp"
#include "bench/peers/fftw_api.hpp"
#include "bench/peers/fftw_planning.hpp"
#include "bench/peers/fftw_workloads.hpp"
#include "bench/peers/peers.hpp"

namespace poolfft::bench {
namespace {

/// This rank's arrays, without their data.
struct Slabs {
  Index bytes = 0;
  Field physical{};
  Field spectrum{};
};

template <class Real>
Slabs slabs_of(const Job& job, const Problem& problem) {
  const Index3 spectrum = spectrum_shape(problem.type, problem.shape);
  const auto [nz, ny, modes] = spectrum;
  std::ptrdiff_t planes = 0;
  std::ptrdiff_t first_plane = 0;
  std::ptrdiff_t rows = 0;
  std::ptrdiff_t first_row = 0;
  const Index elements = POOLFFT_FFTW(Real, mpi_local_size_3d_transposed)(
      nz, ny, modes, job.communicator(), &planes, &first_plane, &rows, &first_row);
  // Real rows are padded even out of place.
  const Index pitch = is_real(problem.type) ? 2 * modes : modes;
  return {elements * element_bytes(spectrum_type(problem.type)),
          {nullptr, {{first_plane, 0, 0}, {planes, ny, problem.shape[2]}}, {ny * pitch, pitch, 1}},
          problem.plan.free_output
              ? Field{nullptr, {{0, first_row, 0}, {nz, rows, modes}}, {modes, nz * modes, 1}}
              : Field{nullptr, {{first_plane, 0, 0}, {planes, ny, modes}}, dense_strides(spectrum)}};
}

/// Calls `make_plans` with the slabs and two arrays for them, and says in `traits` how it went. Returns the
/// arrays.
template <class Real, class MakePlans>
std::array<std::shared_ptr<void>, 2> plan_with_wisdom(const Arena& arena, Contender::Traits& traits,
                                                      const MakePlans& make_plans) {
  const Job& job = arena.job;
  const FftwPlanner<Real> planner{arena.thread_pool};
  POOLFFT_FFTW(Real, mpi_init)();
  const Slabs slabs = slabs_of<Real>(job, arena.problem);
  std::shared_ptr<void> input;
  std::shared_ptr<void> output;
  std::optional<FftwWisdomFile<Real>> wisdom;
  job.agree([&] {
    output = allocate_pages(arena.problem, slabs.bytes);
    input = forward_is_in_place(arena.problem) ? output : allocate_pages(arena.problem, slabs.bytes);
    wisdom.emplace(job.is_first() ? arena.settings.fftw_wisdom : "");
  });
  POOLFFT_FFTW(Real, mpi_broadcast_wisdom)(job.communicator());
  const Stopwatch planning;
  make_plans(slabs, input.get(), output.get());
  traits.planning_seconds = planning.seconds();
  POOLFFT_FFTW(Real, mpi_gather_wisdom)(job.communicator());
  job.agree([&] { wisdom->save(); });

  traits.runs_on_thread_pool = planner.uses_thread_pool();
  traits.name = "fftw-mpi";
  traits.configuration =
      fmt::format("{}, MEASURE, slabs{}, threads: {}", POOLFFT_FFTW(Real, version),
                  arena.problem.plan.free_output ? ", TRANSPOSED_OUT" : "", planner.threads());
  return {input, output};
}

template <class Real>
class FftwMpi final : public Contender {
 public:
  explicit FftwMpi(const Arena& arena) {
    arrays_ = plan_with_wisdom<Real>(arena, traits_, [&](const Slabs& slabs, void* input, void* output) {
      traits_.input = {input, slabs.physical.box, slabs.physical.strides};
      traits_.output = {output, slabs.spectrum.box, slabs.spectrum.strides};
      plan_ = make_plan(arena.job, arena.problem);
    });
  }

  [[nodiscard]] bool planned() const { return plan_ != nullptr; }
  void forward() override { POOLFFT_FFTW(Real, execute)(plan_.get()); }

 private:
  [[nodiscard]] FftwPlan<Real> make_plan(const Job& job, const Problem& problem) const {
    const auto [nz, ny, nx] = problem.shape;
    const unsigned flags = FFTW_MEASURE | (problem.plan.free_output ? FFTW_MPI_TRANSPOSED_OUT : 0U);
    auto* const output = static_cast<FftwComplex<Real>*>(traits_.output.data);
    if (is_real(problem.type)) {
      return FftwPlan<Real>{POOLFFT_FFTW(Real, mpi_plan_dft_r2c_3d)(
          nz, ny, nx, static_cast<Real*>(traits_.input.data), output, job.communicator(), flags)};
    }
    return FftwPlan<Real>{
        POOLFFT_FFTW(Real, mpi_plan_dft_3d)(nz, ny, nx, static_cast<FftwComplex<Real>*>(traits_.input.data),
                                            output, job.communicator(), FFTW_FORWARD, flags)};
  }

  std::array<std::shared_ptr<void>, 2> arrays_;
  FftwPlan<Real> plan_;
};

std::unique_ptr<Contender> make_workload(const Arena& arena) {
  const Index3& shape = arena.problem.shape;
  const bool is_transposed = arena.problem.plan.free_output;
  Contender::Traits traits;
  FftwRoundTrip transforms;
  std::shared_ptr<fftw_plan_s> forward;
  std::shared_ptr<fftw_plan_s> backward;
  plan_with_wisdom<double>(arena, traits, [&](const Slabs& slabs, void* from, void* to) {
    transforms = {slabs.bytes, slabs.physical, slabs.spectrum};
    auto* const modes = static_cast<fftw_complex*>(to);
    forward = FftwPlan<double>{fftw_mpi_plan_dft_r2c_3d(
        shape[0], shape[1], shape[2], static_cast<double*>(from), modes, arena.job.communicator(),
        FFTW_MEASURE | (is_transposed ? FFTW_MPI_TRANSPOSED_OUT : 0U))};
    backward = FftwPlan<double>{fftw_mpi_plan_dft_c2r_3d(
        shape[0], shape[1], shape[2], modes, static_cast<double*>(to), arena.job.communicator(),
        FFTW_MEASURE | (is_transposed ? FFTW_MPI_TRANSPOSED_IN : 0U))};
  });
  if (arena.job.any(!forward || !backward)) return nullptr;
  transforms.forward = [forward](void* from, void* to) {
    fftw_mpi_execute_dft_r2c(forward.get(), static_cast<double*>(from), static_cast<fftw_complex*>(to));
  };
  transforms.backward = [backward](void* array) {
    fftw_mpi_execute_dft_c2r(backward.get(), static_cast<fftw_complex*>(array), static_cast<double*>(array));
  };
  return make_fftw_workload(arena, std::move(traits), std::move(transforms));
}

}  // namespace

std::unique_ptr<Contender> make_fftw_mpi(const Arena& arena) {
  // FFTW-MPI drops axes of length 1, and then uses other layouts than it has announced.
  if (arena.problem.is_flat()) return nullptr;
  if (arena.problem.workload != Workload::transform) return make_workload(arena);
  return with_element_type(arena.problem.type, [&]<class T>(T) -> std::unique_ptr<Contender> {
    auto peer = std::make_unique<FftwMpi<RealOf<T>>>(arena);
    return arena.job.any(!peer->planned()) ? nullptr : std::move(peer);
  });
}

}  // namespace poolfft::bench
