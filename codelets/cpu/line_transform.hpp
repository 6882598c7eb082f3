// One step of an operation, planned.
#pragma once

#include <cstddef>
#include <string>

#include "codelets/cpu/batch.hpp"
#include "codelets/cpu/sizes.hpp"

namespace poolfft::codelets {

class LineTransform {
 public:
  virtual ~LineTransform() = default;

  [[nodiscard]] virtual Index scratch_bytes() const = 0;
  [[nodiscard]] virtual std::string description() const = 0;

  [[nodiscard]] virtual bool fetches_upcoming() const { return false; }

  /// Reads a whole line before it writes any of it. `scratch` is aligned to a cache line.
  virtual void run(const Batch& batch, double scale, std::byte* scratch) const = 0;
};

}  // namespace poolfft::codelets
