// Plain cuFFT on one GPU. For host data, each call copies in from pinned memory and out again.
#include "bench/harness/cuda.hpp"
#include "bench/harness/device_arrays.hpp"
#include "bench/harness/element_type.hpp"
#include "bench/harness/stopwatch.hpp"
#include "bench/peers/peers.hpp"

namespace poolfft::bench {
namespace {

/// In place, rows of reals are padded to those of the spectrum.
Index3 stored_input_shape(const Problem& problem) {
  Index3 stored = problem.shape;
  if (problem.in_place && is_real(problem.type))
    stored[2] = 2 * spectrum_shape(problem.type, problem.shape)[2];
  return stored;
}

class Cufft final : public Contender {
 public:
  explicit Cufft(const Problem& problem)
      : copies_(!problem.device_arrays),
        arrays_(problem, stored_input_shape(problem).product() * element_bytes(problem.type),
                spectrum_shape(problem.type, problem.shape).product() *
                    element_bytes(spectrum_type(problem.type))),
        fft_(problem) {
    const Index3 spectrum = spectrum_shape(problem.type, problem.shape);
    traits_.planning_seconds = planning_.seconds();
    traits_.name = "cufft";
    traits_.configuration =
        cuda::Fft::version() + (copies_ ? ", with copies from pinned memory" : ", device data");
    traits_.runs_on_thread_pool = false;
    traits_.input = {
        arrays_.input().on_host.get(), {.shape = problem.shape}, dense_strides(stored_input_shape(problem))};
    traits_.output = {arrays_.output().on_host.get(), {.shape = spectrum}, dense_strides(spectrum)};
    if (!copies_) traits_.device_arrays = &arrays_;
  }

  [[nodiscard]] bool planned() const { return fft_.is_planned(); }

  void forward() override {
    if (copies_) arrays_.upload();
    fft_.forward(arrays_.input().on_device.get(), arrays_.output().on_device.get());
    if (!copies_) return;
    arrays_.download();
    DeviceArrays::wait();
  }

 private:
  bool copies_;
  DeviceArrays arrays_;
  Stopwatch planning_;
  cuda::Fft fft_;
};

}  // namespace

std::unique_ptr<Contender> make_cufft(const Arena& arena) {
  auto peer = std::make_unique<Cufft>(arena.problem);
  return peer->planned() ? std::move(peer) : nullptr;
}

}  // namespace poolfft::bench
