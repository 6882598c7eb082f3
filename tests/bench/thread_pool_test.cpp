#include "bench/harness/thread_pool.hpp"

#include <gtest/gtest.h>

#include <array>
#include <set>
#include <thread>

namespace poolfft::bench {
namespace {

constexpr int unpinned = -1;

TEST(ThreadPool, RunsEachNestedPartOnce) {
  ThreadPool thread_pool{{unpinned, unpinned, unpinned}};
  std::array<std::atomic<int>, 10> runs{};
  for (int repeat = 0; repeat < 50; ++repeat) {
    thread_pool.run(2, [&](int outer) { thread_pool.run(5, [&](int inner) { ++runs[outer * 5 + inner]; }); });
  }
  for (const auto& count : runs) EXPECT_EQ(count, 50);
}

TEST(ThreadPool, UsesEveryMember) {
  ThreadPool thread_pool{{unpinned, unpinned, unpinned}};
  std::array<std::thread::id, 3> threads;
  std::atomic<Index> items = 0;
  thread_pool.share_out(10, [&](int member, Index begin, Index end) {
    threads[member] = std::this_thread::get_id();
    items += end - begin;
  });
  EXPECT_EQ(std::set(threads.begin(), threads.end()).size(), 3U);
  EXPECT_EQ(items, 10);
}

TEST(ThreadPool, PinsTheCallerOnlyWhileEngaged) {
  const auto allowed_cpus = [] {
    cpu_set_t affinity;
    sched_getaffinity(0, sizeof affinity, &affinity);
    return CPU_COUNT(&affinity);
  };
  const int before = allowed_cpus();
  ThreadPool thread_pool{{sched_getcpu()}};
  {
    const ThreadPool::Engagement engagement{thread_pool};
    EXPECT_EQ(allowed_cpus(), 1);
  }
  EXPECT_EQ(allowed_cpus(), before);
}

}  // namespace
}  // namespace poolfft::bench
