// Prefetching for dense lines that are transformed one group after another.
#pragma once

#include <cstddef>
#include <optional>

#include "codelets/cpu/batch.hpp"
#include "codelets/cpu/simd/lookahead.hpp"

namespace poolfft::codelets::simd {

class LineStream {
 public:
  /// `work_bytes` pass through the kernels for each line.
  LineStream(Index group, Index work_bytes) : group_(group), work_bytes_(work_bytes) {}

  [[nodiscard]] Index table_bytes() const {
    return round_up((2 * group_ + 1) * Index{sizeof(Lookahead::Stretch)}, cache_line_bytes);
  }

  /// Fetches the group after `lines`, and their share of what is upcoming. A side that is not dense is left
  /// out.
  [[nodiscard]] Lookahead after(const Batch& batch, LineRange lines, const std::optional<Segment>& source,
                                const std::optional<Segment>& destination, std::byte* table) const {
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
};

}  // namespace poolfft::codelets::simd
