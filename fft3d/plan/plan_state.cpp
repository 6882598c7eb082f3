#include "fft3d/plan/plan_state.hpp"

#include "fft3d/planning/operands.hpp"

namespace poolfft::detail {
namespace {

/// All ranks learn this from the same verdict, and try again.
struct ArraysLieElsewhere {
  bool on_device;
};

class RunningMark {
 public:
  explicit RunningMark(std::atomic<bool>& is_running) : is_running_(is_running) {
    if (is_running.exchange(true)) {
      throw Error(ErrorKind::argument, "this plan is already running a call: make one plan for each thread");
    }
  }
  RunningMark(const RunningMark&) = delete;
  RunningMark& operator=(const RunningMark&) = delete;
  ~RunningMark() { is_running_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool>& is_running_;
};

}  // namespace

PlanState::PlanState(std::shared_ptr<RuntimeState> runtime, const Specification& specification,
                     const PlanChoice& choice) {
  const auto lock = runtime->context.lock_collectives();
  blueprint_ = std::make_shared<Blueprint>(std::move(runtime), specification, choice);
  if (context().ranks() > 1 && (specification.options.resilient || blueprint_->runtime->settings.resilient)) {
    context().communicator().together([&] {
      backup_.emplace(problem(), rank(),
                      context().node().nodes() > 1 ? context().node().map() : context().hosts());
    });
    context().check_memory(backup_->most_bytes(), "a resilient plan's copies of its input");
  }
  on_host_ = make_variant(false);
  last_graph_ = on_host_->compiled;
}

PlanState::PlanVariant PlanState::make_variant(bool on_device,
                                               std::shared_ptr<codelets::Device> device) const {
  std::vector<tasks::Graph> graphs;
  const GraphTable table{problem(), blueprint_->tuning(on_device, backup_.has_value()), graphs};
  return {table, std::make_shared<runtime::CompiledGraph>(
                     context(), std::move(graphs),
                     runtime::CompiledGraph::Options{GraphTable::plain_graphs, on_device, backup_.has_value(),
                                                     blueprint_->choice.fftw_only, std::move(device)})};
}

Index PlanState::workspace_bytes() const {
  return on_host_->compiled->workspace_bytes() + (backup_ ? backup_->most_bytes() : 0);
}

Boxes PlanState::boxes() const {
  const PlanOptions& options = blueprint_->options();
  return {options.input.value_or(problem().input.boxes[rank()]),
          options.output.value_or(problem().output.boxes[rank()])};
}

runtime::Request PlanState::request_for(bool backward, const Operand& from, const Operand& to,
                                        const CallOptions& options) const {
  try {
    const OperationRecord record = OperationRecord::transform(
        blueprint_, backward ? Direction::backward : Direction::forward, from, to, options);
    runtime::Request request = detail::request_for({&record, 1}, options);
    request.flags = record.flags;
    request.signature = blueprint_->number << 8U | static_cast<std::uint64_t>(record.norm) << 2U |
                        (backup_ && options.reload ? 2U : 0U) | (backward ? 1U : 0U);
    return request;
  } catch (const Error& error) {
    return {.arrays = {{}, {}}, .objection = error};
  }
}

void PlanState::run(runtime::Request request, bool backward) {
  const auto run_variant = [&](const PlanVariant& variant, runtime::Request&& own) {
    const auto choose = [&](std::uint32_t flags) {
      const bool on_device = (flags & runtime::Request::has_device_array) != 0;
      if (on_device != was_on_device_ || (flags & runtime::Request::has_other_device) != 0)
        throw ArraysLieElsewhere{on_device};
      return variant.table.graph_for(
          {backward, agreed_aliasing(problem(), blueprint_->sides_coincide, backward, flags)});
    };
    // By reference, since a copy would allocate.
    own.choose = std::cref(choose);
    context().loop().run(*variant.compiled, std::move(own));
    last_graph_ = variant.compiled;
  };
  const std::shared_ptr<codelets::Device> device = runtime::device_of(request.arrays);
  if (context().ranks() == 1) {
    if (device && (!on_device_ || on_device_->compiled->options().device != device))
      on_device_ = make_variant(true, device);
    was_on_device_ = device != nullptr;
    return run_variant(was_on_device_ ? *on_device_ : *on_host_, std::move(request));
  }
  while (true) {
    try {
      return run_variant(was_on_device_ ? *on_device_ : *on_host_, runtime::Request{request});
    } catch (const ArraysLieElsewhere& arrays) {
      // Nothing has been touched.
      if (arrays.on_device && (was_on_device_ || !on_device_)) on_device_ = make_variant(true, device);
      was_on_device_ = arrays.on_device;
    }
  }
}

bool PlanState::run_without_pool(bool backward, const Operand& from, const Operand& to,
                                 const CallOptions& options) {
  if (context().ranks() > 1 || !std::exchange(has_run_, true) || options.progress ||
      context().loop().has_submitted() || (from.data == to.data && !blueprint_->sides_coincide)) {
    return false;
  }
  const std::uint32_t flags =
      flags_of(problem(), 0, backward, from, to,
               options.overwrite_input.value_or(blueprint_->options().overwrite_input));
  const double scale = blueprint_->scale_for(backward, blueprint_->norm_of(options));
  if (codelets::device_holding(from.data) || (to.data != from.data && codelets::device_holding(to.data)))
    return false;
  // Each is written only where the caller has allowed that.
  const auto bytes_of = [](const Operand& array) {
    return static_cast<std::byte*>(const_cast<void*>(array.data));
  };
  const std::size_t graph =
      on_host_->table.graph_for({backward, agreed_aliasing(problem(), true, backward, flags)});
  if (!on_host_->compiled->run_and_count(graph, bytes_of(from), bytes_of(to), scale)) return false;
  if (last_graph_ != on_host_->compiled) last_graph_ = on_host_->compiled;
  return true;
}

void PlanState::execute(Direction direction, const Operand& from, const Operand& to,
                        const CallOptions& options, Recover recover) {
  const RunningMark running{is_running_};
  const bool backward = direction == Direction::backward;
  if (run_without_pool(backward, from, to, options)) return;
  const auto lock = context().lock_collectives();
  runtime::Request request = request_for(backward, from, to, options);
  if (!backup_ || recover == nullptr || request.objection) return run(std::move(request), backward);

  backup_->prepare(backward, request.arrays[0]);
  if (!options.reload) request.prologue = &*backup_;
  const Index calls_before = context().injector().calls();
  try {
    run(request, backward);
  } catch (const Error&) {
    const std::optional<runtime::Loss>& loss = context().loop().loss();
    if (!loss || loss->is_own || blueprint_->runtime->has_successor) throw;
    const Index call = std::max(calls_before + 1, context().injector().calls());
    if (call > loss->last_whole_call)
      recovery_ = recover(*blueprint_, {*loss, *backup_, backward, request.arrays[1], options});
  }
}

bool PlanState::execute_directly(Direction direction, void* from, void* to, Norm norm, bool overwrite) const {
  if (from == to && !blueprint_->sides_coincide) return false;
  const bool backward = direction == Direction::backward;
  const tasks::Aliasing aliasing =
      from == to || overwrite ? tasks::Aliasing::disposable : tasks::Aliasing::separate;
  return on_host_->compiled->run_directly(on_host_->table.graph_for({backward, aliasing}),
                                          static_cast<std::byte*>(from), static_cast<std::byte*>(to),
                                          blueprint_->scale_for(backward, norm));
}

void PlanState::execute(const std::function<void(GraphState&)>& record, const CallOptions& options) {
  const RunningMark running{is_running_};
  const auto lock = context().lock_collectives();
  GraphState graph{blueprint_->runtime};
  record(graph);
  if (std::shared_ptr<runtime::CompiledGraph> compiled = graph.run(batches_, options))
    last_graph_ = std::move(compiled);
}

}  // namespace poolfft::detail
