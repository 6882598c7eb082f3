// A plain CUDA program, which makes the mistakes that the emulator is there to catch.
#include <cuda_runtime_api.h>
#include <cufft.h>
#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <cmath>
#include <csignal>
#include <thread>

#include "control.hpp"

namespace poolfft::emulator {
namespace {

class Emulator : public testing::Test {
 protected:
  static constexpr int length = 8;
  using Line = std::array<cufftDoubleComplex, length>;

  void SetUp() override {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    ASSERT_NE(control, nullptr) << "run this under scripts/emulate-cuda";
    control->settings = {.holds_work = true};
    ASSERT_EQ(cudaMalloc(reinterpret_cast<void**>(&on_device), 2 * sizeof(Line)), cudaSuccess);
    ASSERT_EQ(cudaMallocHost(reinterpret_cast<void**>(&pinned), sizeof(Line)), cudaSuccess);
    for (cudaStream_t* stream : {&first, &second}) cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
    cudaEventCreate(&event);
    pinned->fill({1, 0});
    cudaMemcpy(on_device, pinned, sizeof(Line), cudaMemcpyHostToDevice);
    ASSERT_EQ(cufftPlan1d(&plan, length, CUFFT_Z2Z, 1), CUFFT_SUCCESS);
    cufftSetStream(plan, first);
  }

  void TearDown() override {
    for (const int device : {1, 0}) {
      cudaSetDevice(device);
      cudaDeviceReset();
    }
  }

  [[nodiscard]] cufftResult transform() const {
    return cufftExecZ2Z(plan, on_device, on_device, CUFFT_FORWARD);
  }
  /// 1 before the transform, and the length after it.
  [[nodiscard]] double first_value(cudaStream_t stream) const {
    cudaMemcpyAsync(pinned, on_device, sizeof(Line), cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    return pinned->front().x;
  }

  Control* control = find_control();
  cufftDoubleComplex* on_device = nullptr;
  Line* pinned = nullptr;
  cudaStream_t first = nullptr;
  cudaStream_t second = nullptr;
  cudaEvent_t event = nullptr;
  cufftHandle plan = 0;
};

TEST_F(Emulator, AHostThatDoesNotWaitSeesOldValues) {
  EXPECT_EQ(transform(), CUFFT_SUCCESS);
  cudaMemcpyAsync(pinned, on_device, sizeof(Line), cudaMemcpyDeviceToHost, first);
  EXPECT_EQ(pinned->front().x, 1);
  EXPECT_EQ(cudaStreamQuery(first), cudaErrorNotReady);
  EXPECT_EQ(cudaStreamSynchronize(first), cudaSuccess);
  EXPECT_EQ(pinned->front().x, length);
}

TEST_F(Emulator, AStreamThatDoesNotWaitSeesOldValues) {
  EXPECT_EQ(transform(), CUFFT_SUCCESS);
  cudaEventRecord(event, first);
  EXPECT_EQ(first_value(second), 1);
  EXPECT_EQ(first_value(nullptr), 1) << "the legacy stream waited for one that does not block";
  cudaStreamWaitEvent(second, event);
  EXPECT_EQ(first_value(second), length);
}

TEST_F(Emulator, TheLegacyStreamWaitsForBlockingOnes) {
  cufftSetStream(plan, cudaStreamPerThread);
  EXPECT_EQ(transform(), CUFFT_SUCCESS);
  std::thread{[&] { EXPECT_EQ(first_value(cudaStreamPerThread), 1); }}.join();
  EXPECT_EQ(first_value(nullptr), length);
}

TEST_F(Emulator, WorkStartsUnaskedUnlessItIsHeld) {
  control->settings.holds_work = false;
  std::atomic<bool> has_run = false;
  const auto set = [](void* flag) { static_cast<std::atomic<bool>*>(flag)->store(true); };
  ASSERT_EQ(cudaLaunchHostFunc(first, set, &has_run), cudaSuccess);
  while (!has_run) std::this_thread::yield();
  EXPECT_EQ(cudaStreamSynchronize(first), cudaSuccess);
}

TEST_F(Emulator, TheHostCannotReadDeviceMemory) {
  EXPECT_EXIT(std::exit(static_cast<int>(on_device->x)), testing::KilledBySignal(SIGSEGV), "");
}

TEST_F(Emulator, TheWrongCurrentDeviceIsRefused) {
  cudaSetDevice(1);
  EXPECT_EQ(transform(), CUFFT_EXEC_FAILED);
  EXPECT_EQ(cudaEventRecord(event, nullptr), cudaErrorInvalidResourceHandle);
  std::thread{[&] { EXPECT_EQ(transform(), CUFFT_SUCCESS) << "a new thread starts on device 0"; }}.join();
}

TEST_F(Emulator, AnotherDevicesMemoryGivesALateErrorThatSticks) {
  cudaSetDevice(1);
  ASSERT_EQ(cufftPlan1d(&plan, length, CUFFT_Z2Z, 1), CUFFT_SUCCESS);
  EXPECT_EQ(transform(), CUFFT_SUCCESS);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
  EXPECT_EQ(cudaGetLastError(), cudaErrorIllegalAddress);
  void* more = nullptr;
  EXPECT_EQ(cudaMalloc(&more, 8), cudaErrorIllegalAddress);

  cudaDeviceReset();
  ASSERT_EQ(cudaDeviceEnablePeerAccess(0, 0), cudaSuccess);
  ASSERT_EQ(cufftPlan1d(&plan, length, CUFFT_Z2Z, 1), CUFFT_SUCCESS);
  EXPECT_EQ(transform(), CUFFT_SUCCESS);
  EXPECT_EQ(first_value(nullptr), length);
}

TEST_F(Emulator, CufftRefusesAMisalignedPointer) {
  ASSERT_EQ(cufftPlan1d(&plan, length, CUFFT_D2Z, 1), CUFFT_SUCCESS);
  EXPECT_EQ(cufftExecD2Z(plan, &on_device->y, on_device + length), CUFFT_INVALID_VALUE);
  EXPECT_EQ(cufftExecD2Z(plan, &on_device->x, on_device + length), CUFFT_SUCCESS);
}

TEST_F(Emulator, ComplexToRealDestroysItsInputAndNeedsItHermitian) {
  ASSERT_EQ(cufftPlan1d(&plan, length, CUFFT_Z2D, 1), CUFFT_SUCCESS);
  for (const double imaginary : {0, 1}) {
    pinned->fill({1, imaginary});
    cudaMemcpy(on_device, pinned, sizeof(Line), cudaMemcpyHostToDevice);
    EXPECT_EQ(cufftExecZ2D(plan, on_device, &on_device[length].x), CUFFT_SUCCESS);
    EXPECT_TRUE(std::isnan(first_value(nullptr)));
    cudaMemcpy(pinned, on_device + length, sizeof(Line), cudaMemcpyDeviceToHost);
    EXPECT_EQ(pinned->front().x == length, imaginary == 0);
  }
}

TEST_F(Emulator, ALineThatWasNeverWrittenSpoilsItsBatch) {
  ASSERT_EQ(cufftPlan1d(&plan, length, CUFFT_Z2Z, 2), CUFFT_SUCCESS);
  EXPECT_EQ(transform(), CUFFT_SUCCESS);
  EXPECT_TRUE(std::isnan(first_value(nullptr)));
}

TEST_F(Emulator, MemoryRunsOutAndCopiesStayInBounds) {
  void* more = nullptr;
  EXPECT_EQ(cudaMalloc(&more, control->settings.memory_bytes), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaGetLastError(), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(cudaMemcpy(on_device + length + 1, pinned, sizeof(Line), cudaMemcpyDefault),
            cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(on_device, pinned, sizeof(Line), cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
}

TEST_F(Emulator, AHandleFromBeforeAResetEndsTheProgram) {
  cudaDeviceReset();
  EXPECT_DEATH(cudaStreamSynchronize(first), "used after cudaDeviceReset");
}

TEST_F(Emulator, ACaptureTakesNoWaitForOutsideWork) {
  cudaEventRecord(event, second);
  ASSERT_EQ(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_EQ(cudaStreamWaitEvent(first, event), cudaErrorStreamCaptureIsolation);
  cudaGraph_t graph = nullptr;
  EXPECT_EQ(cudaStreamEndCapture(first, &graph), cudaErrorStreamCaptureInvalidated);
}

}  // namespace
}  // namespace poolfft::emulator
