#include "codelets/opencl/backend.hpp"

#include <array>
#include <map>
#include <optional>
#include <utility>

#include "codelets/device/signal_guard.hpp"
#include "codelets/opencl/memory.hpp"
#include "codelets/opencl/move_program.hpp"
#include "codelets/opencl/vkfft.hpp"

namespace poolfft::codelets::opencl {
namespace {

using device::Lane;
using device::Queue;
using device::Rows;
using tasks::Precision;

class Marker final : public device::Event {
 public:
  void record(Queue queue) override {
    cl_event event = nullptr;
    check(clEnqueueMarkerWithWaitList(native(queue), 0, nullptr, &event), "clEnqueueMarkerWithWaitList");
    event_.reset(event);
    // Another queue may wait only for work that has been flushed.
    check(clFlush(native(queue)), "clFlush");
  }

  void hold(Queue queue) override {
    if (cl_event event = event_.get()) {
      check(clEnqueueBarrierWithWaitList(native(queue), 1, &event, nullptr), "clEnqueueBarrierWithWaitList");
    }
  }

  void wait() override {
    const OwnedEvent passing = std::move(event_);
    if (cl_event event = passing.get()) check(clWaitForEvents(1, &event), "clWaitForEvents");
  }

  bool has_passed() override {
    if (event_ == nullptr) return true;
    cl_int state = CL_COMPLETE;
    check(clGetEventInfo(event_.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr),
          "clGetEventInfo");
    if (state < 0) check(state, "a command");
    return state == CL_COMPLETE;
  }

 private:
  OwnedEvent event_;
};

class LineBatch final : public device::Fft {
 public:
  LineBatch(VkfftLines& kernels, const Memory& memory, Index lines)
      : kernels_(kernels), memory_(memory), lines_(lines) {
    if (lines > kernels.most_lines()) device::fail(std::errc::not_enough_memory, "too many lines for VkFFT");
  }

  [[nodiscard]] Index work_bytes() const override { return kernels_.work_bytes(lines_); }

  void run(Queue queue, std::byte* input, std::byte* /*output*/, std::byte* work) override {
    kernels_.run(native(queue), memory_.locate(input).buffer, lines_,
                 work_bytes() > 0 ? memory_.locate(work).buffer : nullptr);
  }

 private:
  VkfftLines& kernels_;
  const Memory& memory_;
  Index lines_;
};

class OpenclBackend final : public device::Backend {
 public:
  explicit OpenclBackend(cl_device_id device)
      : device_(device),
        abilities_{.fft_library = "VkFFT",
                   .has_doubles = property<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
                   .largest_allocation =
                       static_cast<Index>(property<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE))},
        context_(created("clCreateContext", clCreateContext, nullptr, 1, &device_, nullptr, nullptr)),
        queues_{make_queue(), make_queue(), make_queue()},
        memory_(context_.get(), make_queue()) {}

  [[nodiscard]] const device::Abilities& abilities() const override { return abilities_; }

  /// OpenCL does not tell what others use.
  Index free_bytes() override {
    return static_cast<Index>(property<cl_ulong>(device_, CL_DEVICE_GLOBAL_MEM_SIZE)) -
           memory_.allocated_bytes();
  }
  std::shared_ptr<std::byte> allocate(Index bytes) override { return memory_.allocate(bytes); }
  std::shared_ptr<std::byte> allocate_pinned(Index bytes) override { return memory_.allocate_pinned(bytes); }
  std::shared_ptr<void> pin(std::byte* memory, Index bytes) override { return memory_.pin(memory, bytes); }
  bool is_pinned(const std::byte* memory, Index bytes) override { return memory_.is_pinned(memory, bytes); }

  Queue queue(Lane lane) override { return queues_[static_cast<int>(lane)].get(); }
  /// The context is ours alone, so a caller has no queue in it.
  Queue queue_of_caller(void* /*stream*/) override { return queue(Lane::compute); }
  std::unique_ptr<device::Event> make_event() override { return std::make_unique<Marker>(); }
  void finish(Queue queue) override { check(clFinish(native(queue)), "clFinish"); }

  void clear(Queue queue, std::byte* memory, Index bytes) override {
    const char zero = 0;
    const Memory::Place place = memory_.locate(memory);
    check(
        clEnqueueFillBuffer(native(queue), place.buffer, &zero, 1, place.offset, bytes, 0, nullptr, nullptr),
        "clEnqueueFillBuffer");
  }

  void upload(Queue queue, const Rows& rows) override {
    check(transfer(clEnqueueWriteBuffer, clEnqueueWriteBufferRect, queue, rows), "clEnqueueWriteBuffer");
  }
  void download(Queue queue, const Rows& rows) override {
    check(transfer(clEnqueueReadBuffer, clEnqueueReadBufferRect, queue, rows), "clEnqueueReadBuffer");
  }

  // This and `plan` launch what they have compiled, since PoCL does half of its compiling only then.
  void prepare_moves(Precision precision) override {
    const device::SignalGuard signals;
    moves_[static_cast<int>(precision)].emplace(context_.get(), device_, precision);
    const std::shared_ptr<std::byte> unused = allocate(1);
    move(queue(Lane::compute), {precision, unused.get(), unused.get(), {.tiles = {1, 1, 1}}});
    finish(queue(Lane::compute));
  }

  void move(Queue queue, const device::Move& move) override {
    moves_[static_cast<int>(move.precision)]->launch(native(queue), memory_, move);
  }

  [[nodiscard]] Index batch_for(Index length, Index lines) const override {
    return tasks::round_up(lines, VkfftLines::lines_in_group(length));
  }

  std::unique_ptr<device::Fft> plan(const device::FftShape& shape) override {
    const Index length = shape.lengths.front();
    std::unique_ptr<VkfftLines>& kernels = line_kernels_[{shape.precision, length}];
    if (kernels == nullptr) {
      const device::SignalGuard signals;
      auto compiled = std::make_unique<VkfftLines>(context_.get(), device_, shape.precision, length);
      const Index lines = batch_for(length, 1);
      LineBatch trial{*compiled, memory_, lines};
      const std::shared_ptr<std::byte> data = allocate(lines * length * 2 * sizeof(double));
      const std::shared_ptr<std::byte> work = allocate(trial.work_bytes() + 1);
      trial.run(queue(Lane::compute), data.get(), data.get(), work.get());
      finish(queue(Lane::compute));
      kernels = std::move(compiled);
    }
    return std::make_unique<LineBatch>(*kernels, memory_, shape.batch);
  }

 private:
  [[nodiscard]] OwnedQueue make_queue() const {
    return OwnedQueue{created("clCreateCommandQueue", clCreateCommandQueue, context_.get(), device_, 0)};
  }

  cl_int transfer(auto copy_row, auto copy_rows, Queue queue, const Rows& rows) {
    const Memory::Place place = memory_.locate(rows.device);
    if (rows.count == 1) {
      return copy_row(native(queue), place.buffer, CL_FALSE, place.offset, rows.row_bytes, rows.host, 0,
                      nullptr, nullptr);
    }
    const std::array<std::size_t, 3> device_origin{place.offset, 0, 0};
    const std::array<std::size_t, 3> host_origin{};
    const std::array<std::size_t, 3> region{static_cast<std::size_t>(rows.row_bytes),
                                            static_cast<std::size_t>(rows.count), 1};
    return copy_rows(native(queue), place.buffer, CL_FALSE, device_origin.data(), host_origin.data(),
                     region.data(), rows.device_pitch, 0, rows.host_pitch, 0, rows.host, 0, nullptr, nullptr);
  }

  cl_device_id device_;
  device::Abilities abilities_;
  OwnedContext context_;
  std::array<OwnedQueue, 3> queues_;
  Memory memory_;
  std::array<std::optional<MoveProgram>, 2> moves_;
  std::map<std::pair<Precision, Index>, std::unique_ptr<VkfftLines>> line_kernels_;
};

}  // namespace

std::unique_ptr<device::Backend> make_backend(cl_device_id device) {
  return std::make_unique<OpenclBackend>(device);
}

}  // namespace poolfft::codelets::opencl
