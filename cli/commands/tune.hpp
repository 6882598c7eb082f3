#pragma once

#include <optional>

#include <poolfft/tuning.hpp>

#include "bench/harness/job.hpp"

namespace poolfft::cli {

struct TuneRequest {
  RuntimeOptions runtime{};
  std::vector<Index3> shapes{};
  ElementType type = ElementType::complex128;
  PlanOptions plan{};
  TuneOptions tune{};
  /// Unset leaves it to whether there is a terminal.
  std::optional<bool> progress{};
  bool json = false;
};

void run(const bench::Job& job, const TuneRequest& request);

}  // namespace poolfft::cli
