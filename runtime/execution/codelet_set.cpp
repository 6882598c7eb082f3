#include "runtime/execution/codelet_set.hpp"

#include <numeric>

#include "codelets/cpu/composite/composite.hpp"
#include "codelets/cpu/sizes.hpp"
#include "runtime/memory/mapping.hpp"
#include "scheduler/protocol/exchange_plan.hpp"
#include "tasks/grain.hpp"
#include "tasks/placement.hpp"
#include "tasks/traffic.hpp"

namespace poolfft::runtime {
namespace {

template <class Entries, class Key, class Make>
auto* find_or_make(Entries& entries, const Key& key, Make make) {
  const auto known = std::ranges::find(entries, key, &Entries::value_type::first);
  return known != entries.end() ? known->second.get() : entries.emplace_back(key, make()).second.get();
}

}  // namespace

tasks::Block middle_block(const tasks::Operation& operation, const Box& part, std::byte* scratch) {
  const Box box = operation.destination_region(part);
  // Row-major, as the user's function expects. Single values adjoin, so that they can share a vector.
  const Index element_bytes = operation.destination_element_bytes();
  const Index row_pitch =
      box.shape[2] == 1 ? element_bytes : codelets::padded_pitch(box.shape[2] * element_bytes);
  return {box, scratch, {codelets::padded_pitch(box.shape[1] * row_pitch), row_pitch, element_bytes}};
}

const codelets::CpuCodelet* CodeletSet::cpu_codelet(const Key& key, Index array_bytes) {
  return find_or_make(for_cores_, key, [&] {
    codelets::CpuOptions options;
    options.fftw_only = fftw_only_;
    options.simd_target = simd_target_;
    options.contiguous_axis = key.memory_order[2];
    options.tile = key.tile;
    options.middle = key.middle;
    options.disposable_source = key.disposable_source;
    options.scratch_limit_bytes = (array_bytes / 50 + (Index{24} << 20)) / hardware_.workers;
    options.l1_bytes = hardware_.caches.l1_bytes;
    options.l2_bytes = hardware_.caches.l2_bytes;
    options.arrays_exceed_cache = array_bytes > hardware_.caches.l3_bytes / 2;
    options.array_bytes = array_bytes;
    return codelets::make_any_codelet(key.operation, options);
  });
}

StageCodelets CodeletSet::plan_middle(const tasks::Stage& stage, Index array_bytes) {
  StageCodelets middle;
  // Long rows are worth more than keeping the array's part in the cache as well.
  const bool has_whole_rows = stage.operation.transforms(stage.memory_order[2]);
  const Index part_bytes = has_whole_rows ? 2 * hardware_.caches.l1_bytes : hardware_.caches.l2_bytes / 2;
  middle.part =
      tasks::tile_of_bytes(stage, stage.memory_order, part_bytes / std::max(stage.inputs, stage.outputs));
  const auto half = [&](codelets::MiddleHalf which) {
    return stage.operation.steps.size() == 1 ? which : codelets::MiddleHalf::none;
  };
  for (int axis = 0; axis < 3; ++axis) middle.part[axis] = std::min(middle.part[axis], stage.tile[axis]);
  const Index3 spectrum = stage.operation.destination_region({{}, middle.part}).shape;
  middle.first = cpu_codelet({.operation = stage.operation,
                              .tile = middle.part,
                              .memory_order = stage.memory_order,
                              .middle = half(codelets::MiddleHalf::there)},
                             array_bytes);
  middle.back = cpu_codelet({.operation = *stage.return_trip,
                             .tile = spectrum,
                             .memory_order = stage.memory_order,
                             .disposable_source = stage.operation.steps.size() > 1,
                             .middle = half(codelets::MiddleHalf::back)},
                            array_bytes);

  middle.thin_part = middle.part;
  if (const int contiguous = stage.memory_order[2]; !stage.operation.transforms(contiguous)) {
    const int other = 3 - contiguous - stage.operation.steps[0].axis;
    middle.thin_part[other] = std::min(stage.tile[other], middle.part[other] * middle.part[contiguous]);
    middle.thin_part[contiguous] = 1;
  }
  for (const Index3& part : {middle.part, middle.thin_part}) {
    const tasks::Block block = middle_block(stage.operation, {{}, part}, nullptr);
    middle.field_bytes = std::max(middle.field_bytes, block.box.shape[0] * block.strides[0]);
  }
  return middle;
}

std::vector<StageCodelets> CodeletSet::plan(const tasks::Graph& graph) {
  std::vector<StageCodelets> planned;
  for (const tasks::Stage& stage : graph.stages) {
    const tasks::Value& source = graph.source_of(stage);
    Index3 reached = std::ranges::max(source.owners, {}, &Box::size).shape;
    // Lines may cross the parts of several ranks.
    for (const tasks::Step& step : stage.operation.steps)
      reached[step.axis] = std::max(reached[step.axis], step.source_length());
    const Index array_bytes = reached.product() * source.element_bytes;
    if (stage.action != tasks::Action::transform) {
      planned.emplace_back();
    } else if (stage.return_trip) {
      planned.push_back(plan_middle(stage, array_bytes));
    } else {
      planned.push_back({cpu_codelet({stage.operation, stage.tile, stage.memory_order,
                                      source.disposable && stage.operation.steps.size() > 1},
                                     array_bytes)});
    }
  }
  return planned;
}

DeviceCodelets CodeletSet::plan(const tasks::Graph& graph, codelets::Device& device, Index memory_limit) {
  DeviceCodelets planned;
  for (const tasks::Stage& stage : graph.stages) {
    const auto codelet_for = [&](const tasks::Operation& operation) {
      return find_or_make(for_devices_, Key{operation, stage.tile, stage.memory_order, false, &device}, [&] {
        return device.plan(
            operation, {stage.memory_order, stage.tile, tasks::largest_extents(stage.homes), memory_limit});
      });
    };
    DeviceStageCodelets& own = planned.emplace_back();
    if (stage.operation.is_for_cores() || stage.sources.size() > 1 || stage.outputs != 1) continue;
    if (stage.return_trip) own.back = codelet_for(*stage.return_trip);
    if (stage.action == tasks::Action::transform && (!stage.return_trip || own.back != nullptr))
      own.first = codelet_for(stage.operation);
  }
  return planned;
}

Workspace Workspace::of(const tasks::Graph& graph, const std::vector<StageCodelets>& codelets, int rank,
                        bool needs_staging, int wave_buffers) {
  Workspace needs{std::vector<Index>(graph.storages), scheduler::Pool::bytes_for(graph, rank)};
  for (int storage = graph.arguments; storage < graph.storages; ++storage)
    needs.arrays[storage] = tasks::storage_bytes(graph, rank, tasks::Storage{storage});
  needs.exchange = scheduler::ExchangeMemory{graph, wave_buffers}.bytes();
  for (std::size_t index = 0; index < graph.stages.size(); ++index) {
    const StageCodelets& own = codelets[index];
    const tasks::Stage& stage = graph.stages[index];
    for (const codelets::CpuCodelet* codelet : {own.first, own.back}) {
      if (codelet != nullptr)
        needs.scratch =
            std::max(needs.scratch, tasks::round_up(std::max(stage.inputs, stage.outputs) * own.field_bytes +
                                                        codelet->scratch_bytes(),
                                                    page_bytes));
    }
    const Box tile{{}, stage.tile};
    if (stage.return_trip) {
      needs.spectrum = std::max(needs.spectrum, stage.operation.destination_region(tile).size() *
                                                    stage.operation.destination_element_bytes());
    }
    Index bytes = 0;
    for (std::size_t place = 0; place < stage.sources.size(); ++place) {
      const tasks::Value& value = graph.values[stage.sources[place]];
      const bool is_array = stage.is_function_array(place, true);
      const Box region = is_array ? stage.operation.destination_region(tile) : tile;
      const auto is_strided = [&](const tasks::Piece& piece) {
        return region.shape[tasks::x_axis] > 1 && piece.strides[tasks::x_axis] != value.element_bytes;
      };
      const bool may_be_copied = is_array
                                     ? needs_staging || std::ranges::any_of(value.pieces, is_strided)
                                     : (needs_staging || stage.rounded_width > 0) && own.first != nullptr;
      if (may_be_copied) bytes += region.size() * value.element_bytes + scheduler::cache_line_bytes;
    }
    if (bytes == 0) continue;
    if (own.first != nullptr) {
      bytes += stage.outputs * (stage.written(tile).size() * graph.destination_of(stage).element_bytes +
                                scheduler::cache_line_bytes);
    }
    needs.staging = std::max(needs.staging, tasks::round_up(bytes, page_bytes) + page_bytes);
  }
  return needs;
}

void Workspace::cover(const Workspace& other) {
  arrays.resize(other.arrays.size());
  std::ranges::transform(arrays, other.arrays, arrays.begin(), std::ranges::max);
  for (Index Workspace::*part : {&Workspace::pool, &Workspace::scratch, &Workspace::staging,
                                 &Workspace::exchange, &Workspace::spectrum}) {
    this->*part = std::max(this->*part, other.*part);
  }
}

Index Workspace::staged_tasks() const {
  // Both sides of a run that fills the device's largest chunk.
  constexpr Index wanted_bytes = Index{64} << 20;
  return std::clamp<Index>(wanted_bytes / std::max<Index>(staging, 1), 1, 64);
}

Index Workspace::for_workers(int cores, int devices) const {
  return (cores + devices) * scratch + (cores + devices * staged_tasks()) * staging;
}

Index Workspace::total(int cores, int devices) const {
  return std::accumulate(arrays.begin(), arrays.end(), pool) + for_workers(cores, devices) + exchange;
}

}  // namespace poolfft::runtime
