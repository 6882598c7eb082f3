// CUDA's errors and contexts, in C++ terms.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "codelets/device/backend.hpp"

namespace poolfft::codelets::cuda {

void check(cudaError_t status, const char* call);

/// A device's primary context, which is the one that the host's own CUDA calls use.
class Context {
 public:
  explicit Context(int device);

  /// After cudaDeviceReset, every handle and address from before is dead, and a scope fails.
  [[nodiscard]] bool is_lost() const;

  /// Directs this thread's calls to the device, and afterwards leaves the thread as it was. cudaSetDevice
  /// could not: setting a thread back to device 0 would start a context there.
  class Scope {
   public:
    explicit Scope(const Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const Context& context_;
  };

  /// Makes a call of the runtime on the device, and checks it.
  template <class Function, class... Arguments>
  void call(const char* name, Function function, Arguments... arguments) const {
    const Scope scope{*this};
    check(function(arguments...), name);
  }

  /// For destructors, which may run after CUDA has shut down.
  template <class Function, class Handle>
  void release(Function function, Handle handle) const noexcept {
    if (is_lost() || push_(handle_) != CUDA_SUCCESS) return;
    static_cast<void>(function(handle));
    CUcontext popped = nullptr;
    pop_(&popped);
  }

 private:
  CUcontext handle_ = nullptr;
  decltype(&cuCtxPushCurrent) push_;
  decltype(&cuCtxPopCurrent) pop_;
  /// An allocation that only a reset frees. The context's handle stays the same through one.
  void* sentinel_ = nullptr;
  unsigned long long sentinel_id_ = 0;
};

}  // namespace poolfft::codelets::cuda
