// Prefetching for dense lines that are transformed one group after another.
#pragma once

#include <cstddef>
#include <optional>

#include "codelets/cpu/batch.hpp"
#include "codelets/cpu/options.hpp"
#include "codelets/cpu/simd/lookahead.hpp"

namespace poolfft::codelets::simd {

class LineStream {
 public:
  /// `work_bytes` pass through the kernels for each line.
  LineStream(Index group, Index work_bytes, const CpuOptions& options)
      : group_(group), work_bytes_(work_bytes), is_idle_(options.arrays_fit_l2()) {}

  [[nodiscard]] Index table_bytes() const {
    return round_up((2 * group_ + 1) * Index{sizeof(Lookahead::Stretch)}, cache_line_bytes);
  }

  /// Fetches the group after `lines`, and their share of what is upcoming. A side that is not dense is left
  /// out.
  [[nodiscard]] Lookahead after(const Batch& batch, LineRange lines, const std::optional<Segment>& source,
                                const std::optional<Segment>& destination, std::byte* table) const {
    if (is_idle_) return {};
    Lookahead lookahead{reinterpret_cast<Lookahead::Stretch*>(table)};
    if (source) add(lookahead, *source, lines);
    if (destination && !(source && source->data == destination->data)) add(lookahead, *destination, lines);
    if (batch.upcoming.bytes > 0) {
      const Index share = divide_up(batch.upcoming.bytes, batch.lines * batch.sheets);
      lookahead.add(batch.upcoming.data, (lines.sheet * batch.lines + lines.first) * share,
                    lines.count * share);
    }
    lookahead.start(lines.count * work_bytes_);
    return lookahead;
  }

  /// The same for lines that adjoin, and so form rows. The table must have room for those of both sides.
  [[nodiscard]] Lookahead after_rows(const Batch& batch, LineRange lines, const Segment& one,
                                     const Segment& other, std::byte* table) const {
    Lookahead lookahead{reinterpret_cast<Lookahead::Stretch*>(table)};
    const bool ends_sheet = lines.first + lines.count == batch.lines;
    for (const Segment* side : {&one, &other}) {
      const Index next = lines.sheet * side->sheet_stride +
                         (ends_sheet ? side->sheet_stride : (lines.first + lines.count) * side->line_stride);
      const Index row_bytes = std::min(group_, batch.lines) * side->line_stride;
      const Index together = side->element_stride == row_bytes ? side->count : 1;
      for (Index row = 0; row < side->count; row += together)
        lookahead.add(side->data, next + row * side->element_stride, together * row_bytes);
    }
    lookahead.start(lines.count * work_bytes_);
    return lookahead;
  }
  static Index row_table_bytes(Index rows) {
    return round_up(rows * Index{sizeof(Lookahead::Stretch)}, cache_line_bytes);
  }

 private:
  void add(Lookahead& lookahead, const Segment& side, LineRange lines) const {
    const std::byte* first = side.sheet(lines).data;
    const Index line_bytes = side.count * side.element_stride;
    if (side.line_stride > 0 && side.line_stride <= line_bytes + 2 * cache_line_bytes) {
      lookahead.add(first, group_ * side.line_stride, lines.count * side.line_stride);
      return;
    }
    for (Index line = 0; line < lines.count; ++line) {
      lookahead.add(first, (group_ + line) * side.line_stride, line_bytes);
    }
  }

  Index group_;
  Index work_bytes_;
  bool is_idle_;
};

}  // namespace poolfft::codelets::simd
