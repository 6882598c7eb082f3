// The function that `multiply_by` stands for, which needs its plan to know where the factors lie.
#pragma once

#include <poolfft/factors.hpp>

#include "fft3d/planning/blueprint.hpp"
#include "fft3d/planning/operands.hpp"
#include "runtime/execution/request.hpp"

namespace poolfft::detail {

/// Null for any other function.
const Factors* factors_of(const ErasedFunction& function);

struct Multiplication {
  runtime::UserFunction function;
  runtime::Argument factors;
  Footprint footprint;
};

/// It has a device form where the factors lie on `arrays_device`. Throws Error for factors that do not fit.
Multiplication bind_factors(const Factors& factors, const Blueprint& plan,
                            const codelets::Device* arrays_device);

}  // namespace poolfft::detail
