#include "codelets/device/context_device.hpp"

#include <atomic>
#include <cerrno>
#include <utility>

#include <poolfft/error.hpp>

#include "codelets/device/allocations.hpp"
#include "codelets/device/blocks.hpp"
#include "codelets/device/direct_transform.hpp"
#include "codelets/device/errors.hpp"
#include "codelets/device/host_pieces.hpp"
#include "codelets/device/mover.hpp"
#include "codelets/device/pipeline.hpp"

namespace poolfft::codelets::device {
namespace {

using tasks::Block;
using tasks::Operation;
using tasks::View;
using Outcome = DeviceCodelet::Outcome;

class EventCompletion final : public Completion {
 public:
  EventCompletion(Backend& backend, Queue queue) : event_(backend.make_event()) { event_->record(queue); }

  std::optional<int> poll() noexcept override {
    bool has_passed = true;
    const int error = errno_of([&] { has_passed = event_->has_passed(); });
    return has_passed ? std::optional{error} : std::nullopt;
  }
  int wait() noexcept override {
    return errno_of([&] { event_->wait(); });
  }

 private:
  std::unique_ptr<Event> event_;
};

/// Of a region of a series. Once it is known to be stored, a later region's error is not its own.
class RegionCompletion final : public Completion {
 public:
  RegionCompletion(Workspace& workspace, Queue queue)
      : end_(workspace.context().backend(), queue),
        workspace_(workspace),
        number_(workspace.regions_started++) {}

  std::optional<int> poll() noexcept override {
    const std::optional<int> error = end_.poll();
    return is_stored() ? 0 : error;
  }
  int wait() noexcept override {
    const int error = end_.wait();
    return is_stored() ? 0 : error;
  }

 private:
  [[nodiscard]] bool is_stored() const { return number_ < workspace_.regions_stored; }

  EventCompletion end_;
  const Workspace& workspace_;
  Index number_;
};

/// What a codelet was planned for.
struct Form {
  Operation operation;
  tasks::AxisOrder order;
  Index memory_limit = 0;
};

struct Work {
  const Form& form;
  Box region;
  View source;
  View destination;
  double scale = 1;
  const HostCopier* stage = nullptr;
};

class ContextDevice final : public Device, public std::enable_shared_from_this<ContextDevice> {
 public:
  ContextDevice(DeviceContext& context, Index memory_limit)
      : context_(context), workspace_(context, memory_limit) {}
  ContextDevice(const ContextDevice&) = delete;
  ContextDevice& operator=(const ContextDevice&) = delete;
  ~ContextDevice() override { release(); }

  [[nodiscard]] const DeviceDescription& description() const override { return context_.description(); }
  [[nodiscard]] const Abilities& abilities() const { return context_.backend().abilities(); }

  [[nodiscard]] std::unique_ptr<DeviceCodelet> plan(const Operation& operation,
                                                    const DeviceOptions& options) override;

  [[nodiscard]] std::shared_ptr<std::byte> allocate(Index bytes) override {
    bytes = std::max<Index>(bytes, 1);
    std::shared_ptr<std::byte> memory = until_idle(allocate_zeros(bytes));
    std::byte* address = memory.get();
    note_allocation(address, bytes, shared_from_this());
    return {address, [memory = std::move(memory)](std::byte* start) mutable {
              forget_allocation(start);
              memory.reset();
            }};
  }

  [[nodiscard]] std::shared_ptr<std::byte> allocate_workspace(Index bytes, Index memory_limit) override {
    const auto lock = context_.lock();
    if (memory_limit > 0) {
      if (array_bytes() + bytes > memory_limit - memory_limit / 4) return nullptr;
      // The buffers come back, as large as the rest allows.
      workspace_.release();
    }
    Backend& backend = context_.backend();
    std::shared_ptr<std::byte> memory;
    errno_of([&] {
      if (const Index free = backend.free_bytes(); bytes <= free - free / 4) memory = backend.allocate(bytes);
    });
    std::erase_if(arrays_, [](const Array& array) { return array.memory.expired(); });
    arrays_.push_back({memory, bytes});
    return until_idle(std::move(memory));
  }

  [[nodiscard]] SharedAllocation share(const std::byte* pointer) noexcept override {
    SharedAllocation shared;
    errno_of([&] { shared = context_.backend().share(pointer); });
    return shared;
  }

  [[nodiscard]] std::shared_ptr<std::byte> map(const SharedAllocation& allocation) override {
    std::shared_ptr<std::byte> memory;
    errno_of([&] { memory = context_.backend().map(allocation); });
    return until_idle(std::move(memory));
  }

  [[nodiscard]] std::shared_ptr<void> pin(std::byte* memory, Index bytes) override {
    std::shared_ptr<void> lock;
    if (bytes > 0) errno_of([&] { lock = context_.backend().pin(memory, bytes); });
    return lock;
  }

  int copy(const Block& from, const Block& to, Index element_bytes) noexcept override {
    return in_parts(from, to, element_bytes, latest_limit_, &ContextDevice::run).error;
  }

  Outcome start_copy(const Block& from, const Block& to, Index element_bytes,
                     Index memory_limit) noexcept override {
    if (from.on_device != to.on_device) {
      Outcome outcome = in_turn([&](Outcome& own) { start_transfers(from, to, element_bytes, own); });
      if (outcome.error != 0 || outcome.completion != nullptr) return outcome;
    }
    return in_parts(from, to, element_bytes, memory_limit, &ContextDevice::start);
  }

  int multiply(const tasks::Product& product, const Block& values, const Block& factors,
               void* stream) noexcept override {
    const auto lock = context_.lock();
    return errno_of([&] {
      context_.prepare_moves(product.precision);
      const Mover move{context_.backend(), context_.backend().queue_of_caller(stream), product.precision};
      move(values.box, factors, values,
           {.from_reals = !product.factors_are_complex,
            .to_reals = !product.values_are_complex,
            .multiplies = true});
    });
  }

  int finish(void* stream) noexcept override {
    return errno_of([&] {
      Queue queue = context_.backend().queue_of_caller(stream);
      std::unique_lock lock = context_.lock();
      context_.last_enqueued().hold(queue);
      lock.unlock();
      context_.backend().finish(queue);
    });
  }

  [[nodiscard]] bool is_capturing(void* stream) noexcept override {
    bool answer = false;
    errno_of([&] { answer = context_.backend().is_capturing(context_.backend().queue_of_caller(stream)); });
    return answer;
  }

  void with_current(const std::function<void()>& function) override {
    context_.backend().with_current(function);
  }

  Outcome run(const Work& work) noexcept {
    return in_turn([&](Outcome& outcome) {
      Queue queue = context_.backend().queue(Lane::compute);
      context_.last_enqueued().hold(queue);
      launch(work, queue, outcome, true);
      context_.backend().finish(queue);
    });
  }

  Outcome start(const Work& work) noexcept {
    return in_turn([&](Outcome& outcome) {
      Queue queue = context_.backend().queue(Lane::compute);
      launch_in_order(work, queue, outcome, work.stage != nullptr, &queue);
      if (work.stage != nullptr) {
        outcome.completion = std::make_unique<RegionCompletion>(workspace_, queue);
      } else {
        outcome.completion = std::make_unique<EventCompletion>(context_.backend(), queue);
      }
    });
  }

  Outcome enqueue(const Work& work, void* stream) noexcept {
    if (has_host_memory(work.source) || has_host_memory(work.destination)) return {.error = EINVAL};
    const auto action = [&](Outcome& outcome) {
      launch_in_order(work, context_.backend().queue_of_caller(stream), outcome, false);
    };
    return is_capturing(stream) ? in_capture(action) : in_turn(action);
  }

  void add_codelet() { ++codelets_; }
  /// The memory goes back with the last one, since arrays may keep the device for much longer.
  void drop_codelet() {
    if (--codelets_ == 0) release();
  }

 private:
  /// From `allocate_workspace`.
  struct Array {
    std::weak_ptr<std::byte> memory;
    Index bytes = 0;
  };

  [[nodiscard]] Index array_bytes() const {
    Index bytes = 0;
    for (const Array& array : arrays_) bytes += array.memory.expired() ? 0 : array.bytes;
    return bytes;
  }

  void release() {
    const auto lock = context_.lock();
    workspace_.release();
    captured_.clear();
    latest_limit_ = 0;
  }

  /// Drops the memory only once no queued work can use it.
  std::shared_ptr<std::byte> until_idle(std::shared_ptr<std::byte> memory) {
    if (memory == nullptr) return nullptr;
    std::byte* const address = memory.get();
    return {address, [self = shared_from_this(), memory = std::move(memory)](std::byte*) mutable {
              const auto lock = self->context_.lock();
              self->context_.settle();
              memory.reset();
            }};
  }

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

  /// A graph may be launched long after buffers have grown, or plans have been dropped.
  template <class Action>
  Outcome in_capture(Action action) noexcept {
    const auto lock = context_.lock();
    // No core can stand in.
    Outcome outcome{.has_committed = true};
    context_.set_capturing(true);
    outcome.error = errno_of([&] {
      action(outcome);
      context_.keep_plans(captured_);
      workspace_.keep_buffers(captured_);
      for (const Array& array : arrays_) captured_.insert(array.memory.lock());
    });
    context_.set_capturing(false);
    return outcome;
  }

  void launch(const Work& work, Queue queue, Outcome& outcome, bool is_awaited, Queue* last_queue = nullptr) {
    if (work.region.empty()) return;
    const auto& [operation, order, memory_limit] = work.form;
    const CodeletCall call{operation, order,   work.region, work.source, work.destination, work.scale,
                           queue,     outcome, is_awaited,  work.stage,  last_queue};
    context_.prepare_moves(operation.precision);
    workspace_.set_codelet_limit(memory_limit > 0 ? std::max<Index>(memory_limit - array_bytes(), 1) : 0);
    if (!try_direct_transform(workspace_, call)) run_in_chunks(workspace_, call);
  }

  /// Work in another queue may still be using the buffers and the plans.
  void launch_in_order(const Work& work, Queue queue, Outcome& outcome, bool is_awaited,
                       Queue* last_queue = nullptr) {
    context_.last_enqueued().hold(queue);
    try {
      launch(work, queue, outcome, is_awaited, last_queue);
    } catch (...) {
      context_.last_enqueued().record(queue);
      throw;
    }
    context_.last_enqueued().record(queue);
  }

  /// A copy engine needs no buffer, and so runs beside the arithmetic.
  void start_transfers(const Block& from, const Block& to, Index element_bytes, Outcome& outcome) {
    Backend& backend = context_.backend();
    const std::vector<Rows> transfers =
        direct_transfers(backend, to.on_device ? from : to, to.on_device ? to : from, element_bytes);
    if (transfers.empty()) return;
    Queue queue = backend.queue(to.on_device ? Lane::upload : Lane::download);
    for (const Rows& rows : transfers)
      to.on_device ? backend.upload(queue, rows) : backend.download(queue, rows);
    outcome.completion = std::make_unique<EventCompletion>(backend, queue);
  }

  /// Eight bytes go as a complex value, which is aligned only to four. Larger elements may go in parts.
  Outcome in_parts(const Block& from, const Block& to, Index element_bytes, Index memory_limit,
                   Outcome (ContextDevice::*submit)(const Work&)) noexcept {
    if (element_bytes % 4 != 0) return {.error = EINVAL};
    const bool in_doubles = element_bytes == 16 && abilities().has_doubles;
    const Form form{{.precision = in_doubles ? tasks::Precision::float64 : tasks::Precision::float32,
                     .on_reals = element_bytes % 8 != 0},
                    order_of(from.box.shape, from.on_device ? to.strides : from.strides),
                    memory_limit};
    Outcome outcome;
    for (Index offset = 0; offset < element_bytes && outcome.error == 0;
         offset += form.operation.source_element_bytes()) {
      const Block source{from.box, from.data + offset, from.strides, from.on_device};
      const Block destination{to.box, to.data + offset, to.strides, to.on_device};
      outcome = (this->*submit)({form, from.box, {&source, 1}, {&destination, 1}});
    }
    return outcome;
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
  /// That of the codelet planned last, for copies that come with none.
  std::atomic<Index> latest_limit_ = 0;
  std::vector<Array> arrays_;
  std::set<std::shared_ptr<const void>> captured_;
};

class ContextCodelet final : public DeviceCodelet {
 public:
  ContextCodelet(std::shared_ptr<ContextDevice> device, Form form)
      : device_(std::move(device)), form_(std::move(form)) {
    device_->add_codelet();
  }
  ContextCodelet(const ContextCodelet&) = delete;
  ContextCodelet& operator=(const ContextCodelet&) = delete;
  ~ContextCodelet() override { device_->drop_codelet(); }

  [[nodiscard]] std::string description() const override {
    return form_.operation.steps.empty() ? "copy" : device_->abilities().fft_library;
  }

  Outcome run(const Box& region, View source, View destination, double scale) noexcept override {
    return device_->run({form_, region, source, destination, scale});
  }
  Outcome run_in_series(const Box& region, View source, View destination, double scale,
                        const HostCopier& stage) noexcept override {
    return device_->start({form_, region, source, destination, scale, &stage});
  }
  Outcome start(const Box& region, View source, View destination, double scale) noexcept override {
    return device_->start({form_, region, source, destination, scale});
  }
  Outcome enqueue(const Box& region, View source, View destination, double scale,
                  void* stream) noexcept override {
    return device_->enqueue({form_, region, source, destination, scale}, stream);
  }

 private:
  std::shared_ptr<ContextDevice> device_;
  Form form_;
};

std::unique_ptr<DeviceCodelet> ContextDevice::plan(const Operation& operation, const DeviceOptions& options) {
  latest_limit_ = options.memory_limit;
  if (operation.precision == tasks::Precision::float64 && !abilities().has_doubles) return nullptr;

  Workspace::Sizes least = least_sizes(context_.backend(), operation);
  // On device data, a whole grid needs none of our buffers, and often no work area.
  if (operation.steps.size() == 3 && has_direct_form(context_.backend(), operation))
    least = {least[Workspace::first_slot]};
  if (!workspace_.could_hold(least, options.memory_limit)) return nullptr;
  return std::make_unique<ContextCodelet>(shared_from_this(),
                                          Form{operation, options.memory_order, options.memory_limit});
}

}  // namespace

std::shared_ptr<Device> make_device(DeviceContext& context, Index memory_limit) {
  const auto lock = context.lock();
  return std::make_shared<ContextDevice>(context, memory_limit);
}

}  // namespace poolfft::codelets::device
