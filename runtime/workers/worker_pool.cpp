#include "runtime/workers/worker_pool.hpp"

#include <climits>
#include <map>
#include <mutex>

#include "runtime/memory/mapping.hpp"
#include "runtime/workers/runners.hpp"
#include "runtime/workers/starpu_start.hpp"

namespace poolfft::runtime {

/// Never destroyed, so that a host's static runtime may outlive this library's statics.
class WorkerPool::Shared {
 public:
  static Shared* current;

  void add(const WorkerPool& pool) {
    const std::lock_guard lock{mutex_};
    if (is_after_fork_) return;
    const bool is_new = users_.try_emplace(&pool).second;
    try {
      if (runners_.threads() == 0 || (is_short_for(pool) && leases_ == 0))
        start(std::max(threads_for(pool), runners_.threads()));
      for (auto& [user, context] : users_) {
        if (!context && !user->starpu_policy_.empty() && runners_.threads() > 0) context = context_for(*user);
      }
    } catch (...) {
      if (is_new) forget(pool);
      throw;
    }
  }

  void remove(const WorkerPool& pool) {
    if (origin_.is_inherited()) return;
    const std::lock_guard lock{mutex_};
    forget(pool);
  }

  [[nodiscard]] bool is_short_for(const WorkerPool& pool) const {
    return can_grow_ && runners_.threads() < threads_for(pool);
  }
  [[nodiscard]] bool has_threads() const { return !origin_.is_inherited() && runners_.threads() > 0; }

  [[nodiscard]] bool binds_threads() const { return runners_.binds(); }

  [[nodiscard]] int most_workers() {
    const std::lock_guard lock{mutex_};
    if (is_after_fork_) return 1;
    const bool is_the_hosts = starpu_ ? !can_grow_ : starpu_runs();
    return std::min(starpu_worker_limit(), is_the_hosts ? starpu_threads() + 1 : INT_MAX);
  }

  void attach(const WorkerPool& pool, Lease& lease, bool delegates) {
    const std::lock_guard lock{mutex_};
    const std::shared_ptr<const unsigned> context = delegates ? users_.at(&pool) : nullptr;
    ++leases_;
    runners_.attach(lease, context ? std::optional{*context} : std::nullopt);
  }

  void detach(Lease& lease) {
    if (origin_.is_inherited()) return;
    runners_.detach(lease);
    --leases_;
  }

 private:
  static int threads_for(const WorkerPool& pool) {
    return std::min(pool.binding_.workers(), starpu_worker_limit());
  }

  /// A child of fork cannot use a StarPU that ran in its parent, nor start another.
  static Shared* first() {
    static bool starpu_ran = false;
    const auto prepare = [] {
      current->mutex_.lock();
      starpu_ran = current->is_after_fork_ || starpu_runs();
    };
    const auto in_child = [] {
      current = new Shared;
      current->is_after_fork_ = starpu_ran;
      current->can_grow_ = !starpu_ran;
    };
    // First, so that the handler of its origin runs before ours.
    auto* const shared = new Shared;
    pthread_atfork(
        prepare, [] { current->mutex_.unlock(); }, in_child);
    return shared;
  }

  /// StarPU cannot gain threads. Between calls it holds nothing of ours, so it starts anew.
  void start(int threads) {
    if (starpu_) check_resources_for_starpu(threads);
    stop();
    can_grow_ = !starpu_runs();
    starpu_.emplace(threads);
    runners_.start(starpu_->has_started_it());
  }

  void stop() {
    for (auto& [user, context] : users_) context.reset();
    unused_contexts_.clear();
    runners_.stop();
    starpu_.reset();
  }

  void forget(const WorkerPool& pool) {
    if (auto user = users_.extract(&pool)) unused_contexts_.push_back(std::move(user.mapped()));
    // A task cannot wait for StarPU. What it leaves goes with the next pool that ends.
    if (is_in_starpu_task()) return;
    unused_contexts_.clear();
    if (users_.empty()) stop();
  }

  /// StarPU has room for few, so pools that are alike share one.
  std::shared_ptr<const unsigned> context_for(const WorkerPool& pool) {
    for (const auto& [user, context] : users_) {
      if (context && user->starpu_policy_ == pool.starpu_policy_ &&
          user->binding_.workers() == pool.binding_.workers())
        return context;
    }
    return {new unsigned{runners_.create_context(pool.starpu_policy_, pool.binding_.workers())},
            [](const unsigned* context) {
              Runners::delete_context(*context);
              delete context;
            }};
  }

  Origin origin_;
  bool is_after_fork_ = false;
  std::mutex mutex_;
  std::optional<StarPuReference> starpu_;
  std::atomic<bool> can_grow_{true};
  Runners runners_;
  /// With the contexts of StarPU's own policies.
  std::map<const WorkerPool*, std::shared_ptr<const unsigned>> users_;
  std::vector<std::shared_ptr<const unsigned>> unused_contexts_;
  std::atomic<int> leases_{0};
};

WorkerPool::Shared* WorkerPool::Shared::current = first();

WorkerPool::~WorkerPool() {
  if (Shared* const shared = shared_) shared->remove(*this);
  if (helper_ && helper_->is_inherited()) keep_for_ever(helper_);
}

void WorkerPool::request_threads() {
  if ((shared_ == Shared::current && !Shared::current->is_short_for(*this)) || is_in_starpu_task()) return;
  Shared::current->add(*this);
  shared_ = Shared::current;
}

void WorkerPool::request_helper() {
  if (helper_ && helper_->is_inherited()) keep_for_ever(std::move(helper_));
  if (!helper_) helper_ = std::make_shared<HelperThread>(binding_.allowed[0]);
}

bool WorkerPool::has_threads() const {
  return shared_ != nullptr && shared_.load()->has_threads() && !is_in_starpu_task() && !starpu_was_paused();
}

bool WorkerPool::binds_threads() const { return shared_ != nullptr && shared_.load()->binds_threads(); }

int WorkerPool::most_workers() { return Shared::current->most_workers(); }

void WorkerPool::attach(Lease& lease, bool needs_helper, bool delegates) const {
  if (needs_helper) helper_->attach(lease);
  if (delegates || lease.workers() > 1) shared_.load()->attach(*this, lease, delegates);
}

void WorkerPool::detach(Lease& lease) const {
  if (lease.threads_ > 0) shared_.load()->detach(lease);
  if (lease.helper_ != nullptr && !helper_->is_inherited()) helper_->detach(lease);
}

}  // namespace poolfft::runtime
