// Transforms and the user's own work, recorded once and run many times from one pool.
#pragma once

#include <functional>
#include <iosfwd>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <poolfft/export.hpp>
#include <poolfft/plan.hpp>
#include <poolfft/tile.hpp>

namespace poolfft {

namespace detail {

class GraphState;
struct FutureState;
struct Totals;

/// Submits a graph that starts once `may_start` is true, and goes on without the caller. `on_end` is called
/// once unless this throws. Both are called on any thread, and must neither block nor throw.
[[nodiscard]] POOLFFT_API Future submit_when(const Runtime& runtime, Graph& graph,
                                             std::function<bool()> may_start, std::function<void()> on_end);

/// For the bindings, whose functions have no types.
struct GraphAccess;

}  // namespace detail

enum class Combine { sum, min, max };

/// What a reduction found in its graph's last run. All ranks have the same bits, however the tasks were
/// scheduled.
class POOLFFT_API Reduction {
 public:
  Reduction() = default;
  /// `index` chooses among the values of a function that returns a `std::array`.
  [[nodiscard]] double value(int index = 0) const;

 private:
  friend class detail::GraphState;
  std::shared_ptr<detail::Totals> totals_;
  int node_ = 0;
  int count_ = 0;
};

/// Operations take effect as if one ran after the other; the pool overlaps them where their arrays allow. All
/// ranks record the same operations. A graph keeps copies of its functions and what it needs of its plans,
/// but only the addresses of its arrays.
class POOLFFT_API Graph {
 public:
  explicit Graph(const Runtime& runtime);
  Graph(Graph&& other) noexcept;
  Graph& operator=(Graph&& other) noexcept;
  ~Graph();

  /// As the calls of a plan or a redistribution.
  template <class P>
  void forward(const P& plan, ArrayRef<const typename P::input_type> from,
               ArrayRef<typename P::output_type> to, const CallOptions& options = {}) {
    add_transform(plan.input_domain(), Direction::forward, from.operand(), to.operand(), options);
  }
  template <class P>
  void backward(const P& plan, ArrayRef<const typename P::output_type> from,
                ArrayRef<typename P::input_type> to, const CallOptions& options = {}) {
    add_transform(plan.input_domain(), Direction::backward, from.operand(), to.operand(), options);
  }
  template <class P, class F>
  void convolve(const P& plan, ArrayRef<const typename P::input_type> from,
                ArrayRef<typename P::input_type> to, F function, const CallOptions& options = {}) {
    add(plan.input_domain(), Convolutions<P>::of({from.operand()}, {to.operand()}, std::move(function)),
        options);
  }
  template <class P, class... From, class... To, class F>
  void convolve(const P& plan, const detail::Fields<From...>& from, const detail::Fields<To...>& to,
                F function, const CallOptions& options = {}) {
    add(plan.input_domain(), Convolutions<P>::of(from, to, std::move(function)), options);
  }
  template <class P, class F>
  void convolve_batch(const P& plan, const Batch<const typename P::input_type>& from,
                      const Batch<typename P::input_type>& to, F function, const CallOptions& options = {}) {
    add(plan.input_domain(), Convolutions<P>::of(from.operands(), to.operands(), std::move(function)),
        options);
  }
  template <class P, class F>
  void through_space(const P& plan, ArrayRef<const typename P::output_type> from,
                     ArrayRef<typename P::output_type> to, F function, const CallOptions& options = {}) {
    add(plan.input_domain(), Products<P>::of({from.operand()}, {to.operand()}, std::move(function)), options);
  }
  template <class P, class... From, class... To, class F>
  void through_space(const P& plan, const detail::Fields<From...>& from, const detail::Fields<To...>& to,
                     F function, const CallOptions& options = {}) {
    add(plan.input_domain(), Products<P>::of(from, to, std::move(function)), options);
  }
  template <class P, class F>
  void through_space_batch(const P& plan, const Batch<const typename P::output_type>& from,
                           const Batch<typename P::output_type>& to, F function,
                           const CallOptions& options = {}) {
    add(plan.input_domain(), Products<P>::of(from.operands(), to.operands(), std::move(function)), options);
  }

  /// Calls `function(tile, view...)` for tiles that cover the domain, on many threads at once, with a view of
  /// each array.
  template <class F, class... T>
  void apply(const Domain& domain, F function, const detail::Access<T>&... arrays) {
    static_assert(sizeof...(T) > 0, "a function needs an array");
    add(domain, detail::Eraser<>::erase(with_arrays(std::move(function), arrays...)), nullptr);
  }

  /// The same for a function that returns a number for its tile, or a `std::array` of up to 8 doubles.
  template <class F, class... T>
  [[nodiscard]] Reduction reduce(Combine combine, const Domain& domain, F function,
                                 const detail::Access<T>&... arrays) {
    static_assert(sizeof...(T) > 0, "a function needs an array");
    return add(domain, detail::Eraser<>::erase(with_arrays(std::move(function), arrays...)), &combine);
  }

  /// The functions that are recorded from now on wait for this reduction, and may read its value.
  void await(const Reduction& reduction);

  /// Does the planning that the first `submit` would. Collective, as are the two below.
  void prepare();
  /// Of the last run.
  [[nodiscard]] Statistics statistics();
  /// Draws this rank's stages for Graphviz.
  void write_dot(std::ostream& out);

 private:
  template <class P>
  using Convolutions = detail::RoundTrips<P, true>;
  template <class P>
  using Products = detail::RoundTrips<P, false>;

  friend struct detail::GraphAccess;
  friend Future detail::submit_when(const Runtime&, Graph&, std::function<bool()>, std::function<void()>);
  void add_transform(const Domain& domain, Direction direction, const detail::Operand& from,
                     const detail::Operand& to, const CallOptions& options);
  void add(const Domain& domain, const detail::RoundTrip& trips, const CallOptions& options);
  Reduction add(const Domain& domain, const detail::ErasedFunction& function, const Combine* combine);
  [[nodiscard]] detail::GraphState& state() const;

  std::unique_ptr<detail::GraphState> state_;
};

struct detail::GraphAccess {
  template <class... Arguments>
  static auto add(Graph& graph, const Arguments&... arguments) {
    return graph.add(arguments...);
  }
};

/// A graph in flight. Its arrays are the pool's until `wait` has returned or `test` has been true.
class POOLFFT_API Future {
 public:
  Future();
  Future(Future&& other) noexcept;
  Future& operator=(Future&& other) noexcept;
  /// In one process it waits. On ranks it never does: the graph goes on in later calls, and the host's arrays
  /// must outlive it.
  ~Future();

  /// Works on all graphs of the runtime until this one is done. Throws the same Error on all ranks, and again
  /// if called again.
  void wait();
  /// Does a little of that work. True where `wait` would return at once.
  [[nodiscard]] bool test();

 private:
  friend Future detail::submit_when(const Runtime&, Graph&, std::function<bool()>, std::function<void()>);
  std::unique_ptr<detail::FutureState> state_;
};

}  // namespace poolfft
