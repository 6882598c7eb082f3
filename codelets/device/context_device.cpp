#include "codelets/device/context_device.hpp"

#include <atomic>
#include <cerrno>
#include <new>
#include <utility>

#include <poolfft/error.hpp>

#include "codelets/device/allocations.hpp"
#include "codelets/device/blocks.hpp"
#include "codelets/device/pipeline.hpp"
#include "codelets/device/whole_transform.hpp"

namespace poolfft::codelets::device {
namespace {

using tasks::Block;
using tasks::Operation;
using tasks::View;
using Outcome = DeviceCodelet::Outcome;

template <class Action>
int errno_of(Action action) noexcept {
  try {
    action();
    return 0;
  } catch (const std::system_error& error) {
    return error.code().value();
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  } catch (const std::exception&) {
    return EIO;
  }
}

class ContextDevice final : public Device, public std::enable_shared_from_this<ContextDevice> {
 public:
  ContextDevice(DeviceContext& context, Index memory_limit)
      : context_(context), workspace_(context, memory_limit) {}
  ContextDevice(const ContextDevice&) = delete;
  ContextDevice& operator=(const ContextDevice&) = delete;
  ~ContextDevice() override {
    const auto lock = context_.lock();
    workspace_.release();
  }

  [[nodiscard]] const DeviceDescription& description() const override { return context_.description(); }
  [[nodiscard]] const Abilities& abilities() const { return context_.backend().abilities(); }

  [[nodiscard]] std::unique_ptr<DeviceCodelet> plan(const Operation& operation,
                                                    const DeviceOptions& options) override;

  [[nodiscard]] std::shared_ptr<std::byte> allocate(Index bytes) override {
    bytes = std::max<Index>(bytes, 1);
    std::shared_ptr<std::byte> memory = allocate_zeros(bytes);
    std::byte* address = memory.get();
    note_allocation(address, bytes, shared_from_this());
    return {address, [self = shared_from_this(), memory = std::move(memory)](std::byte* start) mutable {
              forget_allocation(start);
              const auto lock = self->context_.lock();
              self->context_.settle();
              memory.reset();
            }};
  }

  [[nodiscard]] std::shared_ptr<void> pin(std::byte* memory, Index bytes) override {
    std::shared_ptr<void> lock;
    if (bytes > 0) errno_of([&] { lock = context_.backend().pin(memory, bytes); });
    return lock;
  }

  int copy(const Block& from, const Block& to, Index element_bytes) noexcept override {
    if (element_bytes % 4 != 0) return EINVAL;
    // Eight bytes go as a complex value, which is aligned only to four. Larger elements may go in parts.
    const bool in_doubles = element_bytes == 16 && abilities().has_doubles;
    const Operation operation{.precision = in_doubles ? tasks::Precision::float64 : tasks::Precision::float32,
                              .on_reals = element_bytes % 8 != 0};
    const tasks::AxisOrder order = order_of(from.box.shape, from.on_device ? to.strides : from.strides);
    for (Index offset = 0; offset < element_bytes; offset += operation.source_element_bytes()) {
      const Block source{from.box, from.data + offset, from.strides, from.on_device};
      const Block destination{to.box, to.data + offset, to.strides, to.on_device};
      if (const int error = run(operation, order, from.box, {&source, 1}, {&destination, 1}, 1).error)
        return error;
    }
    return 0;
  }

  int finish(void* stream) noexcept override {
    return errno_of([&] { context_.backend().finish(context_.backend().queue_of_caller(stream)); });
  }

  Outcome run(const Operation& operation, const tasks::AxisOrder& order, const Box& region, View source,
              View destination, double scale) noexcept {
    return in_turn([&](Outcome& outcome) {
      Queue queue = context_.backend().queue(Lane::compute);
      context_.last_enqueued().wait();
      launch({operation, order, region, source, destination, scale, queue, outcome});
      context_.backend().finish(queue);
    });
  }

  Outcome enqueue(const Operation& operation, const tasks::AxisOrder& order, const Block& source,
                  const Block& destination, double scale, void* stream) noexcept {
    if (!source.on_device || !destination.on_device) return {.error = EINVAL};
    return in_turn([&](Outcome& outcome) {
      Queue queue = context_.backend().queue_of_caller(stream);
      // Work in another stream may still be using the buffers and the plans.
      context_.last_enqueued().hold(queue);
      try {
        launch({operation, order, source.box, {&source, 1}, {&destination, 1}, scale, queue, outcome});
      } catch (...) {
        context_.last_enqueued().record(queue);
        throw;
      }
      context_.last_enqueued().record(queue);
    });
  }

  void add_codelet() { ++codelets_; }
  /// The memory goes back with the last one, since arrays may keep the device for much longer.
  void drop_codelet() {
    if (--codelets_ > 0) return;
    const auto lock = context_.lock();
    workspace_.release();
  }

 private:
  template <class Action>
  Outcome in_turn(Action action) noexcept {
    const auto lock = context_.lock();
    const double prepared_before = context_.preparation_seconds();
    Outcome outcome;
    outcome.error = errno_of([&] { action(outcome); });
    // Nothing may touch the caller's memory after the return.
    if (outcome.error != 0) context_.settle();
    outcome.preparation_seconds = context_.preparation_seconds() - prepared_before;
    return outcome;
  }

  void launch(const CodeletCall& call) {
    if (call.region.empty()) return;
    context_.prepare_moves(call.operation.precision);
    if (!try_whole_transform(workspace_, call)) run_in_chunks(workspace_, call);
  }

  std::shared_ptr<std::byte> allocate_zeros(Index bytes) {
    const auto lock = context_.lock();
    Backend& backend = context_.backend();
    std::shared_ptr<std::byte> memory;
    try {
      if (errno_of([&] { memory = backend.allocate(bytes); }) != 0) {
        workspace_.release();
        memory = backend.allocate(bytes);
      }
      backend.clear(backend.queue(Lane::compute), memory.get(), bytes);
      backend.finish(backend.queue(Lane::compute));
      return memory;
    } catch (const std::system_error& error) {
      throw Error(error.code() == std::errc::not_enough_memory ? ErrorKind::memory : ErrorKind::failure,
                  "cannot allocate " + std::to_string(bytes) + " bytes on " + description().name + ": " +
                      error.what());
    }
  }

  DeviceContext& context_;
  Workspace workspace_;
  std::atomic<int> codelets_ = 0;
};

class ContextCodelet final : public DeviceCodelet {
 public:
  ContextCodelet(std::shared_ptr<ContextDevice> device, Operation operation, const tasks::AxisOrder& order)
      : device_(std::move(device)), operation_(std::move(operation)), order_(order) {
    device_->add_codelet();
  }
  ContextCodelet(const ContextCodelet&) = delete;
  ContextCodelet& operator=(const ContextCodelet&) = delete;
  ~ContextCodelet() override { device_->drop_codelet(); }

  [[nodiscard]] std::string description() const override {
    return operation_.steps.empty() ? "copy" : device_->abilities().fft_library;
  }

  Outcome run(const Box& region, View source, View destination, double scale) noexcept override {
    return device_->run(operation_, order_, region, source, destination, scale);
  }

  Outcome enqueue(const Block& source, const Block& destination, double scale,
                  void* stream) noexcept override {
    return device_->enqueue(operation_, order_, source, destination, scale, stream);
  }

 private:
  std::shared_ptr<ContextDevice> device_;
  Operation operation_;
  tasks::AxisOrder order_;
};

std::unique_ptr<DeviceCodelet> ContextDevice::plan(const Operation& operation, const DeviceOptions& options) {
  const auto is_foreign = [](const tasks::Step& step) {
    return is_trigonometric(step.kind) || step.is_shortened();
  };
  if (std::ranges::any_of(operation.steps, is_foreign)) return nullptr;
  if (operation.precision == tasks::Precision::float64 && !abilities().has_doubles) return nullptr;

  Workspace::Sizes least = least_sizes(context_.backend(), operation);
  // On device data, that needs none of our buffers, and often no work area.
  if (is_whole_transform(context_.backend(), operation)) least = {least[Workspace::first_slot]};
  if (!workspace_.could_hold(least)) return nullptr;
  return std::make_unique<ContextCodelet>(shared_from_this(), operation, options.memory_order);
}

}  // namespace

std::shared_ptr<Device> make_device(DeviceContext& context, Index memory_limit) {
  const auto lock = context.lock();
  return std::make_shared<ContextDevice>(context, memory_limit);
}

}  // namespace poolfft::codelets::device
