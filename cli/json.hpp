// What `--json` prints. Times are in seconds and sizes in bytes.
#pragma once

#include <string>
#include <vector>

#include "bench/harness/report.hpp"
#include "cli/requests.hpp"

namespace poolfft::cli {

std::string info_json(const bench::Machine& machine);
std::string plan_json(const PlanRequest& request, const PlanDescription& plan);
std::string bench_json(const bench::Machine& machine, const bench::Settings& settings,
                       const std::vector<bench::Comparison>& comparisons);

}  // namespace poolfft::cli
