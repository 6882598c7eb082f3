// What a CUDA program brings to poolfft: its own arrays, streams and device functions.
#pragma once

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <memory>
#include <vector>

#include "../cuda_emulator/control.hpp"

namespace poolfft {

/// From cudaMalloc, on the current device.
template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<T>& values) : size_(values.size()) {
    void* memory = nullptr;
    EXPECT_EQ(cudaMalloc(&memory, bytes()), cudaSuccess);
    memory_ = {static_cast<T*>(memory), cudaFree};
    upload(values);
  }

  [[nodiscard]] T* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(T); }

  void upload(const std::vector<T>& values) const {
    EXPECT_EQ(cudaMemcpy(data(), values.data(), bytes(), cudaMemcpyHostToDevice), cudaSuccess);
    EXPECT_EQ(cudaStreamSynchronize(nullptr), cudaSuccess);
  }
  /// It waits for the default stream only.
  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> values(size_);
    EXPECT_EQ(cudaMemcpy(values.data(), data(), bytes(), cudaMemcpyDeviceToHost), cudaSuccess);
    return values;
  }

 private:
  std::size_t size_;
  std::shared_ptr<T> memory_;
};

/// One that the default stream does not wait for.
inline std::shared_ptr<CUstream_st> make_stream() {
  cudaStream_t stream = nullptr;
  EXPECT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  return {stream, cudaStreamDestroy};
}

/// The two forms of a function that clears the rows of odd y.
inline constexpr auto clear_odd_rows = [](const auto& tile, auto values) {
  for (const auto row : tile) std::fill_n(values[row], row.y % 2 * tile.row_length(), 0);
};
inline constexpr auto clear_odd_rows_on_device = [](const auto& tile, auto values) {
  for (const auto row : tile) {
    EXPECT_EQ(cudaMemsetAsync(values[row], 0, row.y % 2 * tile.row_length() * sizeof *values.data(),
                              static_cast<cudaStream_t>(tile.stream())),
              cudaSuccess);
  }
};

/// For tests that only the emulator can judge. Each leaves its devices as new.
class OnEmulator : public testing::Test {
 protected:
  void SetUp() override {
    if (emulator == nullptr) GTEST_SKIP() << "this needs scripts/emulate-cuda";
    emulator->settings = {.holds_work = true};
    emulator->counts = {};
  }
  ~OnEmulator() override {
    if (emulator == nullptr) return;
    emulator->settings = {};
    reset_devices();
  }

  /// Returns how many had failed.
  static int reset_devices() {
    int devices = 0;
    int failed = 0;
    cudaGetDeviceCount(&devices);
    for (int device = devices; device-- > 0;) {
      cudaSetDevice(device);
      failed += cudaPeekAtLastError() == cudaErrorIllegalAddress ? 1 : 0;
      cudaDeviceReset();
    }
    return failed;
  }

  emulator::Control* emulator = emulator::find_control();
};

}  // namespace poolfft
