// Threaded FFTW in one process.
#include <fmt/core.h>

#include <array>

#include "bench/harness/element_type.hpp"
#include "bench/harness/pages.hpp"
#include "bench/harness/stopwatch.hpp"
#include "bench/peers/fftw_api.hpp"
#include "bench/peers/fftw_planning.hpp"
#include "bench/peers/fftw_workloads.hpp"
#include "bench/peers/peers.hpp"

namespace poolfft::bench {
namespace {

/// Calls `make_plans`, and says in `traits` how it went.
template <class Real>
void plan_with_wisdom(const Arena& arena, Contender::Traits& traits,
                      const std::function<void()>& make_plans) {
  const FftwPlanner<Real> planner{arena.thread_pool};
  const FftwWisdomFile<Real> wisdom{arena.settings.fftw_wisdom};
  const Stopwatch planning;
  make_plans();
  traits.planning_seconds = planning.seconds();
  wisdom.save();

  traits.runs_on_thread_pool = planner.uses_thread_pool();
  traits.name = "fftw";
  traits.configuration =
      fmt::format("{}, MEASURE, threads: {}", POOLFFT_FFTW(Real, version), planner.threads());
}

template <class Real>
class Fftw final : public Contender {
 public:
  explicit Fftw(const Arena& arena) {
    const Problem& problem = arena.problem;
    const Index3 spectrum = spectrum_shape(problem.type, problem.shape);
    output_ = allocate_pages(problem, spectrum.product() * element_bytes(spectrum_type(problem.type)));
    input_ = problem.in_place
                 ? output_
                 : allocate_pages(problem, problem.shape.product() * element_bytes(problem.type));
    Index3 stored = problem.shape;
    if (problem.in_place && is_real(problem.type)) stored[2] = 2 * spectrum[2];
    traits_.input = {input_.get(), {.shape = problem.shape}, dense_strides(stored)};
    traits_.output = {output_.get(), {.shape = spectrum}, dense_strides(spectrum)};
    plan_with_wisdom<Real>(arena, traits_, [&] { plan_ = make_plan(problem); });
  }

  [[nodiscard]] bool planned() const { return plan_ != nullptr; }
  void forward() override { POOLFFT_FFTW(Real, execute)(plan_.get()); }

 private:
  [[nodiscard]] FftwPlan<Real> make_plan(const Problem& problem) const {
    std::array<fftw_iodim64, 3> axes{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      axes[axis] = {problem.shape[axis], traits_.input.strides[axis], traits_.output.strides[axis]};
    }
    auto* const output = static_cast<FftwComplex<Real>*>(output_.get());
    if (is_real(problem.type)) {
      return FftwPlan<Real>{POOLFFT_FFTW(Real, plan_guru64_dft_r2c)(
          3, axes.data(), 0, nullptr, static_cast<Real*>(input_.get()), output, FFTW_MEASURE)};
    }
    return FftwPlan<Real>{POOLFFT_FFTW(Real, plan_guru64_dft)(3, axes.data(), 0, nullptr,
                                                              static_cast<FftwComplex<Real>*>(input_.get()),
                                                              output, FFTW_FORWARD, FFTW_MEASURE)};
  }

  std::shared_ptr<void> input_;
  std::shared_ptr<void> output_;
  FftwPlan<Real> plan_;
};

std::unique_ptr<Contender> make_workload(const Arena& arena) {
  const Problem& problem = arena.problem;
  const Index3 spectrum = spectrum_shape(problem.type, problem.shape);
  FftwRoundTrip transforms{
      spectrum.product() * Index{sizeof(fftw_complex)},
      {nullptr, {.shape = problem.shape}, dense_strides({spectrum[0], spectrum[1], 2 * spectrum[2]})},
      {nullptr, {.shape = spectrum}, dense_strides(spectrum)}};
  std::array<fftw_iodim64, 3> there{};
  std::array<fftw_iodim64, 3> back{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    there[axis] = {problem.shape[axis], transforms.physical.strides[axis], transforms.spectrum.strides[axis]};
    back[axis] = {there[axis].n, there[axis].os, there[axis].is};
  }

  Contender::Traits traits;
  std::shared_ptr<fftw_plan_s> forward;
  std::shared_ptr<fftw_plan_s> backward;
  plan_with_wisdom<double>(arena, traits, [&] {
    const std::shared_ptr<void> to = allocate_pages(problem, transforms.bytes);
    const std::shared_ptr<void> from =
        forward_is_in_place(problem) ? to : allocate_pages(problem, transforms.bytes);
    auto* const modes = static_cast<fftw_complex*>(to.get());
    forward = FftwPlan<double>{fftw_plan_guru64_dft_r2c(
        3, there.data(), 0, nullptr, static_cast<double*>(from.get()), modes, FFTW_MEASURE)};
    backward = FftwPlan<double>{fftw_plan_guru64_dft_c2r(3, back.data(), 0, nullptr, modes,
                                                         static_cast<double*>(to.get()), FFTW_MEASURE)};
  });
  if (!forward || !backward) return nullptr;
  transforms.forward = [forward](void* from, void* to) {
    fftw_execute_dft_r2c(forward.get(), static_cast<double*>(from), static_cast<fftw_complex*>(to));
  };
  transforms.backward = [backward](void* array) {
    fftw_execute_dft_c2r(backward.get(), static_cast<fftw_complex*>(array), static_cast<double*>(array));
  };
  return make_fftw_workload(arena, std::move(traits), std::move(transforms));
}

}  // namespace

std::unique_ptr<Contender> make_fftw(const Arena& arena) {
  if (arena.problem.workload != Workload::transform) return make_workload(arena);
  return with_element_type(arena.problem.type, [&]<class T>(T) -> std::unique_ptr<Contender> {
    auto peer = std::make_unique<Fftw<RealOf<T>>>(arena);
    return peer->planned() ? std::move(peer) : nullptr;
  });
}

}  // namespace poolfft::bench
