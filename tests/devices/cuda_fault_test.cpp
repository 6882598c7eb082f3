// Plans on a GPU that fails, fills up or is reset.
#include "cuda_rig.hpp"
#include "plan_rig.hpp"

namespace poolfft {
namespace {

class EmulatedFaults : public OnEmulator {
 protected:
  static constexpr Index3 shape{12, 16, 20};

  [[nodiscard]] bool is_spectrum(std::span<const Complex> result) const {
    return oracle::relative_error(result,
                                  oracle::transform(oracle::exact(values), shape, oracle::Sign::forward)) <=
           oracle::error_bound<Complex>(shape.product());
  }

  const std::vector<Complex> values = oracle::random_values<Complex>(shape.product(), 1);
};

TEST_F(EmulatedFaults, AnErrorNamesTheCallInCudasOwnWords) {
  const Runtime runtime;
  const Plan<Complex> plan{runtime, shape};
  const DeviceArray field{values};
  const auto forward = [&] { plan.forward(field.data(), field.data()); };
  emulator->settings.transforms_until_refusal = 0;
  EXPECT_TRUE(refuses(ErrorKind::failure, forward, "cufftExec failed: CUFFT_EXEC_FAILED"));

  emulator->settings.transforms_until_fault = 0;
  forward();
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
  EXPECT_TRUE(refuses(ErrorKind::failure, forward, "failed: an illegal memory access was encountered"));
}

TEST_F(EmulatedFaults, TheCoresTakeOverAfterALateError) {
  for (const Arrays arrays : {Arrays::host, Arrays::library}) {
    const TestJob job{{.workers = 1, .devices = "cpu,cuda", .policy = "owner"}};
    emulator->settings.transforms_until_fault = 0;
    EXPECT_TRUE(is_right(job, {.shape = shape, .arrays = arrays, .options = {.grain = 20}}));
    EXPECT_EQ(reset_devices(), 1);
  }
}

TEST_F(EmulatedFaults, ALateErrorSparesTheClaimThatWasLeaving) {
  for (const Arrays arrays : {Arrays::host, Arrays::library}) {
    const TestJob job{{.devices = "cuda"}};
    emulator->settings.transforms_until_fault = 1;
    EXPECT_TRUE(is_right(job, {.shape = shape, .arrays = arrays, .options = {.grain = 20}}));
    EXPECT_EQ(reset_devices(), 1);
  }
}

TEST_F(EmulatedFaults, AGraphOnTwoGpusGivesNeitherTheOthersMemory) {
  const Runtime runtime;
  const Plan<Complex> plan{runtime, shape};
  std::vector<Complex> expected = values;
  plan.convolve(expected, expected, multiply_by(values));

  std::vector<DeviceArray<Complex>> fields;
  std::vector<DeviceArray<Complex>> factors;
  Graph graph{runtime};
  for (const int device : {0, 1}) {
    cudaSetDevice(device);
    Complex* const field = fields.emplace_back(values).data();
    graph.convolve(plan, field, field, multiply_by(factors.emplace_back(values).data()));
  }
  runtime.submit(graph).wait();
  for (const int device : {0, 1}) {
    cudaSetDevice(device);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    EXPECT_LE(oracle::relative_error(fields[device].download(), oracle::exact(expected)), 1e-14);
  }
}

TEST_F(EmulatedFaults, PlansOutliveAReset) {
  const TestJob job{{.workers = 1, .devices = "cpu,cuda", .policy = "owner"}};
  const Plan<Complex> plan{job.runtime, shape, {.grain = 20}};
  for (int round = 0; round < 3; ++round) {
    std::vector<Complex> on_host = values;
    plan.forward(on_host.data(), on_host.data());
    EXPECT_TRUE(is_spectrum(on_host));
    EXPECT_EQ(tasks_on(plan.statistics(), "cuda") > 0, round == 0);
    {
      const DeviceArray field{values};
      plan.forward(field.data(), field.data());
      EXPECT_TRUE(is_spectrum(field.download()));
    }
    const TestJob newer{{.devices = "cuda"}};
    EXPECT_TRUE(is_right(newer, {.shape = shape}));
    EXPECT_GT(tasks_on(run(newer, {.shape = shape}).statistics, "cuda"), 0);
    reset_devices();
  }
}

TEST_F(EmulatedFaults, DeviceArraysStayWithinTheLimitWhateverTheDevices) {
  const DeviceArray field{values};
  const auto limit = static_cast<Index>(field.bytes() / 2);
  const Runtime runtime{{.device_memory = limit}};
  const Plan<Complex> plan{runtime, shape, {.grain = 20}};
  plan.forward(field.data(), field.data());
  EXPECT_TRUE(is_spectrum(field.download()));
  EXPECT_EQ(tasks_on(plan.statistics(), "cuda"), plan.statistics().tasks());

  field.upload(values);
  Plan<Complex>{runtime, shape}.forward(field.data(), field.data());
  EXPECT_TRUE(is_spectrum(field.download()));
  EXPECT_LE(emulator->counts.peak_bytes, field.bytes() + limit + 1);
}

}  // namespace
}  // namespace poolfft
