#include "bench/harness/thread_pool.hpp"

#include <thread>

#include "bench/harness/stopwatch.hpp"

namespace poolfft::bench {
namespace {

constexpr double spin_seconds = 1e-3;

enum State : int { idle, working, dismissed };

}  // namespace

struct alignas(128) ThreadPool::Member {
  std::atomic<int> state{idle};
  /// The call of `run` that has hired it, by the address of that call's function.
  std::atomic<const std::function<void(int)>*> employer{nullptr};
  int part = 0;
  std::thread thread;
};

void pin_this_thread(int cpu) {
  if (cpu < 0 || cpu >= CPU_SETSIZE) return;
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(cpu, &only);
  sched_setaffinity(0, sizeof only, &only);
}

ThreadPool::ThreadPool(const std::vector<int>& cpus) : cpus_(cpus.empty() ? std::vector{-1} : cpus) {
  for (std::size_t index = 1; index < cpus.size(); ++index) {
    Member* member = members_.emplace_back(std::make_unique<Member>()).get();
    member->thread = std::thread{[this, member, cpu = cpus[index]] {
      pin_this_thread(cpu);
      serve(*member);
    }};
  }
}

ThreadPool::~ThreadPool() {
  for (const auto& member : members_) {
    member->state = dismissed;
    member->state.notify_all();
    member->thread.join();
  }
}

ThreadPool::Engagement::Engagement(ThreadPool& thread_pool)
    : thread_pool_(thread_pool), has_affinity_(sched_getaffinity(0, sizeof affinity_, &affinity_) == 0) {
  if (has_affinity_) pin_this_thread(thread_pool_.cpus_.front());
  thread_pool_.engaged_ = true;
}

ThreadPool::Engagement::~Engagement() {
  thread_pool_.engaged_ = false;
  if (has_affinity_) sched_setaffinity(0, sizeof affinity_, &affinity_);
}

void ThreadPool::run(int parts, const std::function<void(int)>& part) {
  int own_parts = parts;
  for (const auto& member : members_) {
    if (own_parts <= 1) break;
    const std::function<void(int)>* nobody = nullptr;
    if (!member->employer.compare_exchange_strong(nobody, &part)) continue;
    member->part = --own_parts;
    member->state = working;
    member->state.notify_all();
  }
  for (int index = 0; index < own_parts; ++index) part(index);
  for (const auto& member : members_) {
    if (member->employer != &part) continue;
    await_change(member->state, working);
    member->employer = nullptr;
  }
}

void ThreadPool::share_out(Index count, const std::function<void(int, Index, Index)>& share) {
  run(size(), [&](int member) { share(member, count * member / size(), count * (member + 1) / size()); });
}

void ThreadPool::serve(Member& member) const {
  for (await_change(member.state, idle); member.state != dismissed; await_change(member.state, idle)) {
    (*member.employer.load())(member.part);
    member.state = idle;
    member.state.notify_all();
  }
}

void ThreadPool::await_change(const std::atomic<int>& state, int from) const {
  const Stopwatch spinning;
  while (engaged_ && spinning.seconds() < spin_seconds) {
    if (state != from) return;
  }
  state.wait(from);
}

}  // namespace poolfft::bench
