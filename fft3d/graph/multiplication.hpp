// The function that `multiply_by` stands for, which needs its plan to know where the factors lie.
#pragma once

#include <poolfft/factors.hpp>

#include "fft3d/graph/operation_record.hpp"

namespace poolfft::detail {

/// Null for any other function.
const Factors* factors_of(const ErasedFunction& function);

/// Gives a convolution its factors and its function, which has a device form where they lie with its input.
/// Throws Error for factors that do not fit.
void bind_factors(const Factors& factors, OperationRecord& convolution);

}  // namespace poolfft::detail
