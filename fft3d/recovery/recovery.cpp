#include "fft3d/recovery/recovery.hpp"

#include <cstdio>
#include <future>

namespace poolfft::detail {
namespace {

constexpr tasks::Storage partners_storage{2};

/// MPI cannot make a communicator without blocking, so a further loss at that moment would hang the job.
class Watchdog {
 public:
  explicit Watchdog(double seconds) {
    if (seconds == 0) return;
    thread_ = std::async(std::launch::async, [seconds, done = done_.get_future()] {
      if (done.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready) return;
      std::fputs(
          "poolfft: ending this rank, because another was lost while the survivors of a first loss "
          "regrouped\n",
          stderr);
      std::_Exit(1);
    });
  }
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() { done_.set_value(); }

 private:
  std::promise<void> done_;
  std::future<void> thread_;
};

class Recoverer {
 public:
  Recoverer(const Blueprint& broken, const BrokenCall& call) : broken_(broken), call_(call) {
    for (int rank = 0; rank < broken.context().ranks(); ++rank) {
      if (!tasks::contains(call.loss.ranks, rank)) survivors_.push_back(rank);
    }
  }

  UntypedRecovery recover() && {
    broken_.runtime->has_successor = true;
    regroup();
    // Nobody is in the host's code now, so any silence is a loss.
    runtime::Context& context = plan_->context();
    const auto lock = context.lock_collectives();
    Memory source;
    Memory result;
    context.communicator().within(timeout(), [&] {
      source = plan_->blueprint()->allocate(!call_.backward, call_.backward);
      result = plan_->blueprint()->allocate(call_.backward, !call_.backward);
    });
    call_.options.reload ? reload(source) : gather(source);
    plan_->execute(call_.backward ? Direction::backward : Direction::forward, {source.data}, {result.data},
                   {call_.options.norm, false});
    scatter(result);
    if (call_.backward) std::swap(source, result);
    return {call_.loss.ranks, RuntimeAccess::wrap(plan_->blueprint()->runtime), plan_, source, result};
  }

 private:
  /// Setting up takes longer than a message does.
  [[nodiscard]] double timeout() const { return 10 + 4 * broken_.context().settings().timeouts.silence; }

  void regroup() {
    const Watchdog watchdog{call_.loss.all_have_answered ? timeout() : 0};
    const runtime::CommunicatorHandle among = broken_.context().communicator().network().among(survivors_);
    const auto runtime = std::make_shared<RuntimeState>(
        std::make_unique<runtime::Communicator>(runtime::mpi_library().connect(among)),
        broken_.runtime->settings, runtime::Context::Succession{&broken_.context(), survivors_});
    Specification specification = broken_.specification;
    PlanOptions& options = specification.options;
    options.input = options.output = std::nullopt;
    options.input_strides = options.output_strides = {};
    options.process_grid = {};
    options.decomposition = Decomposition::automatic;
    plan_ = std::make_shared<PlanState>(runtime, specification);
  }

  void reload(const Memory& source) const {
    const Box& box = plan_->problem().source(call_.backward).boxes[plan_->rank()];
    plan_->context().communicator().together([&] {
      if (!box.empty()) call_.options.reload(box, source.data);
    });
  }

  /// From each survivor's own input, and from the copies that some keep for the lost.
  void gather(const Memory& source) const {
    const tasks::Side& before = broken_.problem.source(call_.backward);
    const runtime::Payload own = call_.backup.own_input();
    const std::optional<runtime::Payload> partners = call_.backup.partners_input();
    struct Holding {
      Index3 strides;
      int partner = 0;
      bool has_partners_input = false;
    };
    const std::vector<Holding> holdings = plan_->context().communicator().all_gather(
        Holding{own.block.strides, call_.backup.partner(), partners.has_value()});

    tasks::Value pieces{tasks::Storage::source, before.element_bytes};
    std::vector<int> uncovered;
    std::ranges::copy_if(call_.loss.ranks, std::back_inserter(uncovered),
                         [&](int rank) { return !before.boxes[rank].empty(); });
    for (int rank = 0; rank < std::ssize(survivors_); ++rank) {
      const Box& box = pieces.owners.emplace_back(before.boxes[survivors_[rank]]);
      if (!box.empty()) pieces.pieces.push_back({rank, box, tasks::Storage::source, holdings[rank].strides});
      if (!holdings[rank].has_partners_input || std::erase(uncovered, holdings[rank].partner) == 0) continue;
      const Box& kept = before.boxes[holdings[rank].partner];
      pieces.pieces.push_back({rank, kept, partners_storage,
                               tasks::dense_strides_in(tasks::row_major, kept.shape, before.element_bytes)});
    }
    if (!uncovered.empty()) {
      throw Error(ErrorKind::failure,
                  std::string{call_.loss.error.what()} +
                      ", and no survivor has a copy of the input of rank " + std::to_string(uncovered[0]),
                  call_.loss.ranks);
    }
    const tasks::Side& after = plan_->problem().source(call_.backward);
    copy(std::move(pieces), tasks::callers_value(after, tasks::Storage::destination),
         {argument_at(own.block.data, own.block.box),
          runtime::Argument::of(after, plan_->rank(), source.data, true),
          partners ? argument_at(partners->block.data, partners->block.box) : runtime::Argument{}});
  }

  void scatter(const Memory& result) const {
    const tasks::Side& before = broken_.problem.destination(call_.backward);
    tasks::Side survivors{before.shape, before.element_bytes};
    for (const int rank : survivors_) {
      survivors.boxes.push_back(before.boxes[rank]);
      survivors.strides.push_back(before.strides[rank]);
    }
    if (std::ranges::all_of(survivors.boxes, &Box::empty)) return;
    const tasks::Side& after = plan_->problem().destination(call_.backward);
    copy(tasks::callers_value(after, tasks::Storage::source),
         tasks::callers_value(survivors, tasks::Storage::destination),
         {runtime::Argument::of(after, plan_->rank(), result.data, false), call_.destination});
  }

  static runtime::Argument argument_at(std::byte* data, const Box& box) {
    return box.empty() ? runtime::Argument{}
                       : runtime::Argument{data, {}, false, codelets::device_holding(data)};
  }

  void copy(tasks::Value from, tasks::Value to, std::vector<runtime::Argument> arrays) const {
    runtime::Context& context = plan_->context();
    std::optional<runtime::CompiledGraph> compiled;
    context.communicator().within(timeout(), [&] {
      const bool on_device = !context.communicator().all_of(std::ranges::none_of(
          arrays, [](const runtime::Argument& array) { return array.device != nullptr; }));
      tasks::Graph graph = tasks::build_copy(std::move(from), std::move(to), plan_->problem().precision,
                                             plan_->blueprint()->tuning(on_device, true));
      arrays.resize(graph.arguments);
      compiled.emplace(
          context, std::vector{std::move(graph)},
          runtime::CompiledGraph::Options{1, on_device, true, false, runtime::device_of(arrays)});
    });
    context.loop().run(*compiled,
                       {.arrays = std::move(arrays), .nodes = {{}}, .stream = call_.options.stream});
  }

  const Blueprint& broken_;
  const BrokenCall& call_;
  std::vector<int> survivors_;
  std::shared_ptr<PlanState> plan_;
};

}  // namespace

UntypedRecovery recover(const Blueprint& broken, const BrokenCall& call) {
  return Recoverer{broken, call}.recover();
}

}  // namespace poolfft::detail
