#include "runtime/execution/row_mover.hpp"

#include <cstring>

namespace poolfft::runtime {

void save_rows(const tasks::RowShift& shift, Index chunk, const std::byte* from, std::byte* side) {
  const auto [first, count] = shift.endangered(chunk);
  const Index offset = shift.saved_offset(chunk);
  for (Index row = 0; row < count; ++row) {
    std::memcpy(side + offset + row * shift.row_bytes, from + (first + row) * shift.from_pitch,
                shift.row_bytes);
  }
}

void shift_rows(const tasks::RowShift& shift, Index chunk, const std::byte* from, const std::byte* side,
                std::byte* to) {
  const auto [first, count] = shift.chunk(chunk);
  const tasks::RowShift::Rows saved = shift.endangered(chunk);
  const Index offset = shift.saved_offset(chunk);
  for (Index step = 0; step < count; ++step) {
    // Against the direction of the move, so that no row lands on one that has yet to move.
    const Index row = shift.to_pitch > shift.from_pitch ? first + count - 1 - step : first + step;
    const bool is_saved = row >= saved.first && row < saved.first + saved.count;
    const std::byte* source =
        is_saved ? side + offset + (row - saved.first) * shift.row_bytes : from + row * shift.from_pitch;
    std::memmove(to + row * shift.to_pitch, source, shift.row_bytes);
  }
}

}  // namespace poolfft::runtime
