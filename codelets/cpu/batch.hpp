// Cuts views, whose blocks may lie anywhere, into batches of evenly spaced lines.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include "tasks/operation.hpp"

namespace poolfft::codelets {

/// The part that each axis plays in a step: elements make a line, lines a sheet, and sheets a batch.
struct AxisRoles {
  int element = tasks::x_axis;
  int line = tasks::y_axis;
  int sheet = tasks::z_axis;
};

/// Evenly spaced lines of evenly spaced elements. Strides are in bytes.
struct Sheet {
  std::byte* data = nullptr;
  Index element_stride = 0;
  Index line_stride = 0;

  [[nodiscard]] Sheet from_element(Index first) const {
    return {data + first * element_stride, element_stride, line_stride};
  }
  [[nodiscard]] Sheet from_line(Index first) const {
    return {data + first * line_stride, element_stride, line_stride};
  }
};

/// Some neighbouring lines of one sheet of a batch.
struct LineRange {
  Index sheet = 0;
  Index first = 0;
  Index count = 0;
};

/// Elements `first` to `first + count` of every line of a batch. Strides are in bytes.
struct Segment {
  Index first = 0;
  Index count = 0;
  std::byte* data = nullptr;
  Index element_stride = 0;
  Index line_stride = 0;
  Index sheet_stride = 0;

  [[nodiscard]] Sheet sheet(LineRange lines) const {
    return {data + lines.sheet * sheet_stride + lines.first * line_stride, element_stride, line_stride};
  }
};

inline bool spans(const Box& box, int axis, Index index) {
  return box.start[axis] <= index && index < box.end(axis);
}

/// The memory that a batch reads, or that it writes.
struct BatchSide {
  tasks::View view;
  AxisRoles roles;
  Index3 corner;
  Index length = 0;  ///< Of a line. The view may reach beyond it.

  /// Visits the segments in no particular order.
  template <class Visit>
  void for_each_segment(Visit&& visit) const {
    for (const tasks::Block& block : view) {
      const Index first = block.box.start[roles.element] - corner[roles.element];
      if (block.box.empty() || first >= length || !spans(block.box, roles.line, corner[roles.line]) ||
          !spans(block.box, roles.sheet, corner[roles.sheet])) {
        continue;
      }
      Index3 point = corner;
      point[roles.element] = block.box.start[roles.element];
      visit(Segment{.first = first,
                    .count = std::min(block.box.shape[roles.element], length - first),
                    .data = block.at(point),
                    .element_stride = block.strides[roles.element],
                    .line_stride = block.strides[roles.line],
                    .sheet_stride = block.strides[roles.sheet]});
    }
  }

  /// The segment that holds the first `count` elements side by side, if there is one.
  [[nodiscard]] std::optional<Segment> dense_segment(Index count, Index element_bytes) const {
    std::optional<Segment> found;
    for_each_segment([&](const Segment& part) {
      if (part.first == 0 && part.count >= count && part.element_stride == element_bytes) found = part;
    });
    return found;
  }

  /// The segment that holds whole lines, if there is one.
  [[nodiscard]] std::optional<Segment> only_segment() const {
    std::optional<Segment> found;
    for_each_segment([&](const Segment& part) {
      if (part.count == length) found = part;
    });
    return found;
  }

  [[nodiscard]] Segment element(Index index) const {
    Segment found;
    for_each_segment([&](const Segment& part) {
      if (index < part.first || index >= part.first + part.count) return;
      found = part;
      found.first = index;
      found.count = 1;
      found.data += (index - part.first) * part.element_stride;
    });
    return found;
  }

  /// Whether each sheet carries on where the one before it ends.
  [[nodiscard]] bool sheets_adjoin(Index lines) const {
    bool adjoin = true;
    for_each_segment([&](const Segment& part) { adjoin &= part.sheet_stride == lines * part.line_stride; });
    return adjoin;
  }
};

/// Memory that a later step will need. It need not be valid.
struct Upcoming {
  const std::byte* data = nullptr;
  Index bytes = 0;
};

/// Lines that all pass through the same blocks.
struct Batch {
  BatchSide source;
  BatchSide destination;
  Index lines = 0;  ///< In each sheet.
  Index sheets = 0;
  Upcoming upcoming{};
};

template <class AnyBatch, class Visit>
void for_each_line_range(const AnyBatch& batch, Index most_lines, Visit&& visit) {
  for (Index sheet = 0; sheet < batch.sheets; ++sheet) {
    for (Index first = 0; first < batch.lines; first += most_lines) {
      visit(LineRange{sheet, first, std::min(most_lines, batch.lines - first)});
    }
  }
}

/// The same lines in sheets that are as long as can be.
inline Batch with_long_sheets(Batch batch) {
  constexpr Index few_lines = 4;
  if (batch.sheets == 1) return batch;
  if (batch.source.sheets_adjoin(batch.lines) && batch.destination.sheets_adjoin(batch.lines)) {
    batch.lines *= std::exchange(batch.sheets, 1);
  } else if (batch.lines < std::min(few_lines, batch.sheets)) {
    std::swap(batch.lines, batch.sheets);
    std::swap(batch.source.roles.line, batch.source.roles.sheet);
    batch.destination.roles = batch.source.roles;
  }
  return batch;
}

/// Visits batches that together hold each line of `region` once. The step gives their lengths.
template <class Visit>
void for_each_batch(const Box& region, const tasks::Step& step, AxisRoles roles, tasks::View source,
                    tasks::View destination, Visit&& visit) {
  Index3 corner = region.start;
  const auto extent_to_next_edge = [&](int axis) {
    Index edge = region.end(axis);
    for (const tasks::View view : {source, destination}) {
      for (const tasks::Block& block : view) {
        if (spans(block.box, roles.sheet, corner[roles.sheet]) && spans(block.box, axis, corner[axis])) {
          edge = std::min(edge, block.box.end(axis));
        }
      }
    }
    return edge - corner[axis];
  };

  while (corner[roles.sheet] < region.end(roles.sheet)) {
    const Index sheets = extent_to_next_edge(roles.sheet);
    corner[roles.line] = region.start[roles.line];
    while (corner[roles.line] < region.end(roles.line)) {
      const Index lines = extent_to_next_edge(roles.line);
      visit(with_long_sheets({{source, roles, corner, step.source_length()},
                              {destination, roles, corner, step.destination_length()},
                              lines,
                              sheets}));
      corner[roles.line] += lines;
    }
    corner[roles.sheet] += sheets;
  }
}

}  // namespace poolfft::codelets
