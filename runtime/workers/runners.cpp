#include "runtime/workers/runners.hpp"

#include <starpu.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <thread>

#include <poolfft/error.hpp>

#include "runtime/workers/drivers.hpp"

namespace poolfft::runtime {

struct StageKind {
  std::string symbol;
  starpu_perfmodel model{};
  /// For one claim, which one of StarPU's policies places by the model.
  starpu_codelet modelled{};
  /// A runner lasts for any number of claims, which would spoil the model.
  starpu_codelet runner{};
  starpu_codelet runner_on_driver{};
};

struct Runners::Assignment {
  Runners* runners;
  Lease* lease;
  int worker;
  scheduler::Claim claim;
  double deadline;

  /// For the model, which StarPU updates when the lease may be gone.
  double cost = 0;
};

namespace {

/// How long a thread keeps a close watch for other tasks than runners, once it has seen some.
constexpr double seconds_shared = 1;

constexpr int first_driver = STARPU_MAXCPUS;

starpu_codelet codelet_for_drivers(const char* name, starpu_cpu_func_t function) {
  starpu_codelet codelet{};
  codelet.name = name;
  codelet.where = STARPU_CUDA | STARPU_OPENCL;
  codelet.cuda_funcs[0] = codelet.opencl_funcs[0] = function;
  return codelet;
}

/// Runners go straight to their own workers, so it has nothing to decide.
starpu_sched_policy* runner_policy() {
  static starpu_sched_policy policy = [] {
    starpu_sched_policy made{};
    made.policy_name = "poolfft";
    made.policy_description = "idle workers pull from the task pool";
    made.init_sched = [](unsigned) {};
    made.deinit_sched = [](unsigned) {};
    made.push_task = [](starpu_task* task) {
      return starpu_push_local_task(starpu_worker_get_id(), task, 1);
    };
    made.worker_type = STARPU_WORKER_LIST;
    return made;
  }();
  return &policy;
}

/// `policy` is a kind of argument and its value. Throws Error.
template <class... Policy>
unsigned new_context(int threads, const std::vector<int>& drivers, Policy... policy) {
  std::vector<int> workers(threads);
  starpu_worker_get_ids_by_type(STARPU_CPU_WORKER, workers.data(), threads);
  unsigned* contexts = nullptr;
  const unsigned count = starpu_worker_get_sched_ctx_list(workers[0], &contexts);
  std::free(contexts);
  if (count >= STARPU_NMAX_SCHED_CTXS) {
    throw Error(
        ErrorKind::unavailable,
        "StarPU has room for only " + std::to_string(count) +
            " scheduling contexts, and each of its own policies takes one: destroy another runtime first");
  }
  workers.insert(workers.end(), drivers.begin(), drivers.end());
  return starpu_sched_ctx_create(workers.data(), static_cast<int>(workers.size()), "poolfft", policy..., 0);
}

}  // namespace

StageKind& stage_kind(const std::string& name) {
  static std::mutex mutex;
  static auto& kinds = *new std::map<std::string, StageKind>;
  const std::lock_guard lock{mutex};
  const auto [entry, is_new] = kinds.try_emplace(name);
  StageKind& kind = entry->second;
  if (!is_new) return kind;
  using Assignment = Runners::Assignment;
  kind.symbol = "poolfft_" + name;
  kind.model.type = STARPU_HISTORY_BASED;
  kind.model.symbol = kind.symbol.c_str();
  kind.model.size_base = [](starpu_task* task, unsigned) {
    return static_cast<std::size_t>(static_cast<const Assignment*>(task->cl_arg)->cost);
  };
  kind.runner.name = entry->first.c_str();
  kind.runner.where = STARPU_CPU;
  kind.runner.cpu_funcs[0] = [](void**, void* argument) {
    const auto& assignment = *static_cast<const Assignment*>(argument);
    assignment.runners->run(assignment);
  };
  kind.runner_on_driver = codelet_for_drivers(kind.runner.name, kind.runner.cpu_funcs[0]);
  kind.modelled = kind.runner;
  kind.modelled.model = &kind.model;
  return kind;
}

Runners::Runners() : states_(first_driver + STARPU_NMAXWORKERS) {}

int Runners::this_thread() const {
  const int id = starpu_worker_get_id();
  if (starpu_worker_get_type(id) == STARPU_CPU_WORKER) return starpu_worker_get_devid(id);
  return first_driver + static_cast<int>(std::ranges::find(drivers_, id) - drivers_.begin());
}

void Runners::start(bool binds) {
  const auto threads = static_cast<int>(starpu_cpu_worker_get_count());
  if (threads == 0) return;
  // The hook comes first and goes last, since threads that spin in StarPU hold up a change of contexts.
  const auto idle = [](void* runners) {
    static_cast<Runners*>(runners)->idle();
    return 0U;
  };
  idle_hook_ = starpu_idle_hook_register(idle, this);
  if (idle_hook_ < 0) throw Error(ErrorKind::unavailable, "StarPU has no room for another idle hook");
#ifndef STARPU_NON_BLOCKING_DRIVERS
  // Threads that slept in StarPU would not come to the idle hook.
  progression_hook_ = starpu_progression_hook_register([](void*) { return 0U; }, nullptr);
  starpu_wake_all_blocked_workers();
#endif
  drivers_ = starpu_drivers();
  context_ = new_context(threads, drivers_, STARPU_SCHED_CTX_POLICY_STRUCT, runner_policy());
  binds_ = binds;
  for (Thread& state : states_) state.bound_as = {};
  threads_ = threads;
  wakeups.wake_threads();
}

void Runners::stop() {
  if (threads_.exchange(0) > 0) {
    wakeups.wake_threads();
    for (Backoff backoff{true}; in_hook_ > 0;) backoff.wait();
    delete_context(context_);
  }
  if (idle_hook_ >= 0) starpu_idle_hook_deregister(std::exchange(idle_hook_, -1));
  if (progression_hook_ >= 0) starpu_progression_hook_deregister(std::exchange(progression_hook_, -1));
  wakeups.wake_threads();
  for (Thread& state : states_) {
    for (starpu_task*& runner : state.runners) {
      if (runner != nullptr) starpu_task_destroy(std::exchange(runner, nullptr));
    }
  }
}

unsigned Runners::create_context(const std::string& policy, int workers) const {
  return new_context(std::min(workers, threads()), {}, STARPU_SCHED_CTX_POLICY_NAME, policy.c_str());
}

void Runners::delete_context(unsigned context) {
  starpu_task_wait_for_all_in_ctx(context);
  starpu_sched_ctx_delete(context);
}

void Runners::attach(Lease& lease, std::optional<unsigned> delegate) {
  lease.threads_ = threads_;
  lease.delegate_ = delegate;
  const Binding& binding = lease.binding_;
  for (int worker = binding.cores(); worker < lease.workers(); ++worker) {
    const auto driver = std::ranges::find_if(
        drivers_, [&](int id) { return drives(id, binding.devices[worker - binding.cores()]); });
    lease.workers_[worker].driver =
        driver != drivers_.end() ? first_driver + static_cast<int>(driver - drivers_.begin()) : 0;
  }
  Slot* slot = &slots_;
  for (; slot->lease != nullptr; slot = slot->next) {
    if (slot->next == nullptr) slot->next = new Slot;
  }
  slot->lease = &lease;
}

void Runners::detach(Lease& lease) {
  Slot* slot = &slots_;
  while (slot->lease != &lease) slot = slot->next;
  slot->lease = nullptr;
  Backoff backoff{lease.binding_.is_crowded || lease.needs_first_thread() || !binds_};
  const std::span states{states_};
  for (const std::span some : {states.first(lease.threads_), states.subspan(first_driver, drivers_.size())}) {
    for (const Thread& state : some) {
      while (state.lease == &lease) backoff.wait();
    }
  }
  while (lease.starpu_tasks_ > 0) backoff.wait();
}

/// Returns when StarPU has something for this thread, or may have.
void Runners::idle() {
  // Nothing tells of a host that begins to use StarPU, so its first task waits this long at most.
  constexpr double longest_sleep = 20e-3;
  const int thread = this_thread();
  Thread& own = states_[thread];
  EventCount& events = thread == 0 ? wakeups.first_thread : wakeups.other_threads;
  // StarPU also comes here while it fetches the data of a task that it runs first.
  if (own.has_runner) return;
  ++in_hook_;
  for (std::uint32_t epoch = events.epoch(); threads_ > 0; epoch = events.epoch()) {
    const Search search = find_work(thread);
    if (search == Search::submitted) {
      own.backoff.reset();
      break;
    }
    const double seconds = own.backoff.spin();
    const bool is_shared = !binds_ || (own.shared_until > 0 && now() < own.shared_until);
    if ((is_shared || seconds > 0) && starpu_has_other_tasks()) {
      own.shared_until = now() + seconds_shared;
      own.backoff.reset();
      std::this_thread::yield();
      break;
    }
    if (seconds == 0) continue;
    // During a call, other processes can make tasks ready without telling.
    events.wait(epoch, is_shared || search == Search::no_task ? seconds : longest_sleep);
    if (events.epoch() == epoch) break;
    own.backoff.reset();
  }
  --in_hook_;
  if (const std::uint32_t epoch = events.epoch(); threads_ == 0) events.wait(epoch, 1e-3);
}

/// A driver claims only once it is free, so that the host's long tasks there hold up none of ours.
void Runners::send_poll(int driver) {
  static starpu_codelet poll = codelet_for_drivers("poolfft_poll", [](void**, void* argument) {
    auto& runners = *static_cast<Runners*>(argument);
    const int thread = runners.this_thread();
    // A poll for another call can come between two runners, and a third would reuse a task that is under way.
    if (!runners.states_[thread].has_runner) std::ignore = runners.find_work(thread);
    runners.states_[thread].is_polling = false;
  });
  if (states_[driver].is_polling.exchange(true)) return;
  starpu_task* const task = starpu_task_create();
  task->cl = &poll;
  task->cl_arg = this;
  task->sched_ctx = context_;
  task->execute_on_a_specific_worker = 1;
  task->workerid = drivers_[driver - first_driver];
  if (starpu_task_submit(task) != 0) std::terminate();
}

bool Runners::starpu_has_other_tasks() const {
  // The counts cannot be read at one moment, so they tell only while there is no runner.
  const auto has_runners = [this] { return starpu_sched_ctx_get_nready_tasks(context_) > 0; };
  return !has_runners() && starpu_task_nready() > 0 && !has_runners();
}

Runners::Search Runners::find_work(int thread) {
  Thread& own = states_[thread];
  Search search = Search::no_lease;
  for (const Slot* slot = &slots_; slot != nullptr && search != Search::submitted; slot = slot->next) {
    Lease* const lease = slot->lease;
    if (lease == nullptr) continue;
    // Announce first and check again: either this sees the lease end, or its end waits for this.
    own.lease = lease;
    if (slot->lease == lease && (thread < lease->workers() || thread >= first_driver)) {
      if (thread > 0 || lease->needs_first_thread()) search = Search::no_task;
      // The first thread, and a device's, have no core of their own.
      own.backoff.set_crowded(lease->binding_.is_crowded || thread == 0 ||
                              thread >= lease->binding_.cores() || !binds_);
      if (serve(*lease, thread)) search = Search::submitted;
    }
    own.lease = nullptr;
  }
  return search;
}

bool Runners::serve(Lease& lease, int thread) {
  if (thread >= first_driver) {
    const auto own = std::ranges::find(lease.workers_, thread, &Lease::Worker::driver);
    return own != lease.workers_.end() && serve_worker(lease, static_cast<int>(own - lease.workers_.begin()));
  }
  if (lease.delegate_) {
    states_[thread].shared_until = now() + seconds_shared;
    bool any = false;
    for (; const std::optional<scheduler::Claim> claim = lease.source_.claim(thread); any = true)
      submit({this, &lease, thread, *claim, 0, lease.source_.cost_of(*claim)});
    if (any) lease.wake_workers();
    return any;
  }
  for (int worker = thread > 0 ? thread : lease.threads_; worker < lease.workers();
       worker += lease.threads_) {
    const Lease::Worker& state = lease.workers_[worker];
    if (state.driver == 0 && serve_worker(lease, worker)) return true;
    if (state.driver != 0 && !state.is_busy) send_poll(state.driver);
  }
  return false;
}

bool Runners::serve_worker(Lease& lease, int worker) {
  lease.workers_[worker].seen_at.store(now(), std::memory_order_relaxed);
  const std::optional<Lease::Work> work = lease.acquire(worker);
  if (work) submit({this, &lease, worker, work->claim, Lease::deadline_for(worker)});
  return work.has_value();
}

void Runners::submit(const Assignment& assignment) {
  Lease& lease = *assignment.lease;
  StageKind& kind = lease.source_.kind_of(assignment.claim);
  const int thread = this_thread();
  std::array<starpu_task*, 2>& runners = states_[thread].runners;
  std::swap(runners[0], runners[1]);
  starpu_task* task = lease.delegate_ ? nullptr : runners[0];
  if (task == nullptr) {
    task = starpu_task_create();
    task->cl_arg = std::malloc(sizeof assignment);
    task->cl_arg_free = 1;
    task->sched_ctx = lease.delegate_.value_or(context_);
  }
  new (task->cl_arg) Assignment{assignment};
  if (lease.delegate_) {
    task->cl = &kind.modelled;
    task->priority =
        std::max(starpu_sched_ctx_get_min_priority(task->sched_ctx), -assignment.claim.run.stage);
  } else {
    task->cl = thread < first_driver ? &kind.runner : &kind.runner_on_driver;
    task->destroy = 0;
    runners[0] = task;
    states_[thread].has_runner = true;
  }
  ++lease.starpu_tasks_;
  if (starpu_task_submit(task) != 0) std::terminate();  // It fails only where there is no CPU worker.
}

void Runners::run(const Assignment& assignment) {
  Lease& lease = *assignment.lease;
  const int thread = this_thread();
  if (!lease.delegate_) states_[thread].has_runner = false;
  const int worker = lease.delegate_ ? thread : assignment.worker;
  if (const std::pair role{lease.binding_.number, worker};
      binds_ && std::exchange(states_[thread].bound_as, role) != role)
    lease.binding_.allowed[worker].bind_this_thread();

  const StageKind& kind = lease.source_.kind_of(assignment.claim);
  std::optional<scheduler::Claim> claim = assignment.claim;
  while (claim && &lease.source_.kind_of(*claim) == &kind)
    claim = lease.work(worker, *claim, assignment.deadline);
  if (claim) {
    submit({this, &lease, worker, *claim, assignment.deadline});
  } else if (lease.delegate_) {
    std::ignore = serve(lease, thread);
  } else {
    lease.workers_[worker].seen_at.store(now(), std::memory_order_relaxed);
    lease.release(worker);
    if (thread >= first_driver) send_poll(thread);
  }
  // After the count, the lease may be gone.
  const bool is_runner = !lease.delegate_;
  if (--lease.starpu_tasks_ == 0 || (is_runner && !claim)) wakeups.callers.notify_all();
}

}  // namespace poolfft::runtime
