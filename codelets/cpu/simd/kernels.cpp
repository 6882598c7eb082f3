#include "codelets/cpu/simd/kernels.hpp"

#include <poolfft/error.hpp>

namespace poolfft::codelets::simd {

const Kernels& kernels_for(tasks::Precision precision, const std::string& target) {
  const auto& runnable =
      precision == tasks::Precision::float32 ? runnable_kernels<float>() : runnable_kernels<double>();
  std::string names;
  for (const Kernels& kernels : runnable) {
    if (target.empty() || target == kernels.target) return kernels;
    names.append(names.empty() ? "" : ", ").append(kernels.target);
  }
  throw Error(ErrorKind::unavailable, "SIMD target '" + target + "' is not among this machine's: " + names);
}

}  // namespace poolfft::codelets::simd
