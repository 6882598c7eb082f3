#include "bench/benchmark.hpp"

#include <fmt/core.h>

#include <chrono>
#include <cstdlib>
#include <sstream>
#include <thread>
#include <utility>

#include <poolfft/error.hpp>

#include "bench/harness/busy_threads.hpp"
#include "bench/harness/process_usage.hpp"
#include "bench/harness/rounds.hpp"
#include "bench/harness/stopwatch.hpp"
#include "bench/poolfft_contender.hpp"
#include "bench/workloads/workloads.hpp"

namespace poolfft::bench {
namespace {

double cores_used_while_sleeping() {
  const Stopwatch stopwatch;
  const double before = cpu_seconds();
  std::this_thread::sleep_for(std::chrono::milliseconds{100});
  return (cpu_seconds() - before) / stopwatch.seconds();
}

/// A flag beats the variable, which beats the option.
std::string faults_of(const RuntimeOptions& options) {
  if (const auto flag = options.flags.find("inject"); flag != options.flags.end()) return flag->second;
  const char* const variable = std::getenv("POOLFFT_INJECT");
  return variable != nullptr && *variable != '\0' ? variable : options.inject;
}

/// A fault that names a device means one of the first runtime's. Another may have none, and would refuse it.
std::string without_device_faults(const std::string& faults) {
  std::string kept;
  std::istringstream list{faults};
  for (std::string fault; std::getline(list, fault, ';');) {
    if (fault.find("device=") == std::string::npos) kept.append(kept.empty() ? "" : ";").append(fault);
  }
  return kept;
}

/// Runs `poolfft` long enough for it to learn its ranks' speeds, and gives the problem on boxes that fit
/// them.
Problem on_suggested_boxes(Problem problem, PoolfftContender& poolfft, Sampler& sampler) {
  constexpr int learning_samples = 8;
  const int calls = sampler.calls_for(sampler.take(poolfft).seconds);
  for (int sample = 0; sample < learning_samples; ++sample) sampler.take(poolfft, calls);
  const Boxes boxes = poolfft.suggest_boxes();
  problem.plan = {.input = boxes.input, .output = boxes.output};
  return problem;
}

}  // namespace

Benchmark::Benchmark(const Job& job, Settings settings)
    : job_(job),
      settings_(std::move(settings)),
      peers_(choose_peers(job, settings_)),
      runtime_(job.make_runtime(settings_.runtime)),
      worker_cpus_(runtime_.info().worker_cpus),
      thread_pool_(worker_cpus_) {
  job_.agree([this] { check_loads(); });
}

void Benchmark::check_loads() const {
  for (const Load& load : settings_.loads) {
    if (load.rank >= job_.ranks()) {
      throw Error{ErrorKind::argument,
                  fmt::format("--load: there is no rank {}; the last is {}", load.rank, job_.ranks() - 1)};
    }
    if (load.rank == job_.rank() && load.worker >= thread_pool_.size()) {
      throw Error{ErrorKind::argument, fmt::format("--load: there is no worker {}; the last is {}",
                                                   load.worker, thread_pool_.size() - 1)};
    }
  }
}

Runtime Benchmark::runtime_with(const std::string& flag, const std::string& value) const {
  RuntimeOptions options = settings_.runtime;
  options.flags[flag] = value;
  // The files belong to the first runtime.
  options.flags["stats"] = "";
  options.flags["trace"] = "";
  if (flag == "devices") options.flags["inject"] = without_device_faults(faults_of(options));
  return job_.make_runtime(options);
}

Footprint Benchmark::measure_footprint(const Problem& problem) {
  if (!problem.is_plain() && job_.ranks() > 1)
    throw Error{ErrorKind::argument, "--kinds, --strides and --fields run in one process only"};
  reset_peak_resident_bytes();
  job_.barrier();
  const auto poolfft = make_poolfft(job_, runtime_, problem, "poolfft");
  Sampler{job_, thread_pool_, problem}.take(*poolfft);
  poolfft->forward();
  const double idle_cores = cores_used_while_sleeping();

  const auto worst = [&](Index bytes) {
    return static_cast<Index>(job_.maximum(static_cast<double>(bytes)));
  };
  const auto beyond_arrays = [&](std::optional<Index> bytes) -> std::optional<Index> {
    if (job_.any(!bytes)) return std::nullopt;
    return worst(bytes.value_or(0) - poolfft->array_bytes());
  };
  return {.array_bytes = worst(poolfft->array_bytes()),
          .workspace_bytes = worst(poolfft->workspace_bytes()),
          .peak_resident_extra_bytes = beyond_arrays(peak_resident_bytes()),
          .proportional_extra_bytes = beyond_arrays(proportional_bytes()),
          .idle_cores = job_.maximum(idle_cores),
          .planning_seconds = job_.maximum(poolfft->traits().planning_seconds)};
}

Comparison Benchmark::compare(const Problem& problem, const Footprint& footprint) {
  Comparison comparison{
      .problem = problem, .footprint = footprint, .plan_tolerance = runtime_.info().tolerance};
  auto poolfft = make_poolfft(job_, runtime_, problem, "poolfft");
  const Arena arena{
      job_, thread_pool_, problem, settings_, poolfft->traits().input.box, poolfft->traits().output.box};
  Sampler sampler{job_, thread_pool_, problem};
  // Touching the arrays as they come shows the next allocation how much memory is really left.
  sampler.take(*poolfft);

  std::vector<std::unique_ptr<Contender>> contenders;
  if (problem.workload == Workload::batch) {
    contenders.push_back(make_single_calls(job_, runtime_, problem, "single-calls"));
    sampler.take(*contenders.back());
  }
  for (const std::string& policy : settings_.versus_policies) {
    contenders.push_back(make_poolfft(job_, runtime_with("policy", policy), problem, "poolfft-" + policy));
    sampler.take(*contenders.back());
  }
  // Data that is on a device is transformed there, whatever the list says.
  for (const std::string& devices :
       problem.device_arrays ? std::vector<std::string>{} : settings_.versus_devices) {
    contenders.push_back(make_poolfft(job_, runtime_with("devices", devices), problem, "poolfft-" + devices));
    sampler.take(*contenders.back());
  }
  for (const Peer& peer : peers_) {
    if (problem.device_arrays && !peer.takes_device_arrays) continue;
    if (!peer.can_run(problem)) {
      if (settings_.peers) comparison.declined.push_back(peer.name);
    } else if (auto contender = peer.make(arena)) {
      contenders.push_back(std::move(contender));
    } else {
      comparison.declined.push_back(peer.name);
    }
  }

  const BusyThreads load{settings_.loads, job_.rank(), worker_cpus_};
  if (settings_.suggested_boxes) {
    const Problem rebalanced = on_suggested_boxes(problem, *poolfft, sampler);
    poolfft.reset();
    poolfft = make_poolfft(job_, runtime_, rebalanced, "poolfft");
  }
  contenders.insert(contenders.begin(), std::move(poolfft));
  run_rounds(job_, settings_, sampler, contenders, comparison);
  // Only the first plan of a shape starts with cold caches.
  comparison.timings.front().planning_seconds = footprint.planning_seconds;
  return comparison;
}

}  // namespace poolfft::bench
