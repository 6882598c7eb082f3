// The arithmetic of a task on a core.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "tasks/operation.hpp"

namespace poolfft::codelets {

/// The halves of a convolution's middle: from an array to a spectrum in the cache, and back to the same
/// place.
enum class MiddleHalf { none, there, back };

struct CpuOptions {
  /// Use FFTW for every length, also where the SIMD kernels could serve.
  bool fftw_only = false;
  /// One of `simd_targets()`. Empty takes the best.
  std::string simd_target;
  /// The axis that is expected to be contiguous. Kernels are chosen by this and never by a view, so that
  /// the bits of a result do not depend on where its data lay. Other views are right, but slower.
  int contiguous_axis = tasks::x_axis;
  /// The largest source region of a task. Its extents along the other axes tell how many lines lie side by
  /// side.
  Index3 tile;
  /// The source may be overwritten, as when it is the plan's intermediate.
  bool disposable_source = false;
  /// A wish: above this, several steps keep their intermediate in the destination or a disposable source.
  /// One that fits neither, as between shortened steps, lies in scratch whatever its size.
  Index scratch_limit_bytes = Index{8} << 20;
  /// Caches of one core.
  Index l1_bytes = Index{32} << 10;
  Index l2_bytes = Index{512} << 10;
  /// The arrays do not fit the last-level cache, so that prefetching pays along every axis.
  bool arrays_exceed_cache = false;
  /// Changes what is prefetched, and lets the way back overwrite its spectrum. The bits stay the same.
  MiddleHalf middle = MiddleHalf::none;
};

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
  /// Allocates nothing. The bits of a line do not depend on the region or on the views.
  virtual void run(const Box& region, tasks::View source, tasks::View destination, double scale,
                   std::byte* scratch) const = 0;
};

/// Plans without measuring, so that all ranks get the same codelet. Throws Error.
std::unique_ptr<CpuCodelet> make_cpu_codelet(const tasks::Operation& operation, const CpuOptions& options);

/// The SIMD targets that are compiled in and that this machine runs, the best first.
std::vector<std::string> simd_targets();

std::string fftw_version();
std::string highway_version();

}  // namespace poolfft::codelets
