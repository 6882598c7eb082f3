#include "fft3d/tuning/trial_runner.hpp"

namespace poolfft::detail {
namespace {

bool is_stored_alike(const tasks::Side& a, const tasks::Side& b) {
  return a.boxes == b.boxes && a.strides == b.strides;
}

}  // namespace

TrialRunner::TrialRunner(std::shared_ptr<RuntimeState> runtime, std::vector<Specification> ranks)
    : runtime_(std::move(runtime)), ranks_(std::move(ranks)) {
  const runtime::Hardware& hardware = context().hardware();
  rates_.workers = hardware.workers;
  for (double* rate : {&rates_.memory, &rates_.strided_memory, &rates_.cache}) *rate *= hardware.workers;
  rates_.cache_bytes =
      static_cast<double>(hardware.caches.l3_bytes) / static_cast<double>(context().node().size());
  rates_.worker_cache_bytes = static_cast<double>(hardware.caches.l2_bytes);
}

bool TrialRunner::is_resilient() const {
  return ranks() > 1 && (ranks_[0].options.resilient || runtime_->settings.resilient);
}

bool TrialRunner::sends_messages() const { return context().node().nodes() > 1 || is_resilient(); }

double TrialRunner::agree(double own) {
  const std::array mine{own, runtime::now() - started_at_};
  for (const auto& [value, elapsed] : context().communicator().all_gather(mine)) {
    own = std::max(own, value);
    elapsed_ = std::max(elapsed_, elapsed);
  }
  return own;
}

Form TrialRunner::form_of(const PlanChoice& choice) const {
  const tasks::Problem problem = check_and_decompose(ranks_, choice).problem;
  const PlanOptions& options = ranks_[0].options;
  const tasks::Tuning tuning = tuning_for(
      options, runtime_->settings, context().hardware().workers,
      spread_of(ranks(), context().node().nodes(), context().may_need_messages() || is_resilient()), choice);
  const tasks::Aliasing aliasing = aliasing_of(problem, problem.sides_coincide(), options.overwrite_input);
  return {plan_graph(problem, {false, aliasing}, tuning), plan_graph(problem, {true, aliasing}, tuning),
          choice.fftw_only || context().settings().fftw_only};
}

double TrialRunner::modelled_seconds(const Form& form) {
  const tasks::NodeMap nodes = is_resilient() ? tasks::separate_nodes(ranks()) : context().node().map();
  double seconds = 0;
  for (const tasks::Graph* graph : {&form.forward, &form.backward}) {
    const bool in_place = graph->values.front().is_laid_out_as(graph->values.back());
    seconds +=
        tasks::time_of(tasks::load_of(*graph, nodes, context().rank(), in_place, form.fftw_only), rates_)
            .total.seconds /
        2;
  }
  return agree(seconds * model_scale_);
}

void TrialRunner::calibrate(const Form& form, double seconds) {
  // The clock must not be what a sample measures.
  constexpr double least_sample_seconds = 2e-3;
  round_trips_ = static_cast<int>(std::clamp(least_sample_seconds / (2 * seconds), 1.0, 1000.0));
  // Links differ far more than cores do, so the link takes the blame for a slow call.
  constexpr double slowest_link = 1e6;
  model_scale_ = 1;
  while (sends_messages() && rates_.link > slowest_link && modelled_seconds(form) < seconds)
    rates_.link /= 1.5;
  model_scale_ = seconds / modelled_seconds(form);
}

TrialPlan TrialRunner::prepare(const PlanChoice& choice, const TrialPlan* other) {
  TrialPlan timed{choice, std::make_shared<PlanState>(runtime_, ranks_[context().rank()], choice)};
  const Blueprint& blueprint = *timed.plan->blueprint();
  if (other != nullptr && is_stored_alike(other->plan->problem().input, blueprint.problem.input) &&
      is_stored_alike(other->plan->problem().output, blueprint.problem.output)) {
    return {choice, timed.plan, other->input, other->output};
  }
  // Zeros take as long as other numbers do, and never overflow.
  timed.input = blueprint.allocate(true, blueprint.sides_coincide);
  timed.output = blueprint.sides_coincide ? timed.input : blueprint.allocate(false, true);
  return timed;
}

double TrialRunner::time_calls(const TrialPlan& timed, int calls) {
  agree(0);
  const double start = runtime::now();
  for (int call = 0; call < calls; ++call) {
    const Operand input{timed.input.data};
    const Operand output{timed.output.data};
    call % 2 == 0 ? timed.plan->execute(Direction::forward, input, output, {})
                  : timed.plan->execute(Direction::backward, output, input, {});
  }
  return agree((runtime::now() - start) / calls);
}

double TrialRunner::warm_up(const TrialPlan& timed) { return time_calls(timed, 1); }

double TrialRunner::sample(const TrialPlan& timed) { return time_calls(timed, calls_in_sample()); }

}  // namespace poolfft::detail
