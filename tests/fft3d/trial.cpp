#include "trial.hpp"

#include <cstring>
#include <span>
#include <sstream>

#include "support/ranks.hpp"

namespace poolfft {
namespace {

constexpr std::byte poison{0xFF};  // NaN in both precisions.
constexpr Index guard_bytes = 256;

// The bytes around an array, and the address of its first element.
struct Memory {
  std::shared_ptr<void> owner;
  std::span<std::byte> bytes;
  std::byte* origin = nullptr;

  [[nodiscard]] bool is_all_poison() const {
    return std::all_of(bytes.begin(), bytes.end(), [](std::byte value) { return value == poison; });
  }
};

// Room for the elements at offsets from `first` up to, but without, `end`.
template <class T>
Memory host_memory(Index first, Index end) {
  if (first == end) return {};
  constexpr Index size = sizeof(T);
  const auto owner = std::make_shared<std::vector<std::byte>>((end - first) * size + 2 * guard_bytes, poison);
  return {owner, *owner, owner->data() + guard_bytes + alignof(T) - first * size};
}

template <class T>
Memory host_memory(const Box& box, const Index3& strides) {
  if (box.empty()) return {};
  Index first = 0;
  Index last = 0;
  for (int axis = 0; axis < 3; ++axis)
    (strides[axis] < 0 ? first : last) += (box.shape[axis] - 1) * strides[axis];
  return host_memory<T>(first, last + 1);
}

template <class Storage>
Memory library_memory(Storage storage) {
  const auto bytes = std::as_writable_bytes(std::span(storage.data(), storage.size()));
  std::fill(bytes.begin(), bytes.end(), poison);
  return {std::make_shared<Storage>(std::move(storage)), bytes, bytes.data()};
}

// This rank's part of one side of a plan.
template <class T>
struct Part {
  Memory memory;
  Index3 grid;
  Box box;
  Index3 strides;

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(memory.origin); }

  // Calls `visit` with each element and its position in the dense global grid.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Point& point : Points{box, strides, grid}) {
      const auto [z, y, x] = point.index;
      visit(data()[point.offset], (z * grid[1] + y) * grid[2] + x);
    }
  }

  void erase() const {
    for_each(
        [](T& element, Index) { std::fill_n(reinterpret_cast<std::byte*>(&element), sizeof(T), poison); });
  }
};

template <class T>
std::vector<T> source_values(const Trial& trial, Index count) {
  if (!trial.redistribution) return oracle::random_values<T>(count, count);
  std::vector<T> values(count);
  for (Index i = 0; i < count; ++i) {
    const auto index = static_cast<oracle::RealOf<T>>(i);
    if constexpr (std::is_floating_point_v<T>) {
      values[i] = index;
    } else {
      values[i] = {index, -index};
    }
  }
  return values;
}

// In place, only a plan with one strided layout on both sides promises to spare the gaps.
bool spares_gaps_in_place(const Trial& trial) {
  const PlanOptions& options = trial.options;
  return trial.output_shape() == trial.shape && (trial.redistribution || !trial.is_real()) &&
         options.input_strides && options.output_strides &&
         *options.input_strides == *options.output_strides && options.input == options.output &&
         !options.free_output;
}

template <class From, class To>
Outcome call_and_inspect(const Trial& trial, const Part<From>& from, const Part<To>& to,
                         std::span<std::byte> buffer, const std::function<void()>& call) {
  const std::vector<From> values = source_values<From>(trial, from.grid.product());
  from.for_each([&](From& element, Index position) { element = values[position]; });
  const std::vector<std::byte> before(from.memory.bytes.begin(), from.memory.bytes.end());
  call();

  Outcome outcome{.result = oracle::Grid(to.grid.product())};
  to.for_each([&](const To& element, Index position) {
    outcome.result[position] = {std::real(element), std::imag(element)};
  });
  to.erase();
  if (trial.in_place) {
    if (!spares_gaps_in_place(trial)) std::fill(buffer.begin(), buffer.end(), poison);
  } else if (trial.call.overwrite_input.value_or(trial.options.overwrite_input)) {
    from.erase();
    if (!from.memory.is_all_poison()) outcome.damage += "memory around the source changed; ";
  } else if (!std::equal(before.begin(), before.end(), from.memory.bytes.begin())) {
    outcome.damage += "the source changed; ";
  }
  if (!to.memory.is_all_poison()) outcome.damage += "memory around the destination changed; ";
  return outcome;
}

template <class Self, class Input, class Output>
Outcome run_plan(const detail::TypedPlan<Self, Input, Output>& plan, const Trial& trial) {
  Part<Input> input{{}, trial.shape, plan.input_box(), plan.input_strides()};
  Part<Output> output{{}, trial.output_shape(), plan.output_box(), plan.output_strides()};
  const bool on_host = trial.arrays == Arrays::host;
  std::span<std::byte> buffer;
  if (trial.in_place) {
    input.memory = on_host ? host_memory<Input>(0, plan.buffer_size()) : library_memory(plan.make_buffer());
    output.memory = input.memory;
    buffer = {input.memory.origin, plan.buffer_size() * sizeof(Input)};
  } else {
    input.memory = on_host ? host_memory<Input>(input.box, input.strides) : library_memory(plan.make_input());
    output.memory =
        on_host ? host_memory<Output>(output.box, output.strides) : library_memory(plan.make_output());
  }
  Outcome outcome = trial.direction == Direction::forward
                        ? call_and_inspect(trial, input, output, buffer,
                                           [&] { plan.forward(input.data(), output.data(), trial.call); })
                        : call_and_inspect(trial, output, input, buffer,
                                           [&] { plan.backward(output.data(), input.data(), trial.call); });
  outcome.statistics = plan.statistics();
  return outcome;
}

template <class Action>
auto with_element_type(ElementType type, Action action) {
  if (type == ElementType::float32) return action(float{});
  if (type == ElementType::float64) return action(double{});
  return type == ElementType::complex64 ? action(std::complex<float>{}) : action(Complex{});
}

long double scale_of(const Trial& trial) {
  const auto points = static_cast<long double>(trial.shape.product());
  const Norm norm = trial.call.norm.value_or(trial.options.norm);
  if (norm == Norm::ortho) return 1 / std::sqrt(points);
  const Norm dividing = trial.direction == Direction::forward ? Norm::forward : Norm::backward;
  return norm == dividing ? 1 / points : 1;
}

template <class T>
oracle::Grid expected_result(const Trial& trial) {
  using namespace oracle;
  const bool forward = trial.direction == Direction::forward;
  const int real_axis = trial.options.real_axis;
  if (!forward && trial.is_real() && !trial.redistribution) {
    const auto spectrum = source_values<std::complex<RealOf<T>>>(trial, trial.output_shape().product());
    return scaled(complex_to_real(exact(spectrum), trial.shape, real_axis), scale_of(trial));
  }
  Grid source = exact(source_values<T>(trial, trial.shape.product()));
  if (trial.redistribution) return source;
  if (trial.is_real()) return scaled(real_to_complex(source, trial.shape, real_axis), scale_of(trial));
  return scaled(transform(source, trial.shape, forward ? Sign::forward : Sign::backward), scale_of(trial));
}

std::string to_string(const Trial& trial) {
  const auto name = [](auto value, std::initializer_list<const char*> names) {
    return names.begin()[static_cast<int>(value)];
  };
  const PlanOptions& options = trial.options;
  std::ostringstream text;
  text << (trial.redistribution ? "redistribution of " : "") << trial.shape << ' '
       << name(trial.type, {"float32", "float64", "complex64", "complex128"})
       << name(trial.direction, {", forward", ", backward"}) << (trial.in_place ? ", in place" : "")
       << name(trial.arrays, {", host arrays", ", library arrays"}) << ", grain " << options.grain
       << ", fusion " << name(options.fusion, {"auto", "fused", "unfused"}) << ", norm "
       << name(trial.call.norm.value_or(options.norm), {"backward", "ortho", "forward", "none"})
       << name(options.decomposition, {"", ", slabs", ", pencils"});
  if (options.process_grid[0] != 0) text << ' ' << options.process_grid[0] << 'x' << options.process_grid[1];
  if (trial.is_real()) text << ", real axis " << options.real_axis;
  if (trial.call.overwrite_input.value_or(options.overwrite_input)) text << ", overwriting";
  if (options.free_output) text << ", free output";
  if (options.input) text << ", input " << *options.input;
  if (options.output) text << ", output " << *options.output;
  if (options.input_strides) text << ", input strides " << *options.input_strides;
  if (options.output_strides) text << ", output strides " << *options.output_strides;
  return text.str();
}

// Every rank has zeros outside its box, so a point that no rank or two ranks hold comes out wrong.
void merge(Outcome& outcome, MPI_Comm communicator) {
  MPI_Allreduce(MPI_IN_PLACE, outcome.result.data(), static_cast<int>(2 * outcome.result.size()),
                MPI_LONG_DOUBLE, MPI_SUM, communicator);
  const std::vector<std::string> damage = gather_texts(outcome.damage, communicator);
  outcome.damage.clear();
  for (std::size_t rank = 0; rank < damage.size(); ++rank) {
    if (!damage[rank].empty()) outcome.damage += "on rank " + std::to_string(rank) + " " + damage[rank];
  }
}

}  // namespace

Outcome run(const TestJob& job, const Trial& trial) {
  Outcome outcome = with_element_type(trial.type, [&]<class T>(T) {
    if (trial.redistribution)
      return run_plan(Redistribution<T>{job.runtime, trial.shape, trial.options}, trial);
    return run_plan(Plan<T>{job.runtime, trial.shape, trial.options}, trial);
  });
  if (job.communicator != MPI_COMM_NULL) merge(outcome, job.communicator);
  return outcome;
}

testing::AssertionResult is_right(const TestJob& job, const Trial& trial) {
  Outcome outcome;
  if (const auto error = error_of([&] { outcome = run(job, trial); })) {
    return testing::AssertionFailure() << to_string(trial) << ": threw " << error->what();
  }
  if (!outcome.damage.empty())
    return testing::AssertionFailure() << to_string(trial) << ": " << outcome.damage;
  return with_element_type(trial.type, [&]<class T>(T) {
    const double error = oracle::relative_error(outcome.result, expected_result<T>(trial));
    const double bound = trial.redistribution ? 0 : oracle::error_bound<T>(trial.shape.product());
    if (error <= bound) return testing::AssertionSuccess();
    return testing::AssertionFailure() << to_string(trial) << ": error " << error << " above " << bound;
  });
}

testing::AssertionResult is_right_every_way(const TestJob& job, Trial trial) {
  for (const Direction direction : directions) {
    for (const bool in_place : {false, true}) {
      trial.direction = direction;
      trial.in_place = in_place;
      if (auto verdict = is_right(job, trial); !verdict) return verdict;
    }
  }
  return testing::AssertionSuccess();
}

std::optional<Error> error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

testing::AssertionResult refuses(ErrorKind kind, const std::function<void()>& action,
                                 const std::string& mention) {
  const std::optional<Error> error = error_of(action);
  if (!error) return testing::AssertionFailure() << "no error";
  if (error->kind() != kind) {
    return testing::AssertionFailure() << "kind " << static_cast<int>(error->kind()) << " instead of "
                                       << static_cast<int>(kind) << ": " << error->what();
  }
  if (std::strstr(error->what(), mention.c_str()) == nullptr) {
    return testing::AssertionFailure() << "no mention of '" << mention << "' in: " << error->what();
  }
  return testing::AssertionSuccess();
}

}  // namespace poolfft
