#include "fft3d/plan/plan_state.hpp"

#include "fft3d/graph/multiplication.hpp"
#include "fft3d/planning/operands.hpp"
#include "tasks/decomposition.hpp"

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

/// Collective. Where the runtime has been rebalanced, a plan that may choose its boxes follows the speeds.
Specification fitted_to_speeds(RuntimeState& runtime, Specification own, const PlanChoice& choice) {
  if (runtime.speeds.empty()) return own;
  const std::vector<Specification> all = runtime.context.communicator().all_gather(own);
  const tasks::Problem problem = check_and_decompose(all, choice, true).problem;
  const auto has_layout = [](const Specification& given) {
    const PlanOptions& options = given.options;
    return options.input || options.output || options.input_strides || options.output_strides;
  };
  if (std::ranges::any_of(all, has_layout)) return own;
  const tasks::SuggestedLayouts layouts = tasks::fit_to_speeds(problem, runtime.speeds);
  own.options.input = layouts.input[runtime.context.rank()];
  if (!own.is_packed()) own.options.output = layouts.output[runtime.context.rank()];
  return own;
}

/// The function writes one field, and cannot be told which.
bool reloads(const RepeatableOperation& operation, const CallOptions& options) {
  return options.reload && !operation.is_batch;
}

/// Why survivors could not repeat it on arrays of their own, or null.
const char* obstacle_to(const Blueprint& plan, const RepeatableOperation& operation) {
  if (plan.options().mode_list) return "the survivors do not know which modes the lost ranks had listed";
  if (operation.function != nullptr && !operation.function->is_movable &&
      factors_of(*operation.function) == nullptr)
    return "a convolution recovers only if its function is movable, or multiplies by an array";
  for (std::size_t later = 1; later < operation.from.size(); ++later) {
    const Footprint source{plan.side(operation.reads_spectrum()), plan.rank(), operation.from[later].data};
    for (const Operand& earlier : operation.to.first(later)) {
      if (!source.is_apart_from({plan.side(operation.writes_spectrum()), plan.rank(), earlier.data}))
        return "a batch recovers only if no field reads the result of another";
    }
  }
  return nullptr;
}

}  // namespace

PlanState::PlanState(std::shared_ptr<RuntimeState> runtime, const Specification& specification,
                     const PlanChoice& choice) {
  const auto lock = runtime->context.lock_collectives();
  const Specification fitted = fitted_to_speeds(*runtime, specification, choice);
  blueprint_ = std::make_shared<Blueprint>(std::move(runtime), fitted, choice);
  if (blueprint_->is_resilient()) {
    context().communicator().together([&] {
      backup_.emplace(context());
      backup_->reserve(problem().input);
      backup_->reserve(problem().output);
    });
    context().check_memory(backup_bytes(), "a resilient plan's copies of its input");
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

Index PlanState::backup_bytes() const {
  return backup_ ? std::max(backup_->bytes_for(problem().input), backup_->bytes_for(problem().output)) : 0;
}

Index PlanState::workspace_bytes() const { return on_host_->compiled->workspace_bytes() + backup_bytes(); }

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
    request.signature =
        blueprint_->number << 8U | static_cast<std::uint64_t>(record.norm) << 2U | (backward ? 1U : 0U);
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
  const bool is_resilient = count_if_resilient(recover);
  if (!is_resilient || request.objection) return run(std::move(request), backward);

  const RepeatableOperation operation{direction, {&from, 1}, {&to, 1}};
  request.prologue = prepare_backup(operation, options);
  run_or_recover(operation, options, recover, [&] { run(std::move(request), backward); });
}

bool PlanState::count_if_resilient(Recover recover) {
  if (!backup_ || recover == nullptr) return false;
  ++blueprint_->runtime->resilient_calls;
  return true;
}

runtime::Prologue* PlanState::prepare_backup(const RepeatableOperation& operation,
                                             const CallOptions& options) {
  backup_->clear();
  const tasks::Side& sources = blueprint_->side(operation.reads_spectrum());
  const tasks::Side& results = blueprint_->side(operation.writes_spectrum());
  // What is gone when the call starts again must have a copy on its own rank.
  const auto add = [&](const tasks::Side& side, const Operand& operand, bool is_written) {
    runtime::Argument array = runtime::Argument::of(side, rank(), operand.data, false);
    array.is_written = is_written || std::ranges::any_of(operation.to, [&](const Operand& to) {
                         return array.conflicts_with(runtime::Argument::of(results, rank(), to.data, true));
                       });
    backup_->add(side, array);
  };
  for (const Operand& from : reloads(operation, options) ? std::span<const Operand>{} : operation.from)
    add(sources, from, options.overwrite_input.value_or(blueprint_->options().overwrite_input));
  const Factors* const factors = operation.function != nullptr ? factors_of(*operation.function) : nullptr;
  if (factors != nullptr) {
    tasks::Side side = problem().output;
    side.element_bytes = bytes_of_element(factors->type);
    if (factors->strides) side.strides[rank()] = *factors->strides;
    add(side, factors->operand, false);
  }
  return reloads(operation, options) && factors == nullptr ? nullptr : &*backup_;
}

void PlanState::run_or_recover(const RepeatableOperation& operation, const CallOptions& options,
                               Recover recover, const std::function<void()>& call) {
  RuntimeState& state = *blueprint_->runtime;
  if (state.has_successor) return call();
  const runtime::Communicator& communicator = context().communicator();
  const Index number = state.resilient_calls;
  const Index calls_before = context().injector().calls();
  const char* const obstacle = obstacle_to(*blueprint_, operation);
  communicator.membership().set_call_recovers(obstacle == nullptr);
  const std::shared_ptr<void> reset{nullptr,
                                    [&](void*) { communicator.membership().set_call_recovers(false); }};
  try {
    call();
  } catch (const Error& error) {
    const std::optional<runtime::Loss>& loss = communicator.loss();
    if (!loss || loss->is_own) throw;
    const runtime::Standing& standing = loss->standing;
    if (standing.call > calls_before && standing.is_complete &&
        standing.call <= loss->verdict.last_whole_call)
      return;
    if (obstacle != nullptr)
      throw Error(error.kind(), std::string{error.what()} + ", and " + obstacle, error.ranks());
    backup_->detach();
    recovery_ = recover(*blueprint_, {number, operation, options, reloads(operation, options), *backup_});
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

void PlanState::execute(const std::function<void(GraphState&)>& record, const CallOptions& options,
                        RepeatableOperation operation, Recover recover) {
  const RunningMark running{is_running_};
  const auto lock = context().lock_collectives();
  const bool is_resilient = count_if_resilient(recover);
  GraphState graph{blueprint_->runtime};
  record(graph);
  runtime::Prologue* prologue = nullptr;
  try {
    if (is_resilient && !graph.has_objection()) prologue = prepare_backup(operation, options);
  } catch (const Error& error) {
    graph.object(error);
  }
  const auto call = [&] {
    if (std::shared_ptr<runtime::CompiledGraph> compiled = graph.run(batches_, options, prologue))
      last_graph_ = std::move(compiled);
  };
  is_resilient && !graph.has_objection() ? run_or_recover(operation, options, recover, call) : call();
}

}  // namespace poolfft::detail
