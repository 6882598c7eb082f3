#pragma once

#include <atomic>
#include <thread>
#include <vector>

#include "bench/harness/settings.hpp"

namespace poolfft::bench {

/// Threads that compete with this rank's workers for their cores, for as long as the object lives.
class BusyThreads {
 public:
  BusyThreads(const std::vector<Load>& loads, int rank, const std::vector<int>& worker_cpus);
  BusyThreads(const BusyThreads&) = delete;
  BusyThreads& operator=(const BusyThreads&) = delete;
  ~BusyThreads();

 private:
  std::atomic<bool> stop_{false};
  std::vector<std::thread> threads_;
};

}  // namespace poolfft::bench
