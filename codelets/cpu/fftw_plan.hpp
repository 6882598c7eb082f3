// FFTW's plan for one line, made without disturbing a host program that uses FFTW too.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "tasks/operation.hpp"

namespace poolfft::codelets {

class FftwPlan {
 public:
  virtual ~FftwPlan() = default;

  /// Both lines are full, dense, distinct and aligned to a cache line. `source` may be overwritten.
  virtual void execute(std::byte* source, std::byte* destination) const = 0;
};

/// The plan depends on neither the host's wisdom nor its thread count, and changes neither. Throws Error.
std::unique_ptr<FftwPlan> make_fftw_plan(tasks::Precision precision, const tasks::Step& step, bool on_reals);

std::string fftw_version();

}  // namespace poolfft::codelets
