// What only a CUDA program can do: its own allocations, streams and pinned memory.
#include <atomic>
#include <chrono>
#include <thread>

#include "cuda_rig.hpp"
#include "plan_rig.hpp"

namespace poolfft {
namespace {

class CudaHost : public testing::Test {
 protected:
  static constexpr Index3 shape{12, 16, 20};
  static constexpr std::size_t bytes = shape.product() * sizeof(Complex);

  void SetUp() override {
    constexpr auto cuda = codelets::DeviceKind::cuda;
    if (codelets::list_devices(cuda).empty())
      GTEST_SKIP() << "no cuda device: " << codelets::why_no_devices(cuda);
    ASSERT_EQ(cudaMalloc(&on_device, bytes), cudaSuccess);
    ASSERT_EQ(cudaHostAlloc(&pinned, bytes, cudaHostAllocDefault), cudaSuccess);
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    std::ranges::copy(values, static_cast<Complex*>(pinned));
  }

  void TearDown() override {
    if (stream == nullptr) return;
    EXPECT_EQ(cudaGetLastError(), cudaSuccess) << "an error of ours is left for the host";
    cudaStreamDestroy(stream);
    cudaFreeHost(pinned);
    cudaFree(on_device);
  }

  void expect_pinned_holds_spectrum() const {
    const std::span result{static_cast<const Complex*>(pinned), values.size()};
    EXPECT_LE(oracle::relative_error(result,
                                     oracle::transform(oracle::exact(values), shape, oracle::Sign::forward)),
              oracle::error_bound<Complex>(shape.product()));
  }

  const std::vector<Complex> values = oracle::random_values<Complex>(shape.product(), 1);
  void* on_device = nullptr;
  void* pinned = nullptr;
  cudaStream_t stream = nullptr;
};

TEST_F(CudaHost, OnlyDeviceMemoryHasADevice) {
  EXPECT_NE(codelets::device_holding(static_cast<std::byte*>(on_device) + bytes - 1), nullptr);
  EXPECT_EQ(codelets::device_holding(pinned), nullptr);
  EXPECT_EQ(codelets::device_holding(values.data()), nullptr);
}

TEST_F(CudaHost, ATransformTakesItsPlaceInTheCallersStream) {
  const Runtime runtime;
  const Plan<Complex> plan{runtime, shape};
  auto* const data = static_cast<Complex*>(on_device);
  // The first call plans and allocates, which may wait for the device.
  plan.forward(data, data, {.stream = stream});
  ASSERT_EQ(cudaStreamSynchronize(stream), cudaSuccess);

  // Holds the stream until the call has returned, or has clearly waited for it.
  struct Gate {
    std::atomic<bool> is_open = false;
    std::atomic<bool> has_given_up = false;
  } gate;
  const auto hold = [](void* argument) {
    Gate& held = *static_cast<Gate*>(argument);
    for (int wait = 0; wait < 5000 && !held.is_open; ++wait)
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    held.has_given_up = !held.is_open;
  };
  EXPECT_EQ(cudaLaunchHostFunc(stream, hold, &gate), cudaSuccess);
  EXPECT_EQ(cudaMemcpyAsync(on_device, pinned, bytes, cudaMemcpyHostToDevice, stream), cudaSuccess);
  plan.forward(data, data, {.stream = stream});
  EXPECT_EQ(cudaMemcpyAsync(pinned, on_device, bytes, cudaMemcpyDeviceToHost, stream), cudaSuccess);
  gate.is_open = true;
  EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
  EXPECT_FALSE(gate.has_given_up);
  expect_pinned_holds_spectrum();
}

TEST_F(CudaHost, ItsOwnPinnedMemoryIsRight) {
  const Runtime runtime{{.devices = "cuda"}};
  auto* const data = static_cast<Complex*>(pinned);
  Plan<Complex>{runtime, shape, {.grain = 40}}.forward(data, data);
  expect_pinned_holds_spectrum();
}

TEST_F(CudaHost, ManagedMemoryWithoutAStreamHoldsTheResultOnReturn) {
  const Runtime runtime;
  const Plan<Complex> plan{runtime, shape};
  void* managed = nullptr;
  ASSERT_EQ(cudaMallocManaged(&managed, bytes), cudaSuccess);
  auto* const data = static_cast<Complex*>(managed);
  std::ranges::copy(values, data);
  plan.forward(data, data);
  std::copy_n(data, values.size(), static_cast<Complex*>(pinned));
  expect_pinned_holds_spectrum();
  cudaFree(managed);
}

TEST_F(CudaHost, AGraphWaitsForTheStreamsOfAllItsOperations) {
  const Runtime runtime;
  const Plan<Complex> plan{runtime, shape};
  const std::vector<Complex> zeros(values.size());
  const std::array fields{DeviceArray{zeros}, DeviceArray{zeros}, DeviceArray{zeros}};
  const auto last = make_stream();
  const std::array<cudaStream_t, 3> streams{cudaStreamPerThread, stream, last.get()};
  Graph graph{runtime};
  for (std::size_t index = 0; index < 3; ++index)
    graph.forward(plan, fields[index].data(), fields[index].data(), {.stream = streams[index]});
  // The first run allocates, which waits for the whole device.
  runtime.submit(graph).wait();

  for (std::size_t index = 0; index < 3; ++index)
    cudaMemcpyAsync(fields[index].data(), pinned, bytes, cudaMemcpyHostToDevice, streams[index]);
  auto submitted = runtime.submit(graph);
  std::thread{[&] { submitted.wait(); }}.join();
  ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  for (const DeviceArray<Complex>& field : fields) {
    std::ranges::copy(field.download(), static_cast<Complex*>(pinned));
    expect_pinned_holds_spectrum();
  }
}

TEST_F(CudaHost, AGraphOnTheHostsArraysWaitsForTheStreamsThatFillItsFactors) {
  const Runtime runtime;
  const Plan<Complex> plan{runtime, shape};
  std::vector<Complex> expected = values;
  plan.convolve(expected, expected, multiply_by(values));
  const std::vector<Complex> zeros(values.size());
  const std::array factors{DeviceArray{zeros}, DeviceArray{zeros}, DeviceArray{zeros}};
  std::array fields{values, values, values};
  const auto last = make_stream();
  const std::array<cudaStream_t, 3> streams{cudaStreamPerThread, stream, last.get()};
  Graph graph{runtime};
  for (std::size_t index = 0; index < 3; ++index) {
    graph.convolve(plan, fields[index], fields[index], multiply_by(factors[index].data()),
                   {.stream = streams[index]});
  }
  runtime.submit(graph).wait();

  for (std::size_t index = 0; index < 3; ++index) {
    std::ranges::copy(values, fields[index].begin());
    cudaMemcpyAsync(factors[index].data(), pinned, bytes, cudaMemcpyHostToDevice, streams[index]);
  }
  runtime.submit(graph).wait();
  for (const std::vector<Complex>& field : fields)
    EXPECT_LE(oracle::relative_error(field, oracle::exact(expected)), 1e-14);
}

TEST_F(CudaHost, CallsCanBeCapturedInAGraph) {
  const Runtime runtime;
  const Plan<Complex> plan{runtime, shape};
  const auto filter = with_device_form(
      [](const Tile& tile, TileView<Complex> spectrum) { clear_odd_rows(tile, spectrum); },
      [](const Tile& tile, TileView<Complex> spectrum) { clear_odd_rows_on_device(tile, spectrum); });
  const DeviceArray factors{values};
  // This one stores its spectrum.
  const Plan<Complex> lines{runtime, shape, {.kinds = {AxisKind::none, AxisKind::periodic, AxisKind::none}}};
  const auto calls = [&](Complex* field) {
    plan.convolve(field, field, filter, {.stream = stream});
    plan.convolve(field, field, multiply_by(factors.data()), {.stream = stream});
    lines.convolve(field, field, multiply_by(factors.data()), {.stream = stream});
    plan.backward(field, field, {.stream = stream});
  };
  const DeviceArray field{values};
  calls(field.data());
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  calls(field.data());
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  cudaGraphExec_t launchable = nullptr;
  ASSERT_EQ(cudaGraphInstantiate(&launchable, graph, 0), cudaSuccess);

  // A larger grid replaces the buffers that the graph uses.
  const DeviceArray larger{std::vector<Complex>(8 * values.size())};
  const Plan<Complex> larger_plan{runtime, {24, 32, 40}, {.grain = 2000}};
  larger_plan.forward(larger.data(), larger.data());

  std::vector<Complex> expected = values;
  field.upload(values);
  for (int launch = 0; launch < 2; ++launch) {
    calls(expected.data());
    EXPECT_EQ(cudaGraphLaunch(launchable, stream), cudaSuccess);
  }
  EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
  EXPECT_LE(oracle::relative_error(field.download(), oracle::exact(expected)), 1e-14);
  cudaGraphExecDestroy(launchable);
  cudaGraphDestroy(graph);
}

TEST_F(CudaHost, ACallThatCannotBeCapturedSaysWhyAndSpoilsNothing) {
  const Runtime runtime;
  const Plan<Complex> plan{runtime, shape};
  auto* const data = static_cast<Complex*>(on_device);
  plan.forward(data, data, {.stream = stream});
  const Plan<Complex> unused{runtime, {11, 3, 7}};
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_TRUE(refuses(
      ErrorKind::failure, [&] { unused.forward(data, data, {.stream = stream}); }, "must have run once"));
  EXPECT_TRUE(refuses(
      ErrorKind::argument, [&] { plan.forward(data, static_cast<Complex*>(pinned), {.stream = stream}); },
      "all arrays on one GPU"));
  cudaGraph_t graph = nullptr;
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  cudaGraphDestroy(graph);
}

}  // namespace
}  // namespace poolfft
