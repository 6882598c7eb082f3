#include <poolfft/state.hpp>

#include "fft3d/planning/operands.hpp"
#include "fft3d/recovery/balance.hpp"
#include "fft3d/recovery/safe_point.hpp"
#include "fft3d/recovery/succession.hpp"
#include "tasks/wording.hpp"

namespace poolfft {

class State::Implementation {
 public:
  Implementation(State& state, std::shared_ptr<detail::RuntimeState> runtime, SetUp set_up)
      : state_(state),
        set_up_(std::move(set_up)),
        runtime_(std::move(runtime)),
        first_numbers_(communicator().first_numbers()) {}

  void start() {
    try {
      set_up();
      save();
    } catch (const Error&) {
      if (!recover()) throw;
    }
  }

  [[nodiscard]] const std::shared_ptr<detail::RuntimeState>& runtime() const { return runtime_; }
  [[nodiscard]] bool is_restoring() const { return is_setting_up_ && saved_ != nullptr; }

  [[nodiscard]] std::vector<int> lost() const {
    std::vector<int> ranks;
    for (int rank = 0; rank < std::ssize(first_numbers_); ++rank) {
      if (!tasks::contains(communicator().first_numbers(), first_numbers_[rank])) ranks.push_back(rank);
    }
    return ranks;
  }

  [[nodiscard]] std::vector<double> speeds() const {
    return runtime_->speeds.empty() ? std::vector<double>(context().ranks(), 1) : runtime_->speeds;
  }

  /// All ranks learn of a mistake in `add` when the set-up has returned.
  void add(const std::string& name, const std::function<void(detail::NamedState&)>& add_to) {
    if (!is_setting_up_) throw Error(ErrorKind::argument, "'" + name + "' can be named only in the set-up");
    try {
      if (named_.arrays.contains(name) || named_.values.contains(name))
        throw Error(ErrorKind::argument, "it is named twice");
      add_to(named_);
    } catch (const Error& error) {
      if (!objection_) objection_ = Error{error.kind(), "'" + name + "': " + error.what()};
    }
  }

  void save() {
    const auto lock = begin_collective();
    if (context().ranks() == 1) return;
    context().loop().finish_all();
    const double start = runtime::now();
    if (!spare_) spare_ = std::make_unique<detail::SafePoint>(context(), named_);
    spare_->take(context(), named_);
    std::swap(saved_, spare_);
    ++saves_;
    if (!std::exchange(saved_fits_, true)) spare_.reset();
    seconds_to_save_ = runtime::now() - start;
  }

  bool recover() {
    const std::shared_ptr<detail::RuntimeState> broken = runtime_;
    const auto lock = broken->context.lock_collectives();
    check_not_setting_up();
    const runtime::Communicator& before = broken->context.communicator();
    try {
      // Another rank may have met a loss where this one met another error.
      before.commit();
      return false;
    } catch (const Error&) {
      if (!before.loss()) throw;
    }
    try {
      detail::go_on_with_survivors(*broken, runtime::Membership::for_state,
                                   [&](const std::shared_ptr<detail::RuntimeState>& survivors) {
                                     runtime_ = survivors;
                                     check_same_safe_point(before.loss_so_far().error);
                                     set_up();
                                     if (saved_) restore(before.loss_so_far().error);
                                     save();
                                   });
    } catch (...) {
      is_broken_ = true;
      throw;
    }
    return true;
  }

  bool rebalance(double seconds_left) {
    const auto lock = begin_collective();
    std::optional<std::vector<double>> speeds = speeds_worth_fitting(seconds_left);
    if (!speeds) return false;
    save();
    runtime_->speeds = std::move(*speeds);
    try {
      set_up();
      restore({ErrorKind::failure, "the state was moving"});
    } catch (...) {
      is_broken_ = !communicator().loss();
      throw;
    }
    return true;
  }

 private:
  [[nodiscard]] runtime::Context& context() const { return runtime_->context; }
  [[nodiscard]] runtime::Communicator& communicator() const { return context().communicator(); }

  void check_not_setting_up() const {
    if (is_setting_up_) throw Error(ErrorKind::argument, "the set-up cannot save, recover or rebalance");
    if (is_broken_)
      throw Error(ErrorKind::argument, "this state could not be restored, and is of no more use");
  }

  [[nodiscard]] std::unique_lock<std::recursive_mutex> begin_collective() const {
    std::unique_lock lock = context().lock_collectives();
    check_not_setting_up();
    communicator().check_usable();
    return lock;
  }

  void set_up() {
    const double start = runtime::now();
    named_ = {};
    objection_.reset();
    spare_.reset();
    saved_fits_ = false;
    {
      is_setting_up_ = true;
      const std::shared_ptr<void> reset{nullptr, [this](void*) { is_setting_up_ = false; }};
      set_up_(state_);
    }
    const auto lock = context().lock_collectives();
    context().loop().finish_all();
    communicator().together([&] {
      if (objection_) throw Error{*objection_};
    });
    const std::vector<std::uint64_t> hashes = communicator().all_gather(named_.hash());
    for (int rank = 1; rank < context().ranks(); ++rank) {
      if (hashes[rank] == hashes[0]) continue;
      throw Error(
          ErrorKind::argument,
          "rank 0 and rank " + std::to_string(rank) + " named different arrays or values as their state",
          {rank});
    }
    context().pace_record().emplace();
    seconds_to_set_up_ = runtime::now() - start;
  }

  /// Survivors that were slow to answer can reach another verdict on the last one.
  void check_same_safe_point(const Error& loss) const {
    const auto lock = context().lock_collectives();
    const std::vector<Index> saves = communicator().all_gather(saves_);
    if (std::ranges::count(saves, saves_) < std::ssize(saves)) {
      throw Error(ErrorKind::failure,
                  std::string{loss.what()} + ", and the survivors hold different safe points", loss.ranks());
    }
  }

  void restore(const Error& loss) {
    const auto lock = context().lock_collectives();
    saved_->restore_into(named_, loss);
    context().pace_record().emplace();
  }

  std::optional<std::vector<double>> speeds_worth_fitting(double seconds_left) {
    communicator().together([&] {
      if (seconds_left >= 0) return;
      throw Error(ErrorKind::argument,
                  "seconds_left is " + tasks::exact_text(seconds_left) + ", and must be 0 or more");
    });
    if (context().ranks() == 1 || named_.arrays.empty()) return std::nullopt;
    context().loop().finish_all();
    const runtime::PaceRecord record = *std::exchange(context().pace_record(), runtime::PaceRecord{});
    seconds_in_calls_ += record.seconds;
    // The largest array's plan stands for all.
    const detail::Blueprint& plan = *std::ranges::max_element(named_.arrays, {}, [](const auto& named) {
                                       return named.second.values.side.shape.product();
                                     })->second.plan;
    detail::Imbalance imbalance{
        plan.is_resilient() ? tasks::separate_nodes(context().ranks()) : context().node().map(),
        {},
        speeds()};
    // Moving takes a safe point, a set-up, and about as long as the safe point to restore it.
    for (const auto& [pace, left, cost] : communicator().all_gather(
             std::array{record.pace(), seconds_left > 0 ? seconds_left : seconds_in_calls_,
                        seconds_to_set_up_ + 2 * seconds_to_save_})) {
      imbalance.paces.push_back(pace);
      imbalance.seconds_left = std::max(imbalance.seconds_left, left);
      imbalance.seconds_to_move = std::max(imbalance.seconds_to_move, cost);
    }
    return detail::speeds_worth_fitting(plan.problem, imbalance);
  }

  State& state_;
  SetUp set_up_;
  std::shared_ptr<detail::RuntimeState> runtime_;
  std::vector<int> first_numbers_;

  bool is_setting_up_ = false;
  /// The host's arrays may be gone, or hold only some of the state.
  bool is_broken_ = false;
  detail::NamedState named_;
  std::optional<Error> objection_;

  /// A loss during one safe point leaves the one before, so two take turns.
  std::unique_ptr<detail::SafePoint> saved_;
  std::unique_ptr<detail::SafePoint> spare_;
  /// It was taken since the last set-up, and so can be the next spare.
  bool saved_fits_ = false;
  Index saves_ = 0;

  double seconds_to_set_up_ = 0;
  double seconds_to_save_ = 0;
  double seconds_in_calls_ = 0;
};

State::State(const Runtime& runtime, SetUp set_up) {
  if (!set_up) throw Error(ErrorKind::argument, "a state needs a function that sets it up");
  implementation_ =
      std::make_unique<Implementation>(*this, detail::RuntimeAccess::state_of(runtime), std::move(set_up));
  implementation_->start();
}

State::~State() = default;

Runtime State::runtime() const { return detail::RuntimeAccess::wrap(implementation_->runtime()); }
std::vector<int> State::lost() const { return implementation_->lost(); }
bool State::is_restoring() const { return implementation_->is_restoring(); }
std::vector<double> State::speeds() const { return implementation_->speeds(); }

void State::add_array(const std::string& name, const Domain& domain, const detail::ErasedAccess& array) {
  implementation_->add(name, [&](detail::NamedState& named) {
    const std::shared_ptr<detail::Blueprint>& plan = domain.plan_;
    if (!plan || plan->runtime != implementation_->runtime())
      throw Error(ErrorKind::argument, "its plan must be made on the state's runtime()");
    if (domain.is_output_ && plan->options().mode_list)
      throw Error(ErrorKind::argument, "a spectrum of a mode_list cannot move between ranks; keep its field");
    tasks::Side side = plan->side(domain.is_output_);
    side.element_bytes = array.element_bytes;
    if (side.element_bytes != 4 && side.element_bytes != 8 && side.element_bytes != 16) {
      throw Error(ErrorKind::argument, "its elements have " + std::to_string(side.element_bytes) +
                                           " bytes, and must have 4, 8 or 16");
    }
    detail::check_operand(side, domain.is_output_ ? "output" : "input", plan->rank(), array.operand, 4,
                          false);
    named.arrays[name] = {plan, {side, runtime::Argument::of(side, plan->rank(), array.operand.data, true)}};
  });
}

void State::add_bytes(const std::string& name, void* value, Index bytes) {
  implementation_->add(name, [&](detail::NamedState& named) {
    if (value == nullptr || bytes <= 0)
      throw Error(ErrorKind::argument, "a value needs an address, and at least one byte");
    named.values[name] = {static_cast<std::byte*>(value), static_cast<std::size_t>(bytes)};
  });
}

void State::save() { implementation_->save(); }
bool State::recover() { return implementation_->recover(); }
bool State::rebalance(double seconds_left) { return implementation_->rebalance(seconds_left); }

}  // namespace poolfft
