#include "fft3d/graph/operation_record.hpp"

#include <numeric>

#include "fft3d/graph/multiplication.hpp"
#include "fft3d/planning/planner.hpp"
#include "tasks/builder.hpp"

namespace poolfft::detail {
namespace {

OperationRecord::Array array_of(const tasks::Side& side, int rank, const void* data, bool is_written) {
  return {runtime::Argument::of(side, rank, data, is_written), {side, rank, data}};
}

/// Gives the user's function its tile and views.
std::shared_ptr<const runtime::UserFunction> bind(ErasedFunction function, const Blueprint& plan,
                                                  bool is_output) {
  const auto tables = std::make_shared<std::array<std::vector<double>, 3>>();
  const Index3 periods = plan.periods(is_output);
  for (int axis = 0; axis < 3; ++axis) {
    for (Index index = 0; index < plan.side(is_output).shape[axis]; ++index)
      (*tables)[axis].push_back(static_cast<double>(wavenumber(index, periods[axis])));
  }
  const auto bound = [&](ErasedFunction::Form form) -> runtime::UserFunction::Form {
    if (!form) return {};
    return [tables, form = std::move(form)](const Box& tile, tasks::View arrays, double* partials,
                                            void* stream) {
      thread_local std::vector<TileMemory> memory;
      memory.clear();
      for (const tasks::Block& block : arrays) memory.push_back({block.data, block.strides});
      std::array<double, scheduler::most_reduced_values> ignored{};
      form({tile, {(*tables)[0].data(), (*tables)[1].data(), (*tables)[2].data()}, stream}, memory.data(),
           partials != nullptr ? partials : ignored.data());
    };
  };
  return std::make_shared<runtime::UserFunction>(
      runtime::UserFunction{bound(std::move(function.on_host)), bound(std::move(function.on_device))});
}

/// A function runs on a core, on copies, unless its device form finds all arrays on one device.
void check_copies(const ErasedFunction& function, const std::vector<OperationRecord::Array>& arrays) {
  const auto is_with_first = [&](const auto& array) {
    return array.argument.device == arrays[0].argument.device;
  };
  if (function.on_device && std::ranges::all_of(arrays, is_with_first)) return;
  for (const OperationRecord::Array& array : arrays) {
    const Index bytes = array.footprint.element_bytes;
    if (!array.argument.device || bytes % 4 == 0) continue;
    throw Error(
        ErrorKind::argument,
        "a function that runs on the CPU can get a device's array only if its elements are a multiple of "
        "4 bytes, not " +
            std::to_string(bytes));
  }
}

}  // namespace

OperationRecord OperationRecord::transform(std::shared_ptr<Blueprint> plan, Direction direction,
                                           const Operand& from, const Operand& to,
                                           const CallOptions& options) {
  const bool backward = direction == Direction::backward;
  const tasks::Problem& problem = plan->problem;
  const int rank = plan->rank();
  const std::uint32_t flags = flags_of(problem, rank, backward, from, to,
                                       options.overwrite_input.value_or(plan->options().overwrite_input));
  const Norm norm = plan->norm_of(options);
  return {backward ? Kind::backward : Kind::forward,
          std::move(plan),
          {array_of(problem.source(backward), rank, from.data, (flags & some_keep_input) == 0),
           array_of(problem.destination(backward), rank, to.data, true)},
          flags,
          norm};
}

OperationRecord OperationRecord::convolution(const std::shared_ptr<Blueprint>& plan, const Operand& from,
                                             const Operand& to, ErasedFunction function,
                                             const CallOptions& options) {
  const tasks::Side& side = plan->problem.input;
  const int rank = plan->rank();
  for (const Operand* operand : {&from, &to})
    check_operand(side, "input", rank, *operand, tasks::Operation{plan->problem.precision}.scalar_bytes(),
                  false);
  OperationRecord record{Kind::convolution,
                         plan,
                         {array_of(side, rank, from.data, false), array_of(side, rank, to.data, true)},
                         0,
                         plan->norm_of(options)};
  if (from.data != to.data && !record.arrays[0].footprint.is_apart_from(record.arrays[1].footprint)) {
    throw Error(ErrorKind::argument,
                "the two arrays of a convolution overlap, but do not start at the same address");
  }
  record.is_movable = function.is_movable;
  if (const Factors* const given = factors_of(function)) {
    Multiplication bound = bind_factors(*given, *plan, record.arrays[0].argument.device.get());
    record.function = std::make_shared<runtime::UserFunction>(std::move(bound.function));
    record.factors = {bound.factors, bound.footprint};
  } else {
    record.function = bind(std::move(function), *plan, true);
  }
  return record;
}

OperationRecord OperationRecord::of_function(const std::shared_ptr<Blueprint>& plan, bool is_output,
                                             ErasedFunction function, const std::vector<ErasedAccess>& arrays,
                                             const Combine* combine) {
  if (combine != nullptr && (function.results == 0 || *combine < Combine::sum || *combine > Combine::max)) {
    throw Error(ErrorKind::argument,
                "a reduction needs one of poolfft::Combine, and a function that returns its tile's value");
  }
  if (factors_of(function) != nullptr) throw Error(ErrorKind::argument, "only convolve takes multiply_by");
  OperationRecord record{Kind::function, plan};
  tasks::Side side = plan->side(is_output);
  for (const ErasedAccess& access : arrays) {
    side.element_bytes = access.element_bytes;
    check_operand(side, is_output ? "output" : "input", plan->rank(), access.operand,
                  std::gcd<Index>(access.element_bytes, 4), false);
    const Array added = array_of(side, plan->rank(), access.operand.data, access.is_written);
    for (const Array& other : record.arrays) {
      const bool is_same = other.footprint.address == added.footprint.address &&
                           other.footprint.element_bytes == access.element_bytes;
      if (is_same || !(access.is_written || other.argument.is_written) ||
          other.footprint.is_apart_from(added.footprint))
        continue;
      throw Error(ErrorKind::argument,
                  "a function writes an array that overlaps another of its arrays, but is not the same");
    }
    record.arrays.push_back(added);
  }
  check_copies(function, record.arrays);
  record.is_movable = function.is_movable;
  record.is_on_output = is_output;
  record.accesses = arrays;
  record.reduced_values = combine != nullptr ? function.results : 0;
  record.combine = combine != nullptr ? *combine : Combine::sum;
  record.function = bind(std::move(function), *plan, is_output);
  return record;
}

std::uint64_t OperationRecord::hash() const {
  scheduler::Random mixer{plan->number};
  for (const int part : {static_cast<int>(kind), static_cast<int>(norm), int{is_movable}, int{is_on_output},
                         reduced_values, static_cast<int>(combine)})
    mixer = mixer.split(part);
  for (const ErasedAccess& access : accesses)
    mixer = mixer.split(access.is_written ? -access.element_bytes : access.element_bytes);
  for (const int reduction : awaited_reductions) mixer = mixer.split(reduction);
  return mixer.next();
}

std::string OperationRecord::name() const {
  if (kind == Kind::function) return reduced_values > 0 ? "reduce" : "apply";
  if (plan->specification.purpose == Purpose::redistribution && kind != Kind::convolution)
    return "redistribute";
  return std::array{"forward", "backward", "convolve"}[static_cast<std::size_t>(kind)];
}

bool OperationRecord::writes_factors_of(const OperationRecord& other) const {
  if (!other.factors) return false;
  const Footprint& read = other.factors->footprint;
  return std::ranges::any_of(arrays, [&](const Array& array) {
    return array.argument.is_written && !array.footprint.is_apart_from(read);
  });
}

bool OperationRecord::needs_spectrum() const {
  return kind == Kind::convolution && !tasks::choose_return_route(plan->problem, !is_movable);
}

std::vector<OperationRecord> OperationRecord::through_spectrum() const {
  const Operand spectrum{plan->spectrum_on(function->on_device ? arrays[0].argument.device : nullptr)};
  OperationRecord middle = *this;
  middle.kind = Kind::function;
  middle.is_on_output = true;
  middle.arrays = {array_of(plan->problem.output, plan->rank(), spectrum.data, true)};
  middle.accesses = {{spectrum, plan->problem.output.element_bytes, true}};
  return {transform(plan, Direction::forward, {arrays[0].argument.data}, spectrum, {norm, false}), middle,
          transform(plan, Direction::backward, spectrum, {arrays[1].argument.data}, {norm, true})};
}

tasks::Node OperationRecord::node(std::uint32_t agreed_flags, bool on_device) const {
  const tasks::Problem& problem = plan->problem;
  const tasks::Tuning tuning = plan->tuning(on_device, false);
  if (kind == Kind::convolution)
    return {tasks::build_convolution(problem, !is_movable, tuning).value(), awaited_reductions};
  if (kind == Kind::function) {
    tasks::PointwiseWork work{plan->side(is_on_output),
                              {},
                              !is_movable,
                              reduced_values,
                              tasks::Combination{static_cast<int>(combine)}};
    for (const ErasedAccess& access : accesses)
      work.arrays.push_back({access.element_bytes, access.is_written});
    return {tasks::build_pointwise(work, tuning), awaited_reductions};
  }
  const bool backward = kind == Kind::backward;
  return {plan_graph(
      problem, {backward, agreed_aliasing(problem, plan->sides_coincide, backward, agreed_flags)}, tuning)};
}

runtime::Request request_for(std::span<const OperationRecord> records, const CallOptions& options) {
  runtime::Request request{.stream = options.stream,
                           .progress = options.progress ? &options.progress : nullptr};
  request.arrays.reserve(2 * records.size());
  for (const OperationRecord& record : records) {
    for (const OperationRecord::Array& array : record.arrays) request.arrays.push_back(array.argument);
    if (record.factors) request.factors.push_back(record.factors->argument);
    request.nodes.push_back(
        {record.plan->scale_for(record.kind != OperationRecord::Kind::forward, record.norm),
         record.plan->scale_for(false, record.norm), record.function.get(),
         runtime::device_of(std::span{request.arrays}.last(record.arrays.size())).get()});
  }
  return request;
}

}  // namespace poolfft::detail
