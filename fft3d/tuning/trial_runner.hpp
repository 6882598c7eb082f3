// Models and times the forms of one plan, on arrays of its own. All is collective, and every number that
// comes out is the same on all ranks, so that all come to the same decisions.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "fft3d/plan/plan_state.hpp"
#include "runtime/platform/waiting.hpp"
#include "tasks/load.hpp"

namespace poolfft::detail {

/// What a choice comes to. Many choices come to the same.
struct Form {
  tasks::Graph forward;
  tasks::Graph backward;
  bool fftw_only = false;
  bool operator==(const Form&) const = default;
};

/// A plan and its arrays.
struct TrialPlan {
  PlanChoice choice;
  std::shared_ptr<PlanState> plan;
  Memory input;
  Memory output;
};

class TrialRunner {
 public:
  TrialRunner(std::shared_ptr<RuntimeState> runtime, std::vector<Specification> ranks);

  [[nodiscard]] int ranks() const { return static_cast<int>(ranks_.size()); }
  [[nodiscard]] bool sends_messages() const;
  /// Seconds since it was made, as of the last collective call.
  [[nodiscard]] double elapsed() const { return elapsed_; }

  /// Not collective.
  [[nodiscard]] Form form_of(const PlanChoice& choice) const;
  /// Fits the model to a measured time.
  void calibrate(const Form& form, double seconds);
  [[nodiscard]] double modelled_seconds(const Form& form);

  /// Borrows the arrays of `other` where they fit. Throws Error, of kind `memory` where that is what it
  /// lacks.
  [[nodiscard]] TrialPlan prepare(const PlanChoice& choice, const TrialPlan* other);
  /// One forward call, which touches a new plan's memory.
  double warm_up(const TrialPlan& timed);
  /// Seconds for a call, from forward and backward calls in turn.
  double sample(const TrialPlan& timed);
  /// How many calls a sample makes.
  [[nodiscard]] int calls_in_sample() const { return 2 * round_trips_; }

 private:
  [[nodiscard]] runtime::Context& context() const { return runtime_->context; }
  [[nodiscard]] bool is_resilient() const;
  [[nodiscard]] double time_calls(const TrialPlan& timed, int calls);
  /// The largest of all ranks' values.
  double agree(double own);

  std::shared_ptr<RuntimeState> runtime_;
  std::vector<Specification> ranks_;
  double started_at_ = runtime::now();
  double elapsed_ = 0;
  int round_trips_ = 1;
  Rates rates_;
  double model_scale_ = 1;
};

}  // namespace poolfft::detail
