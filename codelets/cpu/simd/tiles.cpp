#include "codelets/cpu/simd/tiles.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>

namespace poolfft::codelets::simd {
namespace {

void transpose(const Kernels& kernels, ElementType type, const Transposition& job, Lookahead& lookahead) {
  (type.real ? kernels.transpose_reals : kernels.transpose)(job, lookahead);
}

}  // namespace

bool is_outermost(int axis, const CpuOptions& options) {
  const int slowest = options.contiguous_axis == tasks::z_axis ? tasks::x_axis : tasks::z_axis;
  if (axis == slowest || axis == options.contiguous_axis) return axis == slowest;
  // A narrow strip of a large plane, as in two dimensions.
  constexpr Index many_rows = 512;
  return options.tile[slowest] == 1 && options.tile[axis] >= many_rows &&
         4 * options.tile[options.contiguous_axis] <= options.tile[axis] &&
         options.array_bytes > 2 * options.l2_bytes;
}

Index tile_row_bytes(const tasks::Step& step, const CpuOptions& options) {
  const auto fitting = [&](Index budget, Index widest) {
    const auto bytes = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(budget / step.length)));
    return std::clamp(bytes, cache_line_bytes, widest);
  };
  // Transposed lines pass through two tiles, which should stay in the first cache if that leaves a few
  // vectors in a row.
  if (step.axis == options.contiguous_axis) {
    return std::max(fitting(options.l1_bytes / 4, 2048), fitting(options.l2_bytes / 4, 256));
  }
  // Else wide rows pay, since each costs a TLB miss, twiddles and a new start of the hardware's prefetcher.
  constexpr Index wide = 1024;
  if (!is_outermost(step.axis, options) || fitting(options.l1_bytes, wide) == wide) {
    return fitting(options.l2_bytes / 2, wide);
  }
  // For far rows that holds even if the tile outgrows the second cache. Scratch has room for two tiles.
  return fitting(std::clamp(options.scratch_limit_bytes / 3, options.l2_bytes / 4, 2 * options.l2_bytes),
                 2 * wide);
}

void RowTable::locate(Index sheet, Index element_bytes) {
  const Index distance = sheet - std::exchange(located_sheet, sheet);
  if (base != nullptr && sheet_stride != 0) {
    base += distance * sheet_stride;
    return;
  }
  bool adjoin = true;
  base = nullptr;
  memory.for_each_segment([&](const Segment& segment) {
    adjoin &= segment.line_stride == element_bytes;
    if (!adjoin) return;
    std::byte* start = segment.sheet({.sheet = sheet}).data;
    if (base == nullptr) {
      base = start;
      sheet_stride = segment.sheet_stride;
    }
    if (segment.sheet_stride != sheet_stride) sheet_stride = 0;
    Index offset = start - base;
    for (const Index slot : slots.subspan(segment.first, segment.count)) {
      offsets[slot] = offset;
      offset += segment.element_stride;
    }
  });
  if (!adjoin) base = nullptr;
}

void clear_idle_lanes(const Kernels& kernels, const Sheet& tile, Index rows, Index lines) {
  if (round_up_to_lanes(kernels, lines) == lines) return;
  std::byte* const last = tile.data + ((lines * kernels.element_bytes) & -cache_line_bytes);
  for (Index row = 0; row < rows; ++row)
    std::fill_n(last + row * tile.element_stride, cache_line_bytes, std::byte{0});
}

void stage(const Kernels& kernels, ElementType type, const BatchSide& from, LineRange lines, Sheet to,
           Lookahead& lookahead) {
  // Fewer lines than a vector leave lanes idle, whatever takes them next.
  for (Index row = 0; row < from.length && lines.count * type.bytes() < kernels.vector_bytes(); ++row)
    std::fill_n(to.data + row * to.element_stride, cache_line_bytes, std::byte{0});
  if (const auto segment = from.dense_segment(from.length, type.bytes())) {
    const Sheet sheet = segment->sheet(lines);
    transpose(kernels, type,
              {sheet.data, sheet.line_stride, to.data, to.element_stride, lines.count, from.length},
              lookahead);
    return;
  }
  gather(type, from, lines, to);
}

void unstage(const Kernels& kernels, ElementType type, Sheet from, const BatchSide& to, LineRange lines,
             Lookahead& lookahead) {
  if (const auto segment = to.dense_segment(to.length, type.bytes())) {
    const Sheet sheet = segment->sheet(lines);
    transpose(kernels, type,
              {from.data, from.element_stride, sheet.data, sheet.line_stride, to.length, lines.count},
              lookahead);
  } else {
    scatter(type, from, to, lines, 1);
  }
}

}  // namespace poolfft::codelets::simd
