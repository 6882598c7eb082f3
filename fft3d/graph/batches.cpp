#include "fft3d/graph/batches.hpp"

#include "fft3d/graph/operation_record.hpp"

namespace poolfft::detail {
namespace {

Index address_of_field(const Operand& field) {
  return static_cast<Index>(reinterpret_cast<std::uintptr_t>(field.data));
}

/// The bytes from each field to the next, if those are the same for all.
std::optional<Index> even_distance(std::span<const Operand> batch) {
  if (batch.size() == 1) return batch[0].distance;
  const Index distance = address_of_field(batch[1]) - address_of_field(batch[0]);
  for (Index field = 0; field < std::ssize(batch); ++field) {
    if (batch[field].count != 1 ||
        address_of_field(batch[field]) != address_of_field(batch[0]) + field * distance)
      return std::nullopt;
  }
  return distance;
}

}  // namespace

Index count_of(std::span<const Operand> batch) {
  Index count = 0;
  for (const Operand& operand : batch) count += operand.count;
  return count;
}

std::vector<Operand> one_by_one(std::span<const Operand> batch) {
  std::vector<Operand> all;
  for (const Operand& run : batch) {
    for (Index field = 0; field < run.count; ++field) {
      Operand& added = all.emplace_back(run);
      added.count = 1;
      if (run.data != nullptr) added.data = static_cast<const std::byte*>(run.data) + field * run.distance;
    }
  }
  return all;
}

std::optional<OperationRecord> OperationRecord::even_batch(const std::shared_ptr<Blueprint>& plan,
                                                           Direction direction, std::span<const Operand> from,
                                                           std::span<const Operand> to,
                                                           const CallOptions& options) {
  const tasks::Problem& problem = plan->problem;
  const tasks::Tuning tuning = plan->tuning(false, false);
  const Index count = count_of(from);
  if (problem.ranks() > 1 || problem.packing || count < 2 || !plan->context().devices().empty() ||
      tuning.grain != tasks::Tuning::automatic_grain || tuning.fusion == tasks::FusionMode::never)
    return std::nullopt;
  const std::array distances{even_distance(from), even_distance(to)};
  if (!distances[0] || !distances[1]) return std::nullopt;
  const tasks::EvenBatch batch{count, distances[0].value_or(0), distances[1].value_or(0)};
  const bool is_interleaved = tasks::fills_lanes(problem, direction == Direction::backward, batch, tuning);
  const Index grid_bytes = problem.input.shape.product() * problem.input.element_bytes;
  const bool fill_workers = grid_bytes <= tasks::small_task_bytes || count >= Index{4} * tuning.workers;
  if (!is_interleaved && (!fill_workers || grid_bytes > plan->context().hardware().caches.l2_bytes))
    return std::nullopt;

  OperationRecord record;
  try {
    record = transform(plan, direction, from[0], to[0], options);
    for (std::size_t field = 1; field < std::max(from.size(), to.size()); ++field)
      check_operands(problem, 0, direction == Direction::backward, from[field % from.size()],
                     to[field % to.size()]);
  } catch (const Error&) {
    // Its own operation will name the field.
    return std::nullopt;
  }
  record.batch = batch;
  for (std::size_t side = 0; side < 2; ++side) {
    auto& [argument, footprint] = record.arrays[side];
    const Index distance = distances[side].value_or(0);
    const Index bytes = argument.reach.highest - argument.reach.lowest + 1;
    if (argument.device || (distance < bytes && !is_interleaved) ||
        distance % tasks::Operation{problem.precision}.scalar_bytes() != 0)
      return std::nullopt;
    if (is_interleaved) {
      footprint.element_bytes *= count;
    } else {
      footprint.address += argument.reach.lowest;
      footprint.element_bytes = bytes;
      footprint.shape = {count, 1, 1};
      footprint.strides = {distance, 0, 0};
    }
    argument.reach.highest += (count - 1) * distance;
  }
  const bool is_safe = from[0].data == to[0].data
                           ? plan->sides_coincide && distances[0] == distances[1]
                           : record.arrays[0].footprint.is_apart_from(record.arrays[1].footprint);
  return is_safe ? std::optional{std::move(record)} : std::nullopt;
}

}  // namespace poolfft::detail
