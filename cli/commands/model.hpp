#pragma once

#include <optional>
#include <string>
#include <vector>

#include <poolfft/description.hpp>

#include "bench/harness/job.hpp"

namespace poolfft::cli {

struct ModelRequest {
  static constexpr const char* this_machine = "this";

  RuntimeOptions runtime{};
  std::vector<Index3> shapes{};
  ElementType type = ElementType::complex128;
  PlanOptions plan{};
  /// Shipped names, files, or `this_machine`.
  std::vector<std::string> machines{};
  std::optional<Index> nodes{};
  std::optional<Index> year{};
  /// Unset takes the GPUs of a described machine that has some, and the CPUs of this one.
  std::optional<bool> on_gpus{};
  std::optional<double> memory_constant{};
  /// Times the real plan too.
  bool measure = false;
  /// A file for the first machine's description.
  std::string save{};
  bool json = false;
};

void run(const bench::Job& job, const ModelRequest& given);

}  // namespace poolfft::cli
