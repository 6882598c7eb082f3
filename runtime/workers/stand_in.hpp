// A thread that runs a long task for the calling thread, which alone may call MPI and must not fall silent.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace poolfft::runtime {

class StandIn {
 public:
  StandIn() = default;
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;
  ~StandIn();

  /// Returns when `work` is done. Until then it sleeps, and calls `meanwhile` every `seconds`.
  void run(const std::function<void()>& work, double seconds, const std::function<void()>& meanwhile);

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* work_ = nullptr;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace poolfft::runtime
