#include <poolfft/direct_plan.hpp>
#include <poolfft/plan.hpp>

#include "fft3d/graph/batches.hpp"
#include "fft3d/plan/plan_state.hpp"
#include "fft3d/recovery/recovery.hpp"
#include "fft3d/tuning/tuning.hpp"
#include "tasks/decomposition.hpp"
#include "tasks/packing.hpp"

namespace poolfft::detail {

UntypedPlan::UntypedPlan(const Runtime& runtime, Purpose purpose, ElementType type, const Index3& shape,
                         const PlanOptions& options)
    : state_(make_plan(RuntimeAccess::state_of(runtime), Specification{type, purpose, shape, options})) {}

UntypedPlan::UntypedPlan(std::shared_ptr<PlanState> state) : state_(std::move(state)) {}
UntypedPlan::UntypedPlan(UntypedPlan&& other) noexcept = default;
UntypedPlan& UntypedPlan::operator=(UntypedPlan&& other) noexcept = default;
UntypedPlan::~UntypedPlan() = default;

PlanState& UntypedPlan::state() const {
  if (!state_) throw Error(ErrorKind::argument, "this plan was moved from");
  return *state_;
}

Index3 UntypedPlan::shape() const { return state().problem().input.shape; }
Index3 UntypedPlan::spectrum_shape() const { return state().problem().output.shape; }
bool UntypedPlan::is_packed() const { return state().problem().packing != nullptr; }
Box UntypedPlan::input_box() const { return state().boxes().input; }
Box UntypedPlan::output_box() const { return state().boxes().output; }
Index3 UntypedPlan::input_strides() const { return state().problem().input.strides[state().rank()]; }
Index3 UntypedPlan::output_strides() const { return state().problem().output.strides[state().rank()]; }
Points UntypedPlan::input_points() const { return {input_box(), input_strides(), shape()}; }

Points UntypedPlan::output_points() const {
  if (const std::shared_ptr<const tasks::Packing>& packing = state().problem().packing)
    return {output_box(), {packing, &packing->wavenumbers}};
  return {output_box(), output_strides(), state().blueprint()->periods(true)};
}
Domain UntypedPlan::input_domain() const { return {state().blueprint(), false}; }
Domain UntypedPlan::output_domain() const { return {state().blueprint(), true}; }

Index UntypedPlan::buffer_size() const { return buffer_elements(state().problem(), state().rank()); }
Index UntypedPlan::workspace_bytes() const { return state().workspace_bytes(); }

Index UntypedPlan::extent(Side side) const {
  const tasks::Problem& problem = state().problem();
  return (side == Side::input ? problem.input : problem.output).extent(state().rank());
}

Index UntypedPlan::span(Side side) const {
  const tasks::Side& held = state().blueprint()->side(side == Side::output);
  return extent(side) -
         tasks::reach_of(held.boxes[state().rank()].shape, held.strides[state().rank()]).lowest;
}

Memory UntypedPlan::allocate(Side side) const {
  return state().blueprint()->allocate(side != Side::output, side != Side::input);
}

Memory UntypedPlan::allocate(Side side, Index count) const {
  return state().blueprint()->allocate(side != Side::output, side != Side::input, count);
}

void UntypedPlan::execute(Direction direction, const Operand& from, const Operand& to,
                          const CallOptions& options) const {
  state().execute(direction, from, to, options, recover);
}

void UntypedPlan::execute(Direction direction, const std::vector<Operand>& from,
                          const std::vector<Operand>& to, const CallOptions& options) const {
  const auto record = [&](GraphState& graph) {
    graph.add_batch(state().blueprint(), direction, from, to, options);
  };
  if (!state().blueprint()->is_resilient()) return state().execute(record, options);
  state().execute(record, options, {direction, one_by_one(from), one_by_one(to), true}, recover);
}

void UntypedPlan::execute(const RoundTrip& trips, const CallOptions& options) const {
  const auto record = [&](GraphState& graph) { graph.add_round_trips(state().blueprint(), trips, options); };
  const bool is_repeatable = trips.is_convolution && trips.function.arrays.empty() &&
                             trips.from.size() == 1 && trips.to.size() == 1 && count_of(trips.from) == 1;
  state().execute(record, options, {Direction::forward, trips.from, trips.to, false, &trips.function},
                  is_repeatable ? recover : nullptr);
}

std::optional<UntypedRecovery> UntypedPlan::take_recovery() { return state().take_recovery(); }

Statistics UntypedPlan::statistics() const {
  const auto lock = state().context().lock_collectives();
  return state().compiled().statistics();
}

std::vector<double> UntypedPlan::rank_speeds() const {
  const auto lock = state().context().lock_collectives();
  std::vector<double> speeds = state().context().communicator().all_gather(state().compiled().pace());
  for (double& speed : speeds) speed = speed > 0 ? 1 / speed : 0;
  const double fastest = std::ranges::max(speeds);
  // Nothing speaks against a rank that has not run a task yet.
  for (double& speed : speeds) speed = speed > 0 ? speed / fastest : 1;
  return speeds;
}

PlanChoice UntypedPlan::choice() const { return state().blueprint()->choice; }

Boxes UntypedPlan::suggest_boxes() const {
  if (state().problem().packing)
    throw Error(ErrorKind::argument, "a plan with a packed spectrum has no output box to suggest");
  const tasks::SuggestedLayouts layouts = tasks::fit_to_speeds(state().problem(), rank_speeds());
  return {layouts.input[state().rank()], layouts.output[state().rank()]};
}

DirectPlan::DirectPlan(const Runtime& runtime, Purpose purpose, ElementType type, const Index3& shape,
                       const PlanOptions& options)
    : DirectPlan(make_plan(RuntimeAccess::state_of(runtime), Specification{type, purpose, shape, options})) {}

DirectPlan::DirectPlan(const std::shared_ptr<PlanState>& state) : UntypedPlan(state), direct_state_(state) {}

bool DirectPlan::execute_directly(Direction direction, void* from, void* to, Norm norm,
                                  bool overwrite_input) const {
  return direct_state_->execute_directly(direction, from, to, norm, overwrite_input);
}

}  // namespace poolfft::detail
