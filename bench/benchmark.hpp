#pragma once

#include <vector>

#include "bench/harness/job.hpp"
#include "bench/harness/report.hpp"
#include "bench/harness/sampler.hpp"
#include "bench/harness/thread_pool.hpp"
#include "bench/peers/peers.hpp"

namespace poolfft::bench {

/// Times poolfft beside its peers. Everything here is collective.
class Benchmark {
 public:
  Benchmark(const Job& job, Settings settings);

  [[nodiscard]] Machine machine() const { return {job_.ranks(), runtime_.info()}; }
  /// Call this for all problems before the first `compare`, whose peers leave memory and threads behind.
  [[nodiscard]] Footprint measure_footprint(const Problem& problem);
  [[nodiscard]] Comparison compare(const Problem& problem, const Footprint& footprint);

 private:
  void check_loads() const;
  [[nodiscard]] Runtime runtime_with(const std::string& flag, const std::string& value) const;

  const Job& job_;
  Settings settings_;
  std::vector<Peer> peers_;
  Runtime runtime_;
  std::vector<int> worker_cpus_;
  ThreadPool thread_pool_;
};

}  // namespace poolfft::bench
