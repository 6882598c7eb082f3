// The arithmetic of a task on a core.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "codelets/cpu/options.hpp"

namespace poolfft::codelets {

/// An operation, planned. Immutable: any number of threads may run it at once, each with its own scratch.
class CpuCodelet {
 public:
  virtual ~CpuCodelet() = default;

  [[nodiscard]] virtual Index scratch_bytes() const = 0;

  /// How each step is done, as "simd AVX2 8x8x4" or "fftw".
  [[nodiscard]] virtual std::string description() const = 0;

  /// Transforms `region` of `source`, multiplies by `scale`, and stores to the matching region of
  /// `destination`.
  ///
  /// The views may share memory where each line of the one overlaps only the same line of the other.
  /// Nothing outside the views is read or written. `scratch` is aligned to 64 bytes and holds anything.
  /// Allocates nothing large. The bits of a line do not depend on the region or on the views.
  virtual void run(const Box& region, tasks::View source, tasks::View destination, double scale,
                   std::byte* scratch) const = 0;
};

/// Plans without measuring, so that all ranks get the same codelet. Throws Error.
std::unique_ptr<CpuCodelet> make_cpu_codelet(const tasks::Operation& operation, const CpuOptions& options);

/// The SIMD targets that are compiled in and that this machine runs, the best first.
std::vector<std::string> simd_targets();

std::string highway_version();

}  // namespace poolfft::codelets
