#pragma once

#include <sched.h>

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include <poolfft/box.hpp>

namespace poolfft::bench {

/// Binds the calling thread to one CPU, if the system allows it.
void pin_this_thread(int cpu);

/// Threads on the same CPUs as poolfft's workers, for the peers and for making and checking data.
/// The calling thread is the first member.
class ThreadPool {
 public:
  explicit ThreadPool(const std::vector<int>& cpus);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  /// While one lives, the caller is pinned, and idle members spin for a moment before they sleep, as in a
  /// good OpenMP runtime. At other times the pool takes no CPU and leaves the caller's affinity alone.
  class Engagement {
   public:
    explicit Engagement(ThreadPool& thread_pool);
    Engagement(const Engagement&) = delete;
    Engagement& operator=(const Engagement&) = delete;
    ~Engagement();

   private:
    ThreadPool& thread_pool_;
    cpu_set_t affinity_{};
    bool has_affinity_;
  };

  [[nodiscard]] int size() const { return static_cast<int>(members_.size()) + 1; }

  /// One for each member. It is negative for one that is not pinned.
  [[nodiscard]] const std::vector<int>& cpus() const { return cpus_; }

  /// Runs `part(0)` to `part(parts - 1)`, each on a free member if there is one. Parts may call this too.
  void run(int parts, const std::function<void(int)>& part);
  /// Gives each member an equal run of `count` items, as `share(member, begin, end)`.
  void share_out(Index count, const std::function<void(int, Index, Index)>& share);

 private:
  struct Member;
  void serve(Member& member) const;
  void await_change(const std::atomic<int>& state, int from) const;

  std::vector<int> cpus_;
  std::atomic<bool> engaged_{false};
  std::vector<std::unique_ptr<Member>> members_;
};

}  // namespace poolfft::bench
