#pragma once

#include "tasks/operation.hpp"

namespace poolfft::codelets {

/// In place, between blocks of one box. The values of a row lie side by side.
void multiply(const tasks::Product& product, const tasks::Block& values, const tasks::Block& factors);

}  // namespace poolfft::codelets
