// Codelets that rearrange their data in the cache, and leave the arithmetic to plain ones.
#pragma once

#include <utility>

#include "codelets/cpu/codelet.hpp"

namespace poolfft::codelets {

/// For an operation with `packing`, `twiddled` and `grids`, in this order.
std::unique_ptr<CpuCodelet> make_packed_codelet(const tasks::Operation& operation, const CpuOptions& options);
std::unique_ptr<CpuCodelet> make_twiddled_codelet(const tasks::Operation& operation,
                                                  const CpuOptions& options);
std::unique_ptr<CpuCodelet> make_grids_codelet(const tasks::Operation& operation, const CpuOptions& options);

/// A composite codelet where the operation needs one, and else a plain one.
inline std::unique_ptr<CpuCodelet> make_any_codelet(const tasks::Operation& operation,
                                                    const CpuOptions& options) {
  if (operation.packing) return make_packed_codelet(operation, options);
  if (operation.twiddled > 0) return make_twiddled_codelet(operation, options);
  if (operation.grids) return make_grids_codelet(operation, options);
  return make_cpu_codelet(operation, options);
}

}  // namespace poolfft::codelets
