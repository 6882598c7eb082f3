#include "fft3d/graph/operation_record.hpp"

#include "fft3d/planning/planner.hpp"

namespace poolfft::detail {
namespace {

Error packed_on_device() {
  return {ErrorKind::argument,
          "a plan with a packed spectrum needs all arrays of its call or graph on the host"};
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
  OperationRecord record{
      backward ? Kind::backward : Kind::forward,
      std::move(plan),
      {Array::of(problem.source(backward), rank, from.data, (flags & some_keep_input) == 0),
       Array::of(problem.destination(backward), rank, to.data, true)},
      flags,
      norm};
  if (problem.packing && (record.arrays[0].argument.device || record.arrays[1].argument.device))
    throw packed_on_device();
  return record;
}

std::uint64_t OperationRecord::hash() const {
  scheduler::Random mixer{plan->number};
  for (const int part : {static_cast<int>(kind), static_cast<int>(norm), int{work.stays_home},
                         int{work.is_on_output}, work.inputs, work.outputs, work.whole_axis.value_or(-1),
                         work.reduced_values, static_cast<int>(work.combination)})
    mixer = mixer.split(part);
  for (const tasks::FunctionWork::Array& array : work.arrays)
    mixer = mixer.split(array.is_written ? -array.element_bytes : array.element_bytes);
  if (batch)
    mixer = mixer.split(batch->grids).split(batch->source_distance).split(batch->destination_distance);
  for (const int reduction : awaited_reductions) mixer = mixer.split(reduction);
  return mixer.next();
}

std::string OperationRecord::name() const {
  if (work.inputs > 0) return work.is_on_output ? "convolve" : "through space";
  if (kind == Kind::function) return work.reduced_values > 0 ? "reduce" : "apply";
  if (plan->specification.purpose == Purpose::redistribution) return "redistribute";
  return kind == Kind::forward ? "forward" : "backward";
}

bool OperationRecord::writes_factors_of(const OperationRecord& other) const {
  if (!other.factors) return false;
  const Footprint& read = other.factors->footprint;
  return std::ranges::any_of(arrays, [&](const Array& array) {
    return array.argument.is_written && !array.footprint.is_apart_from(read);
  });
}

tasks::Node OperationRecord::node(std::uint32_t agreed_flags, bool on_device) const {
  const tasks::Problem& problem = plan->problem;
  const tasks::Tuning tuning = plan->tuning(on_device, false);
  if (problem.packing && on_device) throw packed_on_device();
  if (kind == Kind::function) return {tasks::build_function(problem, work, tuning), awaited_reductions};
  const bool backward = kind == Kind::backward;
  const tasks::Call call{backward, agreed_aliasing(problem, plan->sides_coincide, backward, agreed_flags)};
  return {batch ? tasks::build_batch(problem, call, *batch, tuning) : plan_graph(problem, call, tuning)};
}

runtime::Request request_for(std::span<const OperationRecord> records, const CallOptions& options) {
  runtime::Request request{.stream = options.stream,
                           .progress = options.progress ? &options.progress : nullptr};
  request.arrays.reserve(2 * records.size());
  for (const OperationRecord& record : records) {
    for (const OperationRecord::Array& array : record.arrays) request.arrays.push_back(array.argument);
    if (record.factors) request.factors.push_back(record.factors->argument);
    const bool ends_backward = record.kind == OperationRecord::Kind::backward || record.work.is_on_output;
    request.nodes.push_back({record.plan->scale_for(ends_backward, record.norm),
                             record.plan->scale_for(!ends_backward, record.norm), record.function.get(),
                             runtime::device_of(std::span{request.arrays}.last(record.arrays.size())).get()});
  }
  return request;
}

}  // namespace poolfft::detail
