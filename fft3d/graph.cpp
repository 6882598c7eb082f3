#include <poolfft/graph.hpp>

#include "fft3d/graph/graph_state.hpp"

namespace poolfft {

struct detail::FutureState {
  FutureState(std::shared_ptr<RuntimeState> owner, std::shared_ptr<runtime::Execution> started)
      : runtime(std::move(owner)), execution(std::move(started)) {}
  FutureState(const FutureState&) = delete;
  FutureState& operator=(const FutureState&) = delete;
  ~FutureState() {
    try {
      runtime->context.ranks() == 1 ? loop().wait(*execution) : loop().forget_finished();
    } catch (const Error&) {
      // Nobody has asked.
    }
  }

  [[nodiscard]] runtime::ProgressLoop& loop() const { return runtime->context.loop(); }

  std::shared_ptr<RuntimeState> runtime;
  std::shared_ptr<runtime::Execution> execution;
};

double Reduction::value(int index) const {
  if (!totals_ || !totals_->values || node_ >= std::ssize(*totals_->values))
    throw Error(ErrorKind::argument, "this reduction has no value before its graph has run");
  if (index < 0 || index >= count_) {
    throw Error(ErrorKind::argument, "this reduction has " + std::to_string(count_) +
                                         " values, and none with the index " + std::to_string(index));
  }
  return (*totals_->values)[node_][index];
}

Graph::Graph(const Runtime& runtime)
    : state_(std::make_unique<detail::GraphState>(detail::RuntimeAccess::state_of(runtime))) {}
Graph::Graph(Graph&& other) noexcept = default;
Graph& Graph::operator=(Graph&& other) noexcept = default;
Graph::~Graph() = default;

detail::GraphState& Graph::state() const {
  if (!state_) throw Error(ErrorKind::argument, "this graph was moved from");
  return *state_;
}

void Graph::add_transform(const Domain& domain, Direction direction, const detail::Operand& from,
                          const detail::Operand& to, const CallOptions& options) {
  state().add_transform(domain.plan_, direction, from, to, options);
}

void Graph::add(const Domain& domain, const detail::RoundTrip& trips, const CallOptions& options) {
  state().add_round_trips(domain.plan_, trips, options);
}

Reduction Graph::add(const Domain& domain, const detail::ErasedFunction& function, const Combine* combine) {
  return state().add_function(domain, function, combine);
}

void Graph::await(const Reduction& reduction) { state().await(reduction); }
void Graph::prepare() { state().prepare(); }
Statistics Graph::statistics() { return state().statistics(); }
void Graph::write_dot(std::ostream& out) { state().write_dot(out); }

Future Runtime::submit(Graph& graph) const { return detail::submit_when(*this, graph, nullptr, nullptr); }

Future detail::submit_when(const Runtime& runtime, Graph& graph, std::function<bool()> may_start,
                           std::function<void()> on_end) {
  const std::shared_ptr<detail::RuntimeState>& own = detail::RuntimeAccess::state_of(runtime);
  if (graph.state().runtime() != own)
    throw Error(ErrorKind::argument, "the graph was made for another runtime");
  Future future;
  if (std::shared_ptr<runtime::Execution> execution =
          graph.state().submit(std::move(may_start), std::move(on_end)))
    future.state_ = std::make_unique<detail::FutureState>(own, std::move(execution));
  return future;
}

Future::Future() = default;
Future::Future(Future&& other) noexcept = default;
Future& Future::operator=(Future&& other) noexcept = default;
Future::~Future() = default;

void Future::wait() {
  if (state_) state_->loop().wait(*state_->execution);
}

bool Future::test() { return !state_ || state_->loop().test(*state_->execution); }

}  // namespace poolfft
