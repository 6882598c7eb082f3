#include "fft3d/tuning/tuner.hpp"

#include "fft3d/tuning/verdict.hpp"

namespace poolfft::detail {
namespace {

using Outcome = TuningTrial::Outcome;

std::optional<TrialPlan> prepare_if_it_fits(TrialRunner& runner, const PlanChoice& choice,
                                            const TrialPlan* other) try {
  return runner.prepare(choice, other);
} catch (const Error& error) {
  if (error.kind() != ErrorKind::memory) throw;
  return std::nullopt;
}

/// Adds `form` unless it is there.
bool is_new(std::vector<Form>& seen, Form form) {
  if (std::ranges::find(seen, form) != seen.end()) return false;
  seen.push_back(std::move(form));
  return true;
}

class Tuner {
 public:
  Tuner(TrialRunner& runner, const Search& search) : runner_(runner), search_(search) {}

  TuningReport run() && {
    if (search_.seconds > 0) time_default();
    if (search_.hint) report_.choice = *search_.hint;
    if (best_.plan && has_time_for(trial_seconds(), search_.seconds - reserve())) {
      if (search_.hint) try_step("wisdom", {*search_.hint}, 1);
      for (std::size_t step = 0; step < search_.open.size(); ++step) {
        const Knob knob = search_.open[step];
        try_step(name_of(knob), variations(best_.choice, knob, runner_.ranks()), search_.open.size() - step);
      }
      confirm();
      report_.is_kept = true;
    }
    report_.seconds = runner_.elapsed();
    return std::move(report_);
  }

 private:
  struct Candidate {
    PlanChoice choice;
    double modelled_seconds;
  };

  [[nodiscard]] bool has_time_for(double seconds, double deadline) const {
    return runner_.elapsed() + seconds <= deadline;
  }
  /// A sample of each of two plans.
  [[nodiscard]] double turn_seconds() const { return 2 * runner_.calls_in_sample() * default_seconds_; }
  /// The least that a candidate takes.
  [[nodiscard]] double trial_seconds() const { return default_seconds_ + turn_seconds(); }
  /// For the last turns against the default.
  [[nodiscard]] double reserve() const {
    return std::max(turn_seconds(), std::min(confirming_turns * turn_seconds(), search_.seconds / 4));
  }

  void record(const TuningTrial& trial) {
    report_.trials.push_back(trial);
    search_.progress("tuning", std::min(1.0, runner_.elapsed() / search_.seconds));
  }

  void time_default() {
    search_.progress("tuning", 0);
    best_ = default_ = runner_.prepare({}, nullptr);
    default_seconds_ = runner_.warm_up(default_);
    // The first call is slow, and with much time the first sample may be too.
    for (int sample = 0;
         sample < 3 && has_time_for(turn_seconds() / 2, search_.seconds / (sample == 0 ? 1 : 10)); ++sample)
      default_seconds_ = std::min(default_seconds_, runner_.sample(default_));
    runner_.calibrate(runner_.form_of({}), default_seconds_);
    best_modelled_seconds_ = default_seconds_;
    record({"default", {}, Outcome::best, default_seconds_, default_seconds_, 1});
  }

  void try_step(const std::string& step, const std::vector<PlanChoice>& choices, std::size_t steps_left) {
    // The model knows nothing of noise, alignment or a network's topology, so it gets the benefit of much
    // doubt.
    constexpr double hopeless_by_model = 1.6;
    std::vector<Candidate> candidates;
    std::vector seen{runner_.form_of(best_.choice)};
    for (const PlanChoice& choice : choices) {
      if (is_new(seen, runner_.form_of(choice)))
        candidates.push_back({choice, runner_.modelled_seconds(seen.back())});
    }
    std::ranges::stable_sort(candidates, {}, &Candidate::modelled_seconds);

    // The first steps matter most, and the last have few candidates.
    const double end = search_.seconds - reserve();
    const double share = std::min(1.0, 2.0 / static_cast<double>(steps_left + 1));
    const double step_end = runner_.elapsed() + share * (end - runner_.elapsed());
    for (const Candidate& candidate : candidates) {
      TuningTrial trial{step, candidate.choice, Outcome::no_time, candidate.modelled_seconds};
      const double slowdown = std::max(1.0, candidate.modelled_seconds / default_seconds_);
      if (candidate.modelled_seconds > hopeless_by_model * best_modelled_seconds_ && step != "wisdom") {
        trial.outcome = Outcome::pruned;
      } else if (has_time_for(slowdown * trial_seconds(), &candidate == candidates.data() ? end : step_end)) {
        challenge(trial, std::min(end, std::max(step_end, runner_.elapsed() + 3 * trial_seconds())));
      }
      record(trial);
    }
  }

  void challenge(TuningTrial& trial, double deadline) {
    constexpr int most_turns = 7;
    const std::optional<TrialPlan> timed = prepare_if_it_fits(runner_, trial.choice, &best_);
    trial.outcome = timed ? Outcome::no_gain : Outcome::no_memory;
    if (!timed) return;
    runner_.warm_up(*timed);
    const std::vector<double> ratios = time_against(*timed, best_, most_turns, deadline, trial);
    if (ratios.size() < 3 ? !is_clear_gain(ratios) : trial.ratio >= least_gain) return;
    trial.outcome = Outcome::best;
    best_ = *timed;
    best_modelled_seconds_ = trial.modelled_seconds;
  }

  /// At least one turn. Who goes first alternates, since each finds the caches as the other left them.
  std::vector<double> time_against(const TrialPlan& timed, const TrialPlan& rival, int most_turns,
                                   double deadline, TuningTrial& trial) {
    std::vector<double> times;
    std::vector<double> ratios;
    double longest_turn = 0;
    do {
      const double start = runner_.elapsed();
      const bool leads = ratios.size() % 2 == 0;
      const double first = runner_.sample(leads ? timed : rival);
      const double second = runner_.sample(leads ? rival : timed);
      times.push_back(leads ? first : second);
      ratios.push_back(leads ? first / second : second / first);
      longest_turn = std::max(longest_turn, runner_.elapsed() - start);
    } while (std::ssize(ratios) < most_turns && !is_hopeless(ratios) && has_time_for(longest_turn, deadline));
    trial.seconds = median(times);
    trial.ratio = median(ratios);
    return ratios;
  }

  /// The winner of many noisy trials looks better than it is, so it has to win again on new samples.
  void confirm() {
    report_.choice = {};
    if (best_.choice == PlanChoice{}) return;
    TuningTrial trial{"confirm", best_.choice, Outcome::no_gain, best_modelled_seconds_};
    if (is_clear_gain(time_against(best_, default_, confirming_turns, search_.seconds, trial))) {
      trial.outcome = Outcome::best;
      report_.choice = best_.choice;
    }
    record(trial);
  }

  static constexpr int confirming_turns = 15;

  TrialRunner& runner_;
  const Search& search_;
  TuningReport report_;
  TrialPlan default_;
  TrialPlan best_;
  double default_seconds_ = 0;
  double best_modelled_seconds_ = 0;
};

std::vector<PlanChoice> distinct_combinations(const TrialRunner& runner, const std::vector<Knob>& open) {
  std::vector<PlanChoice> all(1);
  for (const Knob knob : open) {
    std::vector<PlanChoice> more;
    for (const PlanChoice& choice : all)
      std::ranges::copy(variations(choice, knob, runner.ranks()), std::back_inserter(more));
    all = std::move(more);
  }
  std::vector<Form> seen;
  std::vector<PlanChoice> distinct;
  std::ranges::copy_if(all, std::back_inserter(distinct),
                       [&](const PlanChoice& choice) { return is_new(seen, runner.form_of(choice)); });
  return distinct;
}

void sample_in_turns(TrialRunner& runner, const Search& search, const std::string& activity, int rounds,
                     std::vector<TuningReport::Contender>& contenders) {
  std::vector<std::optional<TrialPlan>> timed_plans;
  timed_plans.reserve(contenders.size());
  const TrialPlan* last = nullptr;
  for (const TuningReport::Contender& contender : contenders) {
    const std::optional<TrialPlan>& timed =
        timed_plans.emplace_back(prepare_if_it_fits(runner, contender.choice, last));
    if (timed) runner.sample(*(last = &*timed));
  }
  for (int round = 0; round < rounds; ++round) {
    search.progress(activity, static_cast<double>(round) / rounds);
    for (std::size_t place = 0; place < timed_plans.size(); ++place) {
      const std::size_t turn = (place + round) % timed_plans.size();
      if (timed_plans[turn]) contenders[turn].seconds.push_back(runner.sample(*timed_plans[turn]));
    }
  }
}

}  // namespace

TuningReport search_in_steps(TrialRunner& runner, const Search& search) {
  return Tuner{runner, search}.run();
}

std::pair<PlanChoice, Index> search_exhaustively(TrialRunner& runner, const Search& search) {
  const std::string activity = "exhaustive search";
  constexpr std::size_t finalists = 5;
  constexpr int final_rounds = 7;
  // What a first call may lose to page faults and to workers that sleep.
  constexpr double cold_seconds = 5e-3;
  const std::vector<PlanChoice> choices = distinct_combinations(runner, search.open);
  const auto typical = [](const TuningReport::Contender& contender) {
    return contender.seconds.empty() ? std::numeric_limits<double>::infinity() : median(contender.seconds);
  };

  std::vector<TuningReport::Contender> field;
  TrialPlan last;
  double fastest = std::numeric_limits<double>::infinity();
  for (const PlanChoice& choice : choices) {
    search.progress(activity,
                    static_cast<double>(&choice - choices.data()) / static_cast<double>(choices.size()));
    const std::optional<TrialPlan> timed = prepare_if_it_fits(runner, choice, last.plan ? &last : nullptr);
    if (!timed) continue;
    const bool has_new_arrays = timed->input.owner != last.input.owner;
    last = *timed;
    if (runner.warm_up(last) > 1.3 * fastest + cold_seconds && !has_new_arrays) continue;
    field.push_back({"", choice, {runner.sample(last)}});
    fastest = std::min(fastest, typical(field.back()));
  }
  last = {};
  std::ranges::stable_sort(field, {}, typical);
  field.resize(std::clamp<std::size_t>(field.size(), 1, finalists));
  for (TuningReport::Contender& finalist : field) finalist.seconds.clear();
  sample_in_turns(runner, search, activity + ", finals", final_rounds, field);
  return {std::ranges::min(field, {}, typical).choice, std::ssize(choices)};
}

void compare(TrialRunner& runner, const Search& search, int rounds,
             std::vector<TuningReport::Contender>& contenders) {
  sample_in_turns(runner, search, "comparing", rounds, contenders);
}

}  // namespace poolfft::detail
