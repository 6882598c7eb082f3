// Transforms and redistributions. Constructors, `make_*` and calls are collective, in one order on all ranks.
#pragma once

#include <complex>
#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include <poolfft/array.hpp>
#include <poolfft/box.hpp>
#include <poolfft/description.hpp>
#include <poolfft/export.hpp>
#include <poolfft/options.hpp>
#include <poolfft/points.hpp>
#include <poolfft/runtime.hpp>
#include <poolfft/statistics.hpp>
#include <poolfft/tile.hpp>
#include <poolfft/tuning.hpp>

namespace poolfft {

/// One rank's boxes.
struct Boxes {
  Box input;
  Box output;
};

/// What a resilient call leaves where it lost ranks.
template <class Plan>
struct Recovery {
  /// By their numbers in the runtime that lost them. The survivors keep their order.
  std::vector<int> lost;
  Runtime runtime;
  /// The same transform on the survivors, in boxes of its own choice.
  Plan plan;
  /// The whole of the call's source and result, in that plan's boxes.
  Array<typename Plan::input_type> input;
  Array<typename Plan::output_type> output;
  /// A batch has its fields here instead.
  std::vector<Array<typename Plan::input_type>> inputs{};
  std::vector<Array<typename Plan::output_type>> outputs{};
  /// A convolution has its result here, and no `output`.
  Array<typename Plan::input_type> convolved{};
};

namespace detail {
struct Blueprint;
class GraphState;
class PlanState;
class UntypedPlan;
}  // namespace detail

/// Physical space or the spectrum of a plan: the boxes, strides and wavenumbers of a function's arrays.
class Domain {
 public:
  Domain() = default;

 private:
  friend class detail::GraphState;
  friend class detail::UntypedPlan;
  friend class Graph;
  friend class State;
  Domain(std::shared_ptr<detail::Blueprint> plan, bool is_output)
      : plan_(std::move(plan)), is_output_(is_output) {}

  std::shared_ptr<detail::Blueprint> plan_;
  bool is_output_ = false;
};

namespace detail {

enum class Purpose { transform, real_to_real, redistribution };

/// A 2D grid has no transform along z.
inline PlanOptions of_plane(PlanOptions options) {
  options.kinds[0] = AxisKind::none;
  return options;
}

struct Memory {
  std::shared_ptr<void> owner;
  void* data = nullptr;
};

struct UntypedRecovery {
  struct Field {
    Memory memory;
    bool is_output = false;
  };
  std::vector<int> lost;
  Runtime runtime;
  std::shared_ptr<PlanState> plan{};
  std::vector<Field> sources{};
  std::vector<Field> results{};
  bool is_batch = false;
};

template <class T>
struct ComplexOf {
  using type = std::complex<T>;
};
template <class T>
struct ComplexOf<std::complex<T>> {
  using type = std::complex<T>;
};

/// The part of a plan that does not depend on its element type.
class POOLFFT_API UntypedPlan {
 public:
  UntypedPlan(const UntypedPlan&) = delete;
  UntypedPlan& operator=(const UntypedPlan&) = delete;
  UntypedPlan(UntypedPlan&& other) noexcept;
  UntypedPlan& operator=(UntypedPlan&& other) noexcept;
  ~UntypedPlan();

  /// Of physical space.
  [[nodiscard]] Index3 shape() const;
  [[nodiscard]] Index3 spectrum_shape() const;
  /// Whether the spectrum is one row of modes, from a sphere or a list. `output_points` has their
  /// wavenumbers.
  [[nodiscard]] bool is_packed() const;
  /// This rank's part of physical space.
  [[nodiscard]] Box input_box() const;
  /// This rank's part of the spectrum.
  [[nodiscard]] Box output_box() const;
  /// In elements.
  [[nodiscard]] Index3 input_strides() const;
  [[nodiscard]] Index3 output_strides() const;
  [[nodiscard]] Points input_points() const;
  [[nodiscard]] Points output_points() const;
  [[nodiscard]] Domain input_domain() const;
  [[nodiscard]] Domain output_domain() const;

  /// The storage that a call in place needs on this rank, in input elements.
  [[nodiscard]] Index buffer_size() const;
  /// The most memory that `forward` or `backward` uses on this rank, beside its arrays.
  [[nodiscard]] Index workspace_bytes() const;

  /// Of the last call, on all ranks. Collective.
  [[nodiscard]] Statistics statistics() const;
  /// Each rank's speed in the calls so far, where the fastest has 1. Collective.
  [[nodiscard]] std::vector<double> rank_speeds() const;
  /// This rank's boxes in a layout that fits those speeds, for a new plan. Collective.
  [[nodiscard]] Boxes suggest_boxes() const;
  /// What wisdom or the tuner chose.
  [[nodiscard]] PlanChoice choice() const;

 protected:
  enum class Side { input, output, both };

  UntypedPlan(const Runtime& runtime, Purpose purpose, ElementType type, const Index3& shape,
              const PlanOptions& options);
  explicit UntypedPlan(std::shared_ptr<PlanState> state);
  [[nodiscard]] Memory allocate(Side side) const;
  /// For `count` arrays, of which each starts `span(side)` elements after the one before it.
  [[nodiscard]] Memory allocate(Side side, Index count) const;
  [[nodiscard]] Index span(Side side) const;
  /// Elements from the first to the last of the input or the output.
  [[nodiscard]] Index extent(Side side) const;
  void execute(Direction direction, const Operand& from, const Operand& to, const CallOptions& options) const;
  void execute(Direction direction, const std::vector<Operand>& from, const std::vector<Operand>& to,
               const CallOptions& options) const;
  void execute(const RoundTrip& trips, const CallOptions& options) const;
  [[nodiscard]] std::optional<UntypedRecovery> take_recovery();

 private:
  [[nodiscard]] PlanState& state() const;
  std::shared_ptr<PlanState> state_;
};

template <class Self, class Input, class Output>
class TypedPlan : public UntypedPlan {
 public:
  using input_type = Input;
  using output_type = Output;

  /// Arrays are dense, or have the plan's strides where those were given.
  [[nodiscard]] Array<Input> make_input() const {
    Memory storage = allocate(Side::input);
    return {input_view(storage.data), std::move(storage.owner)};
  }
  [[nodiscard]] Array<Output> make_output() const {
    Memory storage = allocate(Side::output);
    return {output_view(storage.data), std::move(storage.owner)};
  }
  /// The fields of a batch, one after the other in one allocation.
  [[nodiscard]] std::vector<Array<Input>> make_inputs(Index count) const {
    return make_arrays<Input>(Side::input, count, &TypedPlan::input_view);
  }
  [[nodiscard]] std::vector<Array<Output>> make_outputs(Index count) const {
    return make_arrays<Output>(Side::output, count, &TypedPlan::output_view);
  }
  [[nodiscard]] Buffer<Input, Output> make_buffer() const {
    Memory storage = allocate(Side::both);
    const ArrayView<Input> whole{static_cast<Input*>(storage.data), buffer_size(), input_box(),
                                 input_strides()};
    return {{whole, std::move(storage.owner)}, input_view(storage.data), output_view(storage.data)};
  }

  /// In place if both start at one address. Any other overlap is an error.
  void forward(ArrayRef<const Input> from, ArrayRef<Output> to, const CallOptions& options = {}) const {
    execute(Direction::forward, from.operand(), to.operand(), options);
  }
  /// Reads the output box and writes the input box.
  void backward(ArrayRef<const Output> from, ArrayRef<Input> to, const CallOptions& options = {}) const {
    execute(Direction::backward, from.operand(), to.operand(), options);
  }

  /// Many fields in one pool, so that one's messages hide behind another's arithmetic.
  void forward_batch(const Batch<const Input>& from, const Batch<Output>& to,
                     const CallOptions& options = {}) const {
    execute(Direction::forward, from.operands(), to.operands(), options);
  }
  void backward_batch(const Batch<const Output>& from, const Batch<Input>& to,
                      const CallOptions& options = {}) const {
    execute(Direction::backward, from.operands(), to.operands(), options);
  }

  /// Forward, `function(tile, spectrum)` and backward, with a spectrum that stays in the cache. `to` may be
  /// `from`. A function that is not `movable` gets tiles of this rank's output box only.
  template <class F>
  void convolve(ArrayRef<const Input> from, ArrayRef<Input> to, F function,
                const CallOptions& options = {}) const {
    execute(Convolutions::of({from.operand()}, {to.operand()}, std::move(function)), options);
  }
  /// The same for `fields(...)` in and out. The function gets as many views as the longer list has. The first
  /// hold the inputs when it is called, and the outputs when it returns. An output may be any of the inputs.
  template <class... From, class... To, class F>
  void convolve(const Fields<From...>& from, const Fields<To...>& to, F function,
                const CallOptions& options = {}) const {
    execute(Convolutions::of(from, to, std::move(function)), options);
  }
  /// Each field by itself, in one pool. The function finds its number in `Tile::batch_index`.
  template <class F>
  void convolve_batch(const Batch<const Input>& from, const Batch<Input>& to, F function,
                      const CallOptions& options = {}) const {
    execute(Convolutions::of(from.operands(), to.operands(), std::move(function)), options);
  }

  /// The mirror of these: backward, `function` in physical space, and forward.
  template <class F>
  void through_space(ArrayRef<const Output> from, ArrayRef<Output> to, F function,
                     const CallOptions& options = {}) const {
    execute(Products::of({from.operand()}, {to.operand()}, std::move(function)), options);
  }
  template <class... From, class... To, class F>
  void through_space(const Fields<From...>& from, const Fields<To...>& to, F function,
                     const CallOptions& options = {}) const {
    execute(Products::of(from, to, std::move(function)), options);
  }
  template <class F>
  void through_space_batch(const Batch<const Output>& from, const Batch<Output>& to, F function,
                           const CallOptions& options = {}) const {
    execute(Products::of(from.operands(), to.operands(), std::move(function)), options);
  }

  /// Once after a resilient call that lost ranks, and else empty. This plan and its runtime take no more
  /// calls then.
  [[nodiscard]] std::optional<Recovery<Self>> recovery() {
    std::optional<UntypedRecovery> taken = take_recovery();
    if (!taken) return std::nullopt;
    Recovery<Self> left{std::move(taken->lost), taken->runtime, Self{std::move(taken->plan)}, {}, {}};
    for (const auto* fields : {&taken->sources, &taken->results}) {
      for (const auto& [memory, is_output] : *fields) {
        if (is_output) left.outputs.push_back({left.plan.output_view(memory.data), memory.owner});
        if (!is_output) left.inputs.push_back({left.plan.input_view(memory.data), memory.owner});
      }
    }
    if (taken->is_batch) return left;
    left.input = std::move(left.inputs[0]);
    if (left.outputs.empty()) left.convolved = std::move(left.inputs[1]);
    if (!left.outputs.empty()) left.output = std::move(left.outputs[0]);
    left.inputs.clear();
    left.outputs.clear();
    return left;
  }

 protected:
  explicit TypedPlan(std::shared_ptr<PlanState> state) : UntypedPlan(std::move(state)) {}
  TypedPlan(const Runtime& runtime, Purpose purpose, const Index3& shape, const PlanOptions& options)
      : UntypedPlan(runtime, purpose, element_type_of<Input>(), shape, options) {}

 private:
  using Convolutions = RoundTrips<TypedPlan, true>;
  using Products = RoundTrips<TypedPlan, false>;

  template <class T>
  std::vector<Array<T>> make_arrays(Side side, Index count,
                                    ArrayView<T> (TypedPlan::*view)(void*) const) const {
    const Memory storage = allocate(side, count);
    std::vector<Array<T>> arrays;
    for (Index field = 0; field < count; ++field)
      arrays.push_back({(this->*view)(static_cast<T*>(storage.data) + field * span(side)), storage.owner});
    return arrays;
  }
  ArrayView<Input> input_view(void* data) const {
    return {static_cast<Input*>(data), extent(Side::input), input_box(), input_strides()};
  }
  ArrayView<Output> output_view(void* data) const {
    return {static_cast<Output*>(data), extent(Side::output), output_box(), output_strides()};
  }
};

}  // namespace detail

/// A 3D or 2D FFT of `shape`: complex to complex, or for `float` and `double` real to complex.
/// One plan runs one call at a time.
template <class T>
class Plan : public detail::TypedPlan<Plan<T>, T, typename detail::ComplexOf<T>::type> {
 public:
  using Plan::TypedPlan::TypedPlan;
  Plan(const Runtime& runtime, const Index3& shape, const PlanOptions& options = {})
      : Plan::TypedPlan(runtime, detail::Purpose::transform, shape, options) {}
  Plan(const Runtime& runtime, const Index2& shape, const PlanOptions& options = {})
      : Plan(runtime, Index3{1, shape.y, shape.x}, detail::of_plane(options)) {}
};

/// Reals to reals, where `PlanOptions::kinds` has no periodic axis.
template <class T>
class RealToRealPlan : public detail::TypedPlan<RealToRealPlan<T>, T, T> {
  static_assert(std::is_floating_point_v<T>, "a Plan transforms complex values");

 public:
  using RealToRealPlan::TypedPlan::TypedPlan;
  RealToRealPlan(const Runtime& runtime, const Index3& shape, const PlanOptions& options)
      : RealToRealPlan::TypedPlan(runtime, detail::Purpose::real_to_real, shape, options) {}
  RealToRealPlan(const Runtime& runtime, const Index2& shape, const PlanOptions& options)
      : RealToRealPlan(runtime, Index3{1, shape.y, shape.x}, detail::of_plane(options)) {}
};

/// Moves a grid unchanged: `forward` from the input boxes to the output boxes, and `backward` the other way.
template <class T>
class Redistribution : public detail::TypedPlan<Redistribution<T>, T, T> {
 public:
  using Redistribution::TypedPlan::TypedPlan;
  Redistribution(const Runtime& runtime, const Index3& shape, const PlanOptions& options)
      : Redistribution::TypedPlan(runtime, detail::Purpose::redistribution, shape, options) {}
  Redistribution(const Runtime& runtime, const Index2& shape, const PlanOptions& options)
      : Redistribution(runtime, Index3{1, shape.y, shape.x}, options) {}
};

}  // namespace poolfft
