// Vectors in the memory of a CUDA device. Only hosts that define Heffte_ENABLE_CUDA get these.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#define Heffte_ENABLE_GPU

namespace heffte {
namespace gpu {

inline void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) throw std::runtime_error(std::string(call) + ": " + cudaGetErrorString(status));
}

inline int device_count() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
  return count;
}

inline void device_set(int device) { check(cudaSetDevice(device), "cudaSetDevice"); }
inline void synchronize_default_stream() { check(cudaStreamSynchronize(nullptr), "cudaStreamSynchronize"); }

template <class T>
class vector {
 public:
  using value_type = T;

  explicit vector(std::size_t count = 0) : size_(count) {
    void* memory = nullptr;
    if (count > 0) check(cudaMalloc(&memory, count * sizeof(T)), "cudaMalloc");
    memory_.reset(memory);
  }
  vector(const vector& other) : vector(other.size()) {
    if (!empty())
      check(cudaMemcpy(data(), other.data(), size_ * sizeof(T), cudaMemcpyDeviceToDevice), "cudaMemcpy");
  }
  vector(vector&& other) noexcept = default;
  vector& operator=(vector other) noexcept {
    memory_.swap(other.memory_);
    size_ = other.size_;
    return *this;
  }

  T* data() { return static_cast<T*>(memory_.get()); }
  const T* data() const { return static_cast<const T*>(memory_.get()); }
  std::size_t size() const { return memory_ ? size_ : 0; }
  bool empty() const { return size() == 0; }

 private:
  struct release {
    void operator()(void* memory) const { cudaFree(memory); }
  };
  std::unique_ptr<void, release> memory_;
  std::size_t size_;
};

struct transfer {
  template <class T>
  static vector<T> load(const T* values, std::size_t count) {
    vector<T> on_device(count);
    if (count > 0)
      check(cudaMemcpy(on_device.data(), values, count * sizeof(T), cudaMemcpyHostToDevice), "cudaMemcpy");
    return on_device;
  }
  template <class T>
  static vector<T> load(const std::vector<T>& values) {
    return load(values.data(), values.size());
  }

  template <class T>
  static std::vector<T> unload(const T* values, std::size_t count) {
    std::vector<T> on_host(count);
    if (count > 0)
      check(cudaMemcpy(on_host.data(), values, count * sizeof(T), cudaMemcpyDeviceToHost), "cudaMemcpy");
    return on_host;
  }
  template <class T>
  static std::vector<T> unload(const vector<T>& values) {
    return unload(values.data(), values.size());
  }
};

}  // namespace gpu
}  // namespace heffte
