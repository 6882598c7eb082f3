#include "fft3d/tuning/tuning.hpp"

#include "fft3d/tuning/tuner.hpp"
#include "fft3d/tuning/wisdom.hpp"

namespace poolfft {
namespace detail {
namespace {

/// One plan's dealings with wisdom. All is collective, and rank 0 speaks for all.
class Inquiry {
 public:
  /// It starts as a plain plan does, so ranks that disagree on the effort meet here and get the same error.
  Inquiry(std::shared_ptr<RuntimeState> runtime, const Specification& given)
      : runtime_(std::move(runtime)), ranks_(communicator().all_gather(given)) {
    check_and_decompose(ranks_);
    key_ = wisdom_key(ranks_, runtime_->settings, site_of(runtime_->context));
    Wisdom::Recollection own;
    on_first_rank([&] { own = wisdom().recall(key_, communicator().size()); });
    known_ = communicator().all_gather(own)[0];
  }

  [[nodiscard]] const Wisdom::Recollection& known() const { return known_; }

  [[nodiscard]] TuningReport tune(const TuneOptions& options) const {
    TrialRunner runner{runtime_, ranks_};
    Search search{.seconds = ranks_[0].options.tuning_seconds, .hint = known_.choice};
    std::vector<std::string> given;
    for (const Knob knob : knobs) {
      if (key_.settles(knob)) given.push_back(name_of(knob));
      if (!key_.settles(knob) && (knob != Knob::waves || runner.sends_messages()))
        search.open.push_back(knob);
    }
    search.progress = [&](const std::string& activity, double share) {
      communicator().together([&] {
        if (options.progress) options.progress(activity, share);
      });
    };
    TuningReport report = search_in_steps(runner, search);
    report.given = std::move(given);
    report.wisdom_path = communicator().broadcast(wisdom().path(), 0);
    if (options.comparison_rounds > 0) {
      report.comparison = {{"default", {}}, {"tuned", report.choice}};
      if (runner.sends_messages() && !key_.settles(Knob::waves))
        report.comparison.push_back({"no overlap", with_part(report.choice, Knob::waves, {.waves = 1})});
    }
    if (options.exhaustive) {
      PlanChoice best;
      std::tie(best, report.combinations) = search_exhaustively(runner, search);
      report.comparison.push_back({"exhaustive", best});
    }
    compare(runner, search, options.comparison_rounds, report.comparison);
    return report;
  }

  void keep(const TuningReport& report) const {
    if (!report.is_kept) return;
    wisdom().note_learning();
    on_first_rank([&] { wisdom().learn({key_, report.choice}); });
  }

  void warn(const std::string& text) const {
    if (communicator().rank() == 0) wisdom().warn(text);
  }

 private:
  [[nodiscard]] const runtime::Communicator& communicator() const { return runtime_->context.communicator(); }
  [[nodiscard]] Wisdom& wisdom() const { return *runtime_->settings.wisdom; }

  void on_first_rank(const std::function<void()>& work) const {
    communicator().together([&] {
      if (communicator().rank() == 0) work();
    });
  }

  std::shared_ptr<RuntimeState> runtime_;
  std::vector<Specification> ranks_;
  WisdomKey key_;
  Wisdom::Recollection known_;
};

void check_tune_options(const runtime::Communicator& communicator, const TuneOptions& options) {
  const std::vector all =
      communicator.all_gather(std::array{options.comparison_rounds, options.exhaustive ? 1 : 0});
  if (std::ranges::count(all, all[0]) < std::ssize(all))
    throw Error(ErrorKind::argument, "comparison_rounds and exhaustive must be the same on all ranks");
  if (options.comparison_rounds < (options.exhaustive ? 1 : 0))
    throw Error(ErrorKind::argument,
                "comparison_rounds must be 0 or more, and at least 1 for an exhaustive search");
}

}  // namespace

std::shared_ptr<PlanState> make_plan(const std::shared_ptr<RuntimeState>& runtime,
                                     const Specification& specification) {
  const auto lock = runtime->context.lock_collectives();
  const Settings& settings = runtime->settings;
  const bool measures =
      settings.effort.resolve(specification.options.effort, Effort::estimate) == Effort::measure;
  if (specification.is_packed() || (!measures && !settings.wisdom->may_know_anything()))
    return std::make_shared<PlanState>(runtime, specification);

  const Inquiry inquiry{runtime, specification};
  PlanChoice choice = inquiry.known().choice.value_or(PlanChoice{});
  // Speed is a wish: neither a full node nor a full disk should cost the caller its plan.
  try {
    if (measures && !inquiry.known().is_exact) {
      const TuningReport report = inquiry.tune({});
      choice = report.choice;
      inquiry.keep(report);
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::memory && error.kind() != ErrorKind::setting) throw;
    inquiry.warn(std::string{"tuning: "} + error.what());
  }
  try {
    return std::make_shared<PlanState>(runtime, specification, choice);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::memory || choice == PlanChoice{}) throw;
    inquiry.warn(std::string{"planning without wisdom, since with it "} + error.what());
  }
  return std::make_shared<PlanState>(runtime, specification);
}

}  // namespace detail

TuningReport tune(const Runtime& runtime, ElementType type, const Index3& shape, const PlanOptions& options,
                  const TuneOptions& tune_options) {
  const std::shared_ptr<detail::RuntimeState>& state = detail::RuntimeAccess::state_of(runtime);
  const auto lock = state->context.lock_collectives();
  detail::check_tune_options(state->context.communicator(), tune_options);
  state->context.communicator().together([&] {
    const std::string& path = state->settings.wisdom->path();
    if (state->context.rank() == 0 && !path.empty()) detail::check_wisdom_is_writable(path);
  });
  const detail::Inquiry inquiry{state, {type, detail::purpose_of(type, options), shape, options}};
  TuningReport report = inquiry.tune(tune_options);
  inquiry.keep(report);
  return report;
}

}  // namespace poolfft
