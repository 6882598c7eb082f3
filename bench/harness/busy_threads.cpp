#include "bench/harness/busy_threads.hpp"

#include "bench/harness/thread_pool.hpp"

namespace poolfft::bench {

BusyThreads::BusyThreads(const std::vector<Load>& loads, int rank, const std::vector<int>& worker_cpus) {
  for (const Load& load : loads) {
    if (load.rank != rank) continue;
    for (int count = 0; count < load.threads; ++count) {
      threads_.emplace_back([this, cpu = worker_cpus[load.worker]] {
        pin_this_thread(cpu);
        while (!stop_.load(std::memory_order_relaxed)) {
        }
      });
    }
  }
}

BusyThreads::~BusyThreads() {
  stop_ = true;
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace poolfft::bench
