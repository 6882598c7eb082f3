// heFFTe's transforms as plans of poolfft's. Its dimension 0 is our x, and its world may start anywhere.
#include <heffte_transform.h>

#include <climits>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "any_plan.hpp"

namespace heffte::detail {
namespace {

using poolfft::Box;
using poolfft::Direction;
using poolfft::ElementType;
using poolfft::Index;
using poolfft::Index3;
using poolfft::bindings::AnyPlan;
using poolfft::detail::Operand;
using poolfft::detail::Purpose;

[[noreturn]] void refuse(const std::string& cause) {
  throw poolfft::Error{poolfft::ErrorKind::argument, cause};
}

/// The smallest box around those of all ranks.
Box world_of(const problem& given, MPI_Comm communicator) {
  const auto is_permutation = [](const std::array<int, 3>& order) {
    return std::ranges::is_permutation(order, std::array{0, 1, 2});
  };
  // The low corner, the negated high one, and whether all is valid.
  std::array<long long, 7> least{};
  least.fill(LLONG_MAX);
  for (int dimension = 0; dimension < 3 && !given.input.empty(); ++dimension) {
    least[dimension] = given.input.low[dimension];
    least[3 + dimension] = -given.input.high[dimension];
  }
  least[6] = is_permutation(given.input.order) && is_permutation(given.output.order) ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, least.data(), least.size(), MPI_LONG_LONG, MPI_MIN, communicator);
  if (least[6] == 0) refuse("the order of a box must hold each of 0, 1 and 2 once");
  if (least[0] == LLONG_MAX) refuse("the input boxes of all ranks are empty");
  if (given.halved_dimension < 0 || given.halved_dimension > 2)
    refuse("r2c_direction is " + std::to_string(given.halved_dimension) + ", and must be 0, 1 or 2");
  return {{least[2], least[1], least[0]},
          {1 - least[5] - least[2], 1 - least[4] - least[1], 1 - least[3] - least[0]}};
}

Box within(const Box& world, const box3d<long long>& box) {
  if (box.empty()) return {};
  return {{box.low[2] - world.start[0], box.low[1] - world.start[1], box.low[0] - world.start[2]},
          {box.size[2], box.size[1], box.size[0]}};
}

Index3 strides_of(const box3d<long long>& box, Index stride = 1) {
  Index3 strides;
  for (const int dimension : box.order) {
    strides[2 - dimension] = stride;
    stride *= std::max(1LL, box.size[dimension]);
  }
  return strides;
}

poolfft::Norm norm_of(const call& given) {
  using poolfft::Norm;
  if (given.scaling == scale::full) return given.is_backward ? Norm::backward : Norm::forward;
  return given.scaling == scale::symmetric ? Norm::ortho : Norm::none;
}

}  // namespace

class transform::State {
 public:
  State(const problem& given, MPI_Comm communicator)
      : problem_(given), world_(world_of(given, communicator)), runtime_(communicator) {
    // Bad boxes are refused here. The precision is known only from the first call.
    const Index spectrum = plan_for(false).spectrum_shape().product();
    const Index share = (spectrum - 1) / runtime_.ranks() + 1;
    const Index larger = std::max(given.input.count(), given.output.count());
    // What heFFTe needs, two buffers for messages and a part of the spectrum, for hosts that count on that.
    workspace_size_ = 2 * larger + std::max<Index>(share, given.output.count());
  }

  [[nodiscard]] std::size_t workspace_size() const { return workspace_size_; }

  void run(const call& given) {
    if (given.count < 0) refuse("a batch cannot have a negative size");
    if (problem_.is_halved && !given.has_reals) refuse("an r2c plan transforms reals, not complex values");
    if (!std::exchange(has_run_, true) && given.is_single) by_precision_[0].plan.reset();
    const Index scalar = given.is_single ? 4 : 8;
    Index from_bytes = problem_.input.count() * scalar * (given.has_reals ? 1 : 2);
    Index to_bytes = problem_.output.count() * scalar * (problem_.transform == kind::fourier ? 2 : 1);
    if (given.is_backward) std::swap(from_bytes, to_bytes);

    const auto* from = static_cast<const std::byte*>(given.from);
    const char* objection = nullptr;
    std::shared_ptr<void> copy;
    if (from == nullptr && from_bytes > 0) {
      objection = "the input is a null pointer, or a vector that is smaller than its box";
    } else if (given.from == given.to && given.count > 1 && from_bytes != to_bytes && from_bytes > 0) {
      // In place, one field's result would land on another's input.
      copy = copy_of(from, given.count * from_bytes);
      if (copy) {
        from = static_cast<const std::byte*>(copy.get());
      } else {
        objection = "a batch in place needs memory for a copy of its input, and on a GPU Heffte_ENABLE_CUDA";
      }
    }
    std::vector<Operand> sources;
    std::vector<Operand> destinations;
    for (Index field = 0; field < given.count; ++field) {
      sources.push_back({from + field * from_bytes});
      destinations.push_back({static_cast<std::byte*>(given.to) + field * to_bytes});
      sources.back().objection = objection;
    }
    run_fields(given, sources, destinations);
  }

 private:
  struct ForPrecision {
    std::optional<AnyPlan> plan;
    /// Copies reals to the real parts of `widened`, for a whole spectrum of reals.
    std::optional<AnyPlan> widening;
    poolfft::detail::Memory widened;
  };

  /// Null where there can be none.
  std::shared_ptr<void> copy_of(const void* array, std::size_t bytes) const {
    if (problem_.copy_on_device != nullptr) return problem_.copy_on_device(array, bytes, problem_.stream);
    void* const memory = std::malloc(bytes);
    return {memory != nullptr ? std::memcpy(memory, array, bytes) : nullptr, std::free};
  }

  AnyPlan& plan_for(bool is_single) {
    std::optional<AnyPlan>& plan = by_precision_[is_single ? 1 : 0].plan;
    if (plan) return *plan;
    using poolfft::AxisKind;
    constexpr std::array kinds{AxisKind::periodic, AxisKind::dct2, AxisKind::dst2, AxisKind::dct1,
                               AxisKind::dst1};
    poolfft::PlanOptions options{.input = within(world_, problem_.input),
                                 .output = within(world_, problem_.output),
                                 .input_strides = strides_of(problem_.input),
                                 .output_strides = strides_of(problem_.output),
                                 .real_axis = 2 - problem_.halved_dimension};
    options.kinds.fill(kinds[static_cast<std::size_t>(problem_.transform)]);
    const bool is_fourier = problem_.transform == kind::fourier;
    const ElementType complex = is_single ? ElementType::complex64 : ElementType::complex128;
    return plan.emplace(runtime_, is_fourier ? Purpose::transform : Purpose::real_to_real,
                        is_fourier && !problem_.is_halved ? complex : real_type(is_single), world_.shape,
                        options);
  }

  static ElementType real_type(bool is_single) {
    return is_single ? ElementType::float32 : ElementType::float64;
  }

  void run_fields(const call& given, const std::vector<Operand>& from, const std::vector<Operand>& to) {
    AnyPlan& plan = plan_for(given.is_single);
    const Direction direction = given.is_backward ? Direction::backward : Direction::forward;
    const poolfft::CallOptions options{.norm = norm_of(given), .stream = problem_.stream};
    const bool widens = given.has_reals && problem_.transform == kind::fourier && !problem_.is_halved;
    if (!widens && from.size() > 1) return plan.execute(direction, from, to, options);
    for (std::size_t field = 0; field < from.size(); ++field) {
      widens ? run_widened(given, from[field], to[field], options)
             : plan.execute(direction, from[field], to[field], options);
      plan.refuse_recovery();
    }
  }

  void run_widened(const call& given, const Operand& from, const Operand& to,
                   const poolfft::CallOptions& options) {
    auto& [plan, widening, widened] = by_precision_[given.is_single ? 1 : 0];
    if (!widening) {
      const Box box = plan->input_box();
      widened = plan->allocate(AnyPlan::Side::input);
      widening.emplace(
          runtime_, Purpose::redistribution, real_type(given.is_single), world_.shape,
          poolfft::PlanOptions{box, box, strides_of(problem_.input), strides_of(problem_.input, 2)});
    }
    const Operand complex{widened.data};
    if (given.is_backward) {
      plan->execute(Direction::backward, from, complex, options);
      widening->execute(Direction::backward, complex, to, {.stream = problem_.stream});
    } else {
      std::memset(widened.data, 0, problem_.input.count() * (given.is_single ? 8 : 16));
      widening->execute(Direction::forward, from, complex, {.stream = problem_.stream});
      plan->execute(Direction::forward, complex, to, options);
    }
    widening->refuse_recovery();
  }

  problem problem_;
  Box world_;
  poolfft::Runtime runtime_;
  /// Double, and then single.
  std::array<ForPrecision, 2> by_precision_;
  std::size_t workspace_size_ = 0;
  bool has_run_ = false;
};

transform::transform(const problem& given, MPI_Comm communicator)
    : state_(std::make_unique<State>(given, communicator)) {}
transform::transform(transform&& other) noexcept = default;
transform& transform::operator=(transform&& other) noexcept = default;
transform::~transform() = default;

void transform::run(const call& given) const { state_->run(given); }
std::size_t transform::workspace_size() const { return state_->workspace_size(); }

}  // namespace heffte::detail
