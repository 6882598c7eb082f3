// The tasks that move a real array's rows to another pitch.
#pragma once

#include <cstddef>

#include "tasks/row_shift.hpp"

namespace poolfft::runtime {

void save_rows(const tasks::RowShift& shift, Index chunk, const std::byte* from, std::byte* side);

/// `from` and `to` may be the same buffer, once every chunk's rows are saved.
void shift_rows(const tasks::RowShift& shift, Index chunk, const std::byte* from, const std::byte* side,
                std::byte* to);

}  // namespace poolfft::runtime
