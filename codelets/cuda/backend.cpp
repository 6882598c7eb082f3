#include "codelets/cuda/backend.hpp"

#include <array>
#include <bit>

#include "codelets/cuda/cufft_plan.hpp"
#include "codelets/cuda/driver.hpp"
#include "codelets/cuda/move.hpp"

namespace poolfft::codelets::cuda {
namespace {

using device::Queue;
using device::Rows;
using tasks::Precision;

cudaStream_t native(Queue queue) { return static_cast<cudaStream_t>(queue); }

bool is_being_captured(const Context& context, Queue queue) {
  // The legacy stream never is, and asking could spoil another stream's capture.
  if (native(queue) == nullptr || native(queue) == cudaStreamLegacy) return false;
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  context.call("cudaStreamIsCapturing", cudaStreamIsCapturing, native(queue), &status);
  return status != cudaStreamCaptureStatusNone;
}

/// In a capture, it is recorded and awaited each time that the graph runs.
class CudaEvent final : public device::Event {
 public:
  explicit CudaEvent(const Context& context) : context_(context) {
    // A thread that waits sleeps, and leaves its core to the CPU workers.
    context.call("cudaEventCreate", cudaEventCreateWithFlags, &event_,
                 cudaEventDisableTiming | cudaEventBlockingSync);
  }
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;
  ~CudaEvent() override { context_.release(cudaEventDestroy, event_); }

  void record(Queue queue) override {
    context_.call("cudaEventRecord", cudaEventRecordWithFlags, event_, native(queue),
                  is_being_captured(context_, queue) ? cudaEventRecordExternal : cudaEventRecordDefault);
  }
  void hold(Queue queue) override {
    context_.call("cudaStreamWaitEvent", cudaStreamWaitEvent, native(queue), event_,
                  is_being_captured(context_, queue) ? cudaEventWaitExternal : cudaEventWaitDefault);
  }
  void wait() override { context_.call("cudaEventSynchronize", cudaEventSynchronize, event_); }

  bool has_passed() override {
    const Context::Scope scope{context_};
    const cudaError_t status = cudaEventQuery(event_);
    if (status != cudaErrorNotReady) check(status, "cudaEventQuery");
    return status == cudaSuccess;
  }

 private:
  const Context& context_;
  cudaEvent_t event_ = nullptr;
};

class CudaBackend final : public device::Backend {
 public:
  explicit CudaBackend(int device) : context_(device) {
    // The host's work in the default stream must not hold ours up.
    for (cudaStream_t& stream : streams_) {
      context_.call("cudaStreamCreate", cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
    }
  }
  CudaBackend(const CudaBackend&) = delete;
  CudaBackend& operator=(const CudaBackend&) = delete;
  ~CudaBackend() override {
    for (cudaStream_t stream : streams_) context_.release(cudaStreamDestroy, stream);
  }

  [[nodiscard]] const device::Abilities& abilities() const override { return abilities_; }

  Index free_bytes() override {
    std::size_t free = 0;
    std::size_t total = 0;
    context_.call("cudaMemGetInfo", cudaMemGetInfo, &free, &total);
    return static_cast<Index>(free);
  }

  std::shared_ptr<std::byte> allocate(Index bytes) override {
    void* memory = nullptr;
    context_.call("cudaMalloc", cudaMalloc, &memory, bytes);
    return owned(memory, cudaFree);
  }

  std::shared_ptr<std::byte> allocate_pinned(Index bytes) override {
    void* memory = nullptr;
    context_.call("cudaHostAlloc", cudaHostAlloc, &memory, bytes, cudaHostAllocDefault);
    return owned(memory, cudaFreeHost);
  }

  /// It then counts as pinned for the process's other devices too.
  std::shared_ptr<void> pin(std::byte* memory, Index bytes) override {
    context_.call("cudaHostRegister", cudaHostRegister, memory, bytes, cudaHostRegisterPortable);
    return owned(memory, cudaHostUnregister);
  }

  /// Knows what the host has pinned too. One copy must not span two pinned ranges.
  bool is_pinned(const std::byte* memory, Index bytes) override {
    const Context::Scope scope{context_};
    const PointerFacts first = facts_about(memory);
    if (first.memory != Memory::pinned) return false;
    const PointerFacts last = facts_about(memory + bytes - 1);
    return last.memory == Memory::pinned && last.range_start == first.range_start;
  }

  Queue queue(device::Lane lane) override { return streams_[static_cast<int>(lane)]; }
  /// Null is the legacy default stream.
  Queue queue_of_caller(void* stream) override { return stream; }
  std::unique_ptr<device::Event> make_event() override { return std::make_unique<CudaEvent>(context_); }
  void finish(Queue queue) override {
    context_.call("cudaStreamSynchronize", cudaStreamSynchronize, native(queue));
  }

  void clear(Queue queue, std::byte* memory, Index bytes) override {
    context_.call("cudaMemsetAsync", cudaMemsetAsync, memory, 0, bytes, native(queue));
  }
  void upload(Queue queue, const Rows& rows) override {
    transfer(queue, rows, rows.device, rows.device_pitch, rows.host, rows.host_pitch, cudaMemcpyHostToDevice);
  }
  void download(Queue queue, const Rows& rows) override {
    transfer(queue, rows, rows.host, rows.host_pitch, rows.device, rows.device_pitch, cudaMemcpyDeviceToHost);
  }

  /// CUDA loads a kernel when it is first named.
  void prepare_moves(Precision precision) override {
    cudaFuncAttributes unused{};
    context_.call("cudaFuncGetAttributes", cudaFuncGetAttributes, &unused,
                  move_kernel(precision == Precision::float64));
  }

  void move(Queue queue, const device::Move& move) override {
    if (move.precision == Precision::float64) {
      launch<double>(queue, move);
    } else {
      launch<float>(queue, move);
    }
  }

  /// A plan has a fixed batch. With three significant bits, there are four to an octave.
  [[nodiscard]] Index batch_for(Index /*length*/, Index lines) const override {
    return tasks::round_up(lines, std::max<Index>(1, std::bit_floor<std::uint64_t>(lines) / 4));
  }

  std::unique_ptr<device::Fft> plan(const device::FftShape& shape) override {
    return make_cufft_plan(context_, shape);
  }

  [[nodiscard]] bool is_lost() const override { return context_.is_lost(); }
  bool is_capturing(Queue queue) override { return is_being_captured(context_, queue); }

  void with_current(const std::function<void()>& function) override {
    const Context::Scope scope{context_};
    function();
  }

  SharedAllocation share(const std::byte* pointer) override {
    const AllocationFacts facts = allocation_holding(pointer);
    if (facts.is_shareable == 0) return {};
    cudaIpcMemHandle_t handle{};
    context_.call("cudaIpcGetMemHandle", cudaIpcGetMemHandle, &handle, reinterpret_cast<void*>(facts.start));
    return {facts.id, facts.start, static_cast<Index>(facts.bytes),
            std::bit_cast<decltype(SharedAllocation::handle)>(handle)};
  }

  std::shared_ptr<std::byte> map(const SharedAllocation& allocation) override {
    void* memory = nullptr;
    context_.call("cudaIpcOpenMemHandle", cudaIpcOpenMemHandle, &memory,
                  std::bit_cast<cudaIpcMemHandle_t>(allocation.handle), cudaIpcMemLazyEnablePeerAccess);
    return owned(memory, cudaIpcCloseMemHandle);
  }

 private:
  std::shared_ptr<std::byte> owned(void* memory, cudaError_t (*release)(void*)) {
    return {static_cast<std::byte*>(memory),
            [this, release](std::byte* start) { context_.release(release, start); }};
  }

  void transfer(Queue queue, const Rows& rows, void* to, Index to_pitch, const void* from, Index from_pitch,
                cudaMemcpyKind direction) {
    if (rows.count == 1) {
      context_.call("cudaMemcpyAsync", cudaMemcpyAsync, to, from, rows.row_bytes, direction, native(queue));
    } else {
      context_.call("cudaMemcpy2DAsync", cudaMemcpy2DAsync, to, to_pitch, from, from_pitch, rows.row_bytes,
                    rows.count, direction, native(queue));
    }
  }

  template <class Scalar>
  void launch(Queue queue, device::Move move) {
    auto real_factor = static_cast<Scalar>(move.real_factor);
    auto imaginary_factor = static_cast<Scalar>(move.imaginary_factor);
    std::array<void*, 5> arguments{&move.from, &move.to, &move.grid, &real_factor, &imaginary_factor};
    context_.call("cudaLaunchKernel", cudaLaunchKernel, move_kernel(std::is_same_v<Scalar, double>),
                  dim3{move.groups()}, dim3{POOLFFT_MOVE_GROUP_SIZE}, arguments.data(), 0, native(queue));
  }

  Context context_;
  device::Abilities abilities_{.fft_library = "cuFFT", .plans_any_shape = true};
  std::array<cudaStream_t, 3> streams_{};
};

}  // namespace

std::unique_ptr<device::Backend> make_backend(int device) { return std::make_unique<CudaBackend>(device); }

}  // namespace poolfft::codelets::cuda
