#include "runtime/workers/worker_pool.hpp"

#include <memory>

#include <poolfft/error.hpp>

#include "runtime/workers/starpu_workers.hpp"

namespace poolfft::runtime {
namespace {

struct SharedWorkers {
  std::mutex membership;
  std::atomic<int> shifts{0};
  std::atomic<int> lasting_shifts{0};
  std::unique_ptr<StarPuWorkers> crew;
  std::vector<const WorkerPool*> users;
};

/// Never destroyed, so that a host's static runtime may outlive this library's statics.
SharedWorkers& shared() {
  static SharedWorkers& instance = *new SharedWorkers;
  return instance;
}

StarPuWorkers& enter(bool outlasts_call) {
  SharedWorkers& all = shared();
  const std::lock_guard no_restart{all.membership};
  ++all.shifts;
  all.lasting_shifts += outlasts_call ? 1 : 0;
  return *all.crew;
}

}  // namespace

WorkerPool::WorkerPool(Binding binding, std::string starpu_policy)
    : binding_(std::move(binding)), starpu_policy_(std::move(starpu_policy)) {
  SharedWorkers& all = shared();
  const std::lock_guard membership{all.membership};
  const bool needs_context = !starpu_policy_.empty();
  // StarPU cannot gain workers, and does not reuse contexts. Between calls it holds nothing, so it starts
  // anew.
  if (!all.crew || all.crew->workers() < binding_.workers() ||
      (needs_context && !all.crew->has_room_for(starpu_policy_, binding_.workers()))) {
    const int workers = std::max(binding_.workers(), all.crew ? all.crew->workers() : 0);
    if (all.lasting_shifts > 0)
      throw Error(ErrorKind::unavailable,
                  "StarPU cannot gain workers while a graph is in flight: wait for it first");
    for (Backoff backoff{true}; all.shifts > 0;) backoff.wait();
    all.crew.reset();
    all.crew = std::make_unique<StarPuWorkers>(workers);
    for (const WorkerPool* user : all.users) {
      if (!user->starpu_policy_.empty())
        all.crew->context_for(user->starpu_policy_, user->binding_.workers());
    }
  }
  if (needs_context) all.crew->context_for(starpu_policy_, binding_.workers());
  all.users.push_back(this);
}

WorkerPool::~WorkerPool() {
  SharedWorkers& all = shared();
  const std::lock_guard membership{all.membership};
  std::erase(all.users, this);
  if (all.users.empty()) all.crew.reset();
}

WorkerPool::Lease::Lease(const WorkerPool& workers, TaskSource& job, bool alone, bool outlasts_call)
    : job_(job),
      binding_(workers.binding_),
      alone_(alone || binding_.workers() == 1),
      skips_starpu_(alone),
      outlasts_call_(outlasts_call),
      crew_(enter(outlasts_call)) {
  if (!workers.starpu_policy_.empty() && !alone)
    context_ = crew_.context_for(workers.starpu_policy_, binding_.workers());
  crew_.attach(*this);
}

WorkerPool::Lease::~Lease() {
  crew_.detach(*this);
  shared().lasting_shifts -= outlasts_call_ ? 1 : 0;
  --shared().shifts;
}

bool WorkerPool::Lease::run_one() { return crew_.run_one(*this); }

void WorkerPool::Lease::wake_workers() const {
  if (!alone_) crew_.wake();
}

}  // namespace poolfft::runtime
