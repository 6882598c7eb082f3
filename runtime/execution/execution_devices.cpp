// An execution whose arrays lie on a device: the caller's streams, memory there, and work that it does alone.
#include <cerrno>

#include "runtime/execution/execution.hpp"
#include "runtime/platform/waiting.hpp"

namespace poolfft::runtime {
namespace {

Error cannot_be_captured() {
  return {ErrorKind::argument,
          "this call cannot be captured in a CUDA graph: it must be a plan's call in "
          "one process that has run before, "
          "with all arrays on one GPU and a device form of any function"};
}

}  // namespace

void Execution::begin_on_device() {
  // Factors may lie on a device although no array does.
  if (device_ == nullptr) return await_streams();
  is_captured_ = device_->is_capturing(request_.stream);
  // Neighbours may read the arrays as soon as this rank has joined, and other threads have other streams.
  if (resources_.ranks() > 1 || request_.outlasts_call()) {
    if (!is_captured_) await_streams();
    if (is_captured_ && !request_.objection) request_.objection = cannot_be_captured();
  }
  if (device_ != compiled_.options_.device.get()) return;
  expected_graph_ = graph_for(request_.flags | Request::has_device_array);
  if (expected_graph_ && !is_captured_) compiled_.provide_on_device(compiled_.variants_[*expected_graph_]);
}

void Execution::await_streams() {
  std::vector<codelets::Device*> devices;
  const auto await_device_of = [&](const Argument& array) {
    if (!array.device || std::ranges::count(devices, array.device.get()) > 0) return;
    devices.push_back(array.device.get());
    int error = array.device->finish(request_.stream);
    for (void* const stream : request_.other_streams)
      error = error != 0 ? error : array.device->finish(stream);
    if (error != 0 && stream_failure_.error == 0)
      stream_failure_ = {.error = error, .cause = codelets::take_device_error()};
  };
  std::ranges::for_each(request_.arrays, await_device_of);
  std::ranges::for_each(request_.factors, await_device_of);
}

Base Execution::own_base(std::size_t storage) const {
  if (storage < request_.arrays.size())
    return {request_.arrays[storage].data, 0, request_.arrays[storage].device.get()};
  if (std::byte* const data = compiled_.find_on_device(static_cast<int>(storage))) return {data, 0, device_};
  const std::shared_ptr<Segment>& working = compiled_.working_arrays_[storage];
  return {working ? working->own().data() : nullptr};
}

bool Execution::lies_on_device(const CompiledGraph::Variant& variant) const {
  return std::ranges::all_of(
             request_.arrays,
             [&](const Argument& array) { return !array.data || array.device.get() == device_; }) &&
         std::ranges::all_of(variant.working_storages, [&](int storage) { return own_base(storage).device; });
}

bool Execution::share_with_neighbours() const {
  if (!expected_graph_ || !lies_on_device(compiled_.variants_[*expected_graph_])) return false;
  const std::span<codelets::SharedAllocation> shared =
      compiled_.allocations_in(compiled_.pool_memory_->own_part);
  for (std::size_t storage = 0; storage < shared.size(); ++storage) {
    const Base base = own_base(storage);
    shared[storage] = base.device != nullptr ? device_->share(base.data) : codelets::SharedAllocation{};
    if (base.device != nullptr && shared[storage].id == 0) return false;
  }
  return true;
}

Base Execution::map_neighbours(std::size_t part, std::size_t storage) {
  const codelets::SharedAllocation& allocation = compiled_.allocations_in(part)[storage];
  if (allocation.id == 0) return {};
  const int rank = resources_.node().members()[part];
  const std::shared_ptr<std::byte>& memory =
      mapped_.emplace_back(compiled_.peer_mappings_->map(resources_.node().process_of(rank), allocation));
  if (!memory) {
    report_failure(
        {.error = EIO,
         .cause = codelets::take_device_error() + ", for the memory of rank " + std::to_string(rank)});
    return {};
  }
  const auto address = reinterpret_cast<std::uintptr_t>(compiled_.addresses_in(part)[storage].in_owner);
  return {memory.get() + (address - allocation.start), 0, device_};
}

bool Execution::can_be_queued(CompiledGraph::Variant& variant) const {
  if (resources_.ranks() > 1 || request_.outlasts_call() || !request_.other_streams.empty() ||
      !lies_on_device(variant))
    return false;
  const DeviceCodelets& forms = *compiled_.tools_for(variant, device_).on_device;
  for (std::size_t index = 0; index < forms.size(); ++index) {
    const tasks::Stage& stage = variant.graph.stages[index];
    if (forms[index].first == nullptr && stage.action != tasks::Action::apply) return false;
    if (stage.calls_function() && !request_.nodes[stage.node].function->on_device) return false;
    if (stage.return_trip && compiled_.find_on_device(DeviceStorage::spectrum) == nullptr) return false;
  }
  return true;
}

void Execution::check_capture(CompiledGraph::Variant& variant) const {
  if (is_captured_ && !can_be_queued(variant)) throw cannot_be_captured();
}

/// The calling thread drives the device, and no other worker takes part.
void Execution::bind_device() {
  is_alone_ = true;
  compiled_.tools_[0] = compiled_.tools_for(*variant_, device_);
  compiled_.tools_[0].holds_data = true;
  compiled_.counters_.worker(0).kind = runtime::kind_of(*device_);
  bound_.spectrum = compiled_.find_on_device(DeviceStorage::spectrum);
  if (schedule_->pool.spans_nodes()) {
    if (std::byte* const memory = compiled_.provide_exchange_for_device()) {
      bound_.exchange_memory = memory;
      bound_.exchange_device = device_;
    }
  }
  bound_.is_queued = can_be_queued(*variant_);
  if (!bound_.is_queued && resources_.ranks() == 1 && !request_.outlasts_call()) await_streams();
}

/// Only one transform leaves its work in the stream. Managed memory without a stream is probably the host's
/// plain arrays, in a program that knows nothing of CUDA.
void Execution::end_queued_call() {
  const auto is_managed = [](const Argument& array) { return codelets::is_managed(array.data); };
  const bool may_return = variant_->graph.stages.size() == 1 && !variant_->graph.stages[0].return_trip &&
                          variant_->is_tiny &&
                          (request_.stream != nullptr || std::ranges::none_of(request_.arrays, is_managed));
  if (is_captured_ || may_return || device_->finish(request_.stream) == 0 || error_) return;
  error_ = std::make_exception_ptr(Error{
      ErrorKind::failure, "the GPU failed, and the output is undefined: " + codelets::take_device_error()});
}

void Execution::start_on_device(const scheduler::Claim& claim) {
  const double start = now();
  started_.add({claim, start,
                claim.copy != nullptr
                    ? Executor::start_copy(bound_, *claim.copy, resources_.settings().device_memory)
                    : compiled_.executor_->run(bound_, compiled_.tools_[0], 0, claim)});
}

bool Execution::count_ended_on_device() {
  const std::list<StartedTasks::Entry> ended = started_.take_ended();
  const double end = now();
  // Tasks run one after the other, and those that are seen to end together share the time.
  const auto tasks = std::ranges::count(ended, nullptr, [](const auto& entry) { return entry.claim.copy; });
  std::optional<double> seconds;
  for (const auto& [claim, start, outcome] : ended) {
    if (claim.copy != nullptr) {
      if (outcome.error != 0) report_failure(outcome);
      count_copy(0, claim, 0);
      continue;
    }
    if (!seconds) {
      device_busy_until_ = std::max(device_busy_until_, start);
      seconds = (end - device_busy_until_) / static_cast<double>(tasks);
    }
    count_task(0, claim, outcome, device_busy_until_, device_busy_until_ + *seconds);
    device_busy_until_ += *seconds;
  }
  return !ended.empty();
}

}  // namespace poolfft::runtime
