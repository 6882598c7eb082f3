// The real workers and progress loop, with many threads and calls at once. These run under the thread
// sanitizer.
#include <sys/resource.h>

#include <cfenv>
#include <deque>

#include "meeting.hpp"

#ifdef __SSE__
#include <pmmintrin.h>
#endif

namespace poolfft {
namespace {

int at_most(int workers) { return std::min(workers, Runtime{{.workers = 1}}.info().worker_limit); }

TEST(Workers, SixtyFourAreRightUnderEveryKindOfPolicy) {
  for (const char* policy : {"z-first", "mixed", "owner", "static", "eager", "prio", "lws", "dmda"}) {
    const TestJob job{{.workers = at_most(64), .policy = policy}};
    EXPECT_TRUE(is_right_every_way(job, busy_trial)) << policy;
  }
  EXPECT_TRUE(works_all_at_once(Runtime{{.workers = at_most(64)}}));
}

TEST(Workers, PoliciesOfStarPuComeAndGoWithoutEnd) {
  const TestJob lasting{{.workers = 3}};
  for (int round = 0; round < 8; ++round) {
    for (const char* policy : {"eager", "lws", "dmda", "random"})
      EXPECT_TRUE(is_right(TestJob{{.workers = 1 + round % 3, .policy = policy}}, busy_trial)) << policy;
  }
  EXPECT_TRUE(is_right(lasting, busy_trial));
}

TEST(Workers, HostThreadsWithARuntimeEachRunAtOnce) {
  Meeting meeting{4};
  {
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) {
      thread = std::jthread{[&] {
        const Runtime runtime{{.workers = 1}};
        TileLoop loop{runtime, [&] { meeting.attend(); }};
        runtime.submit(loop.graph).wait();
      }};
    }
  }
  EXPECT_TRUE(meeting.took_place());
}

TEST(Workers, HostThreadsShareOneRuntime) {
  const TestJob job{{.workers = 3}};
  std::array<std::jthread, 3> threads;
  for (std::jthread& thread : threads)
    thread = std::jthread{[&] { EXPECT_TRUE(is_right_every_way(job, busy_trial)); }};
}

TEST(Workers, ServeAnyNumberOfGraphsInFlight) {
  std::atomic<bool> is_released{false};
  std::atomic<int> tiles{0};
  std::deque<TileLoop> loops;
  std::vector<Future> futures;
  for (const Runtime& runtime : {Runtime{{.workers = 2}}, Runtime{{.workers = 2}}, Runtime{{.workers = 2}}}) {
    for (int graph = 0; graph < 15; ++graph) {
      loops.emplace_back(runtime, [&] { tiles += eventually([&] { return is_released.load(); }) ? 1 : 0; });
      futures.push_back(runtime.submit(loops.back().graph));
    }
  }
  is_released = true;
  for (Future& future : futures) future.wait();
  EXPECT_EQ(tiles, 45 * 256);
}

TEST(Workers, KeepNoTaskForACallerThatIsAway) {
  for (const char* policy : {"z-first", "owner", "static", "lws", "dmda"}) {
    const Runtime runtime{{.workers = 2, .policy = policy}};
    std::atomic<int> tiles{0};
    TileLoop loop{runtime, [&] { ++tiles; }};
    const Future future = runtime.submit(loop.graph);
    EXPECT_TRUE(eventually([&] { return tiles == 256; })) << policy;
  }
}

TEST(Workers, IncludeACallerThatPolls) {
  const Runtime runtime{{.workers = 2}};
  Meeting meeting{2};
  TileLoop loop{runtime, [&] { meeting.attend(); }};
  for (Future future = runtime.submit(loop.graph); !future.test();) std::this_thread::yield();
  EXPECT_TRUE(meeting.took_place());
}

TEST(Workers, RoundAsTheCallerDoes) {
  const Runtime runtime{{.workers = 3}};
  for (const int rounding : {FE_UPWARD, FE_TONEAREST}) {
    Meeting meeting{3};
    std::atomic<int> others{0};
    TileLoop loop{runtime, [&] {
                    meeting.attend();
                    others += std::fegetround() == rounding ? 0 : 1;
                  }};
    std::fesetround(rounding);
    runtime.submit(loop.graph).wait();
    EXPECT_TRUE(meeting.took_place());
    EXPECT_EQ(others, 0);
  }
}

#ifdef __SSE__
TEST(Workers, FlushDenormalsWhereTheCallerDoes) {
  const Runtime runtime{{.workers = 2, .policy = "static"}};
  const Plan<std::complex<float>> plan{runtime, {32, 32, 32}, {.grain = 32}};
  auto field = plan.make_input();
  auto spectrum = plan.make_output();
  for (const Point& point : plan.input_points())
    field[point.offset] = point.index[0] == 0 ? 1e-42F * (point.offset % 7) : 0;
  const auto is_all_zero = [&](unsigned mode) {
    _MM_SET_FLUSH_ZERO_MODE(mode);
    plan.forward(field, spectrum);
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_OFF);
    return std::ranges::all_of(spectrum, [](std::complex<float> value) { return value == 0.0F; });
  };
  EXPECT_TRUE(is_all_zero(_MM_FLUSH_ZERO_ON));
  EXPECT_FALSE(is_all_zero(_MM_FLUSH_ZERO_OFF));
}
#endif

}  // namespace
}  // namespace poolfft
