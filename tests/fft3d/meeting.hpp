// Shows that threads work at the same time, without timing them.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <set>
#include <thread>

#include "trial.hpp"

namespace poolfft {

/// Whether the condition comes true. The limit only ends a test that has failed.
inline bool eventually(const std::function<bool()>& condition) {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds{20};
  while (!condition() && std::chrono::steady_clock::now() < limit)
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  return condition();
}

/// Keeps each thread that attends until that many have.
class Meeting {
 public:
  explicit Meeting(int threads) : expected_(threads) {}

  void attend() {
    {
      const std::lock_guard lock{mutex_};
      present_ += threads_.insert(std::this_thread::get_id()).second ? 1 : 0;
    }
    if (!has_failed_ && !eventually([this] { return present_ >= expected_; })) has_failed_ = true;
  }
  [[nodiscard]] bool took_place() const { return present_ >= expected_ && !has_failed_; }

 private:
  int expected_;
  std::mutex mutex_;
  std::set<std::thread::id> threads_;
  std::atomic<int> present_{0};
  std::atomic<bool> has_failed_{false};
};

/// A graph that calls `action` for each of 256 tiles.
struct TileLoop {
  TileLoop(const Runtime& runtime, const std::function<void()>& action)
      : plan(runtime, {16, 16, 4}, {.grain = grain::line}), graph(runtime) {
    graph.apply(
        plan.input_domain(), [action](const Tile&, auto) { action(); }, writes(field));
  }

  Plan<Complex> plan;
  Array<Complex> field = plan.make_input();
  Graph graph;
};

inline bool works_all_at_once(const Runtime& runtime) {
  Meeting meeting{runtime.workers()};
  TileLoop loop{runtime, [&] { meeting.attend(); }};
  runtime.submit(loop.graph).wait();
  return meeting.took_place();
}

}  // namespace poolfft
