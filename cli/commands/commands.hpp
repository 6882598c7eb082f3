// One file here runs each request. All are collective, and all ranks throw the same `Error`.
#pragma once

#include "bench/harness/job.hpp"
#include "cli/requests.hpp"
#include "cli/text.hpp"

namespace poolfft::cli {

using bench::Job;

inline void run(const Job& job, const TextRequest& request) {
  if (job.is_first()) print(request.text);
}
void run(const Job& job, const DemoRequest& request);
void run(const Job& job, const InfoRequest& request);
void run(const Job& job, const PlanRequest& request);
void run(const Job& job, const SimulateRequest& request);
void run(const Job& job, const TransformRequest& request);
void run(const Job& job, const BenchRequest& request);
void run(const Job& job, const ExperimentRequest& request);
void run(const Job& job, const TrialRequest& request);
void run(const Job& job, const TuneRequest& request);
void run(const Job& job, const ModelRequest& given);
/// Each rank on its own. It ends the process as the program ends.
void run(const Job& job, const RunRequest& request);

}  // namespace poolfft::cli
