#include "runtime/execution/executor.hpp"

#include <cerrno>
#include <cstring>

#include "runtime/execution/row_mover.hpp"
#include "runtime/platform/waiting.hpp"

namespace poolfft::runtime {

struct Executor::Task {
  const BoundGraph& call;
  const Tools& tools;
  int worker;
  const scheduler::Claim& claim;
  std::byte* scratch;
  Operands& operands;
  const tasks::Stage& stage = call.graph().stages[claim.run.stage];
  const NodeArguments& arguments = call.request->nodes[stage.node];

  [[nodiscard]] double scale() const {
    return !stage.scales ? 1 : stage.precedes_function ? arguments.middle_scale : arguments.scale;
  }

  [[nodiscard]] bool has_device_form() const {
    if (tools.device == nullptr) return false;
    if (stage.return_trip && (call.spectrum == nullptr || !arguments.function->on_device)) return false;
    // The spectrum lies on this device, and what the function reads on that of its own arrays.
    if (stage.return_trip && arguments.device != nullptr && arguments.device != tools.device) return false;
    if (stage.action != tasks::Action::apply) return (*tools.on_device)[claim.run.stage].first != nullptr;
    return arguments.function->on_device && std::ranges::all_of(stage.sources, [&](int value) {
             return call.base(claim.run.home, call.graph().values[value].storage).device == tools.device;
           });
  }

  void call_function(const UserFunction::Form& form, const Box& tile, tasks::View arrays) const {
    double* const partials = stage.reduced_values == 0
                                 ? nullptr
                                 : call.pool().queue(claim.run.stage, claim.run.home).partials +
                                       claim.run.first * stage.reduced_values;
    form(tile, arrays, partials, call.request->stream);
  }
};

Executor::Executor(const Workspace& needs, const scheduler::WorkerSet& workers, Injector& injector)
    : injector_(injector),
      scratch_bytes_(needs.scratch),
      memory_(needs.for_workers(workers.cores(), workers.workers() - workers.cores())) {
  // Each worker touches its own memory first, which places it near that worker.
  for (int worker = 0; worker < workers.workers(); ++worker) {
    const int cores = std::min(worker, workers.cores());
    std::byte* const own = memory_.data() + needs.for_workers(cores, worker - cores);
    workers_.push_back({own, Operands{own + needs.scratch}});
  }
}

void Executor::move_rows(const Task& task) {
  const auto data = [&](tasks::Storage storage) { return task.call.base(task.claim.run.home, storage).data; };
  const tasks::RowShift shift = tasks::row_shift_of(task.stage, task.claim.run.home);
  std::byte* const from = data(task.call.graph().source_of(task.stage).storage);
  if (task.stage.action == tasks::Action::save_rows)
    return save_rows(shift, task.claim.run.first, from, data(task.stage.side));
  shift_rows(shift, task.claim.run.first, from, data(task.stage.side),
             data(task.call.graph().destination_of(task.stage).storage));
}

void Executor::middle(const Task& task) {
  const StageCodelets& codelets = (*task.tools.on_core)[task.claim.run.stage];
  Box body = task.operands.region();
  // The last values of a packed spectrum lie apart. Those of the whole task fill the lanes best together.
  const int contiguous = task.stage.memory_order[2];
  const auto holds_last_values = [&](const tasks::Block& block) {
    return block.box.start[contiguous] == body.end(contiguous) - 1;
  };
  if (body.shape[contiguous] > 1 && !task.stage.operation.transforms(contiguous) &&
      std::ranges::any_of(task.operands.source(), holds_last_values)) {
    Box last = body;
    last.start[contiguous] = body.start[contiguous] + --body.shape[contiguous];
    last.shape[contiguous] = 1;
    run_middle_in_parts(task, last, codelets.thin_part);
  }
  run_middle_in_parts(task, body, codelets.part);
}

void Executor::run_middle_in_parts(const Task& task, const Box& region, const Index3& part_shape) {
  const StageCodelets& codelets = (*task.tools.on_core)[task.claim.run.stage];
  const tasks::Stage& stage = task.stage;
  const int fields = std::max(stage.inputs, stage.outputs);
  std::byte* const scratch = task.scratch + fields * codelets.field_bytes;
  const tasks::Tiling parts{region, part_shape, stage.memory_order};
  thread_local std::vector<tasks::Block> blocks;
  thread_local std::vector<tasks::Block> views;
  for (Index number = 0; number < parts.size(); ++number) {
    const Box part = parts.tile(number);
    // Only a stage's one value can lie in several blocks.
    const auto field_in = [&](tasks::View all, const std::vector<int>& values, int field) {
      return tasks::narrowed(values.size() == 1 ? all : all.subspan(field, 1), part, blocks);
    };
    views.clear();
    for (int field = 0; field < fields; ++field) {
      views.push_back(middle_block(stage.operation, part, task.scratch + field * codelets.field_bytes));
      if (field >= stage.inputs) continue;
      codelets.first->run(part, field_in(task.operands.source(), stage.sources, field), {&views.back(), 1},
                          task.arguments.middle_scale, scratch);
    }
    const Box tile = views[0].box;
    for (std::size_t array = stage.inputs; array < stage.sources.size(); ++array)
      views.push_back(task.operands.source()[array].within(tile));
    task.call_function(task.arguments.function->on_host, tile, views);
    for (int field = 0; field < stage.outputs; ++field) {
      codelets.back->run(tile, {&views[field], 1},
                         field_in(task.operands.destination(), stage.destinations, field), task.scale(),
                         scratch);
    }
  }
}

void Executor::compute_on_core(const Task& task) {
  const Operands& operands = task.operands;
  if (task.stage.action == tasks::Action::apply)
    return task.call_function(task.arguments.function->on_host, operands.region(), operands.source());
  if (task.stage.action != tasks::Action::transform) return move_rows(task);
  if (task.stage.return_trip) return middle(task);
  (*task.tools.on_core)[task.claim.run.stage].first->run(operands.region(), operands.source(),
                                                         operands.destination(), task.scale(), task.scratch);
}

void Executor::call_on_device(const Task& task, const Box& tile, tasks::View arrays, Outcome& outcome) {
  codelets::Device& device = *task.tools.device;
  device.with_current([&] { task.call_function(task.arguments.function->on_device, tile, arrays); });
  if (!task.call.is_queued) outcome.error = device.finish(task.call.request->stream);
}

void Executor::compute_on_device(const Task& task, bool may_return_early, Outcome& outcome) {
  const Operands& operands = task.operands;
  if (task.stage.action == tasks::Action::apply)
    return call_on_device(task, operands.region(), operands.source(), outcome);

  const codelets::HostCopier stage = [&](const codelets::HostCopy& copy) { task.call.staging->copy(copy); };
  const auto transform = [&](codelets::DeviceCodelet& codelet, const Box& region, tasks::View from,
                             tasks::View to, double scale, bool is_last) {
    codelets::DeviceCodelet::Outcome done =
        task.call.is_queued           ? codelet.enqueue(region, from, to, scale, task.call.request->stream)
        : !task.tools.holds_data      ? codelet.run_in_series(region, from, to, scale, stage)
        : is_last && may_return_early ? codelet.start(region, from, to, scale)
                                      : codelet.run(region, from, to, scale);
    if (done.completion && !may_return_early) done.error = std::exchange(done.completion, {})->wait();
    outcome.error = done.error;
    outcome.has_committed = done.has_committed;
    outcome.preparation_seconds += done.preparation_seconds;
    outcome.bytes_copied += done.bytes_copied;
    outcome.completion = std::move(done.completion);
  };
  const auto [first, back] = (*task.tools.on_device)[task.claim.run.stage];
  if (back == nullptr)
    return transform(*first, operands.region(), operands.source(), operands.destination(), task.scale(),
                     true);

  const tasks::Operation& operation = task.stage.operation;
  const Box box = operation.destination_region(operands.region());
  const tasks::Block spectrum{
      box, task.call.spectrum,
      tasks::dense_strides_in(tasks::row_major, box.shape, operation.destination_element_bytes()), true};
  transform(*first, operands.region(), operands.source(), {&spectrum, 1}, task.arguments.middle_scale, false);
  if (outcome.error == 0) call_on_device(task, box, {&spectrum, 1}, outcome);
  if (outcome.error != 0) return;
  transform(*back, box, {&spectrum, 1}, operands.destination(), task.scale(), true);
  // The function is called once for each point.
  outcome.has_committed = true;
}

Executor::Outcome Executor::start_copy(const BoundGraph& call, const scheduler::Copy& copy,
                                       Index memory_limit) noexcept {
  if (call.pool().has_failed()) return {};
  Payload from = call.in_array(copy.side, *copy.portion, copy.box);
  Payload to = call.in_message(copy.side, *copy.portion, copy.box);
  if (!copy.side.is_fetch) std::swap(from, to);
  codelets::Device* const device = from.device != nullptr ? from.device : to.device;
  if (device == nullptr) return {call.run(copy)};
  if (to.device != nullptr && to.device != device)
    return {.error = EINVAL, .cause = "with a GPU-aware MPI, the arrays of a rank must lie on one GPU"};
  codelets::DeviceCodelet::Outcome started =
      device->start_copy(from.block, to.block, from.element_bytes, memory_limit);
  return {.error = started.error,
          .cause = started.error != 0 ? codelets::take_device_error() : "",
          .completion = std::move(started.completion)};
}

Executor::Outcome Executor::run_with(const Task& task, codelets::Device* device, double slowdown) {
  task.operands.locate(task.call, task.claim, device);
  Outcome outcome{task.operands.fetch()};
  if (outcome.error != 0) return outcome;

  outcome.has_committed = true;
  const double start = slowdown > 1 ? now() : 0;
  try {
    device != nullptr ? compute_on_device(task, slowdown == 1 && !task.operands.has_copies(), outcome)
                      : compute_on_core(task);
  } catch (...) {
    outcome.exception = std::current_exception();
  }
  injector_.stretch(task.worker, slowdown, start + outcome.preparation_seconds);
  if (outcome.error == 0) outcome.error = task.operands.commit();
  outcome.bytes_copied += task.operands.bytes_copied();
  return outcome;
}

Executor::Outcome Executor::run(const BoundGraph& call, const Tools& tools, int worker,
                                const scheduler::Claim& claim) noexcept {
  // After a failure, arrays hold anything, which no function was written for. Landing at once ends the call
  // soonest.
  if (call.pool().has_failed()) return {.has_committed = true, .is_skipped = true};
  Worker& own = workers_[worker];
  const Injector::Fate fate = injector_.is_idle() ? Injector::Fate{} : injector_.start_task(worker, claim);
  if (fate.fails) {
    // All ones are NaN.
    if (scratch_bytes_ > 0) std::memset(own.scratch, 0xff, scratch_bytes_);
    return {.error = EIO, .loses_worker = fate.loses_worker};
  }

  const Task task{call, tools, worker, claim, own.scratch, own.operands};
  if (tools.device == nullptr) return run_with(task, nullptr, fate.slowdown);

  // It may be that of an attempt which was given up.
  codelets::take_device_error();
  const bool has_form = task.has_device_form();
  Outcome outcome = has_form ? run_with(task, tools.device, fate.slowdown) : Outcome{};
  if (!has_form || (outcome.error != 0 && !outcome.has_committed && tools.holds_data)) {
    // A core copies the data, which must be there by then.
    const int error = call.is_queued ? tools.device->finish(call.request->stream) : 0;
    outcome = error != 0 ? Outcome{error} : run_with(task, nullptr, fate.slowdown);
  }
  if (outcome.error != 0) outcome.cause = codelets::take_device_error();
  return outcome;
}

}  // namespace poolfft::runtime
