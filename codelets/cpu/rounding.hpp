// Rounds values to the blocks of `tasks::Rounding`, and restores them.
#pragma once

#include "tasks/rounding.hpp"

namespace poolfft::codelets {

// Both take blocks of one box, which holds whole rounded blocks along `order[2]`. In `rounded`, a row's
// blocks follow each other, whatever the stride along that axis.
void encode(const tasks::Block& values, const tasks::Block& rounded, const tasks::AxisOrder& order,
            const tasks::Rounding& rounding);
void decode(const tasks::Block& rounded, const tasks::Block& values, const tasks::AxisOrder& order,
            const tasks::Rounding& rounding);

}  // namespace poolfft::codelets
