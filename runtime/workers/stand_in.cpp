#include "runtime/workers/stand_in.hpp"

namespace poolfft::runtime {

StandIn::~StandIn() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock{mutex_};
    is_stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void StandIn::serve() {
  std::unique_lock lock{mutex_};
  while (true) {
    changed_.wait(lock, [this] { return work_ != nullptr || is_stopping_; });
    if (is_stopping_) return;
    lock.unlock();
    (*work_)();
    lock.lock();
    work_ = nullptr;
    lock.unlock();
    changed_.notify_all();
    lock.lock();
  }
}

void StandIn::run(const std::function<void()>& work, double seconds, const std::function<void()>& meanwhile) {
  // Made here, it inherits the binding of the first worker.
  if (!thread_.joinable()) thread_ = std::thread{&StandIn::serve, this};
  std::unique_lock lock{mutex_};
  work_ = &work;
  lock.unlock();
  changed_.notify_all();
  lock.lock();
  while (
      !changed_.wait_for(lock, std::chrono::duration<double>(seconds), [this] { return work_ == nullptr; })) {
    lock.unlock();
    meanwhile();
    lock.lock();
  }
}

}  // namespace poolfft::runtime
