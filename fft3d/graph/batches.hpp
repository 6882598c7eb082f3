// The operands of a batch, of which each may stand for many fields.
#pragma once

#include <span>
#include <vector>

#include <poolfft/array.hpp>

namespace poolfft::detail {

Index count_of(std::span<const Operand> batch);

std::vector<Operand> one_by_one(std::span<const Operand> batch);

}  // namespace poolfft::detail
