#include "runtime/workers/starpu_workers.hpp"

#include <memory>
#include <numeric>
#include <utility>

#include <poolfft/error.hpp>

#include "runtime/workers/starpu_start.hpp"

namespace poolfft::runtime {
namespace {

/// For StarPU's callbacks, which carry no context.
std::atomic<StarPuWorkers*> running_crew{nullptr};
std::atomic<std::uint64_t> generations{0};

constexpr unsigned own_context = 0;
constexpr std::size_t most_other_contexts = STARPU_NMAX_SCHED_CTXS - 2;

}  // namespace

starpu_sched_policy* StarPuWorkers::policy() {
  static starpu_sched_policy pulling = [] {
    starpu_sched_policy made{};
    made.policy_name = "poolfft";
    made.policy_description = "idle workers pull from the task pool";
    made.init_sched = [](unsigned) {};
    made.deinit_sched = [](unsigned) {};
    made.push_task = [](starpu_task* task) {
      starpu_push_task_end(task);
      static_cast<Runner*>(task->cl_arg)->is_submitted = true;
      return 0;
    };
    made.pop_task = [](unsigned) {
      StarPuWorkers* const crew = running_crew.load();
      return crew != nullptr ? crew->pop(starpu_worker_get_id()) : nullptr;
    };
    made.worker_type = STARPU_WORKER_LIST;
    return made;
  }();
  return &pulling;
}

starpu_codelet* StarPuWorkers::ticket_codelet() {
  static starpu_codelet codelet = [] {
    starpu_codelet made{};
    made.name = "poolfft";
    made.cpu_funcs[0] = [](void**, void* argument) {
      Runner& ticket = *static_cast<Runner*>(argument);
      if (ticket.shift.load() != nullptr) running_crew.load()->redeem(starpu_worker_get_id());
      ticket.shift = nullptr;
    };
    return made;
  }();
  return &codelet;
}

starpu_codelet* StarPuWorkers::delegated_codelet() {
  static starpu_codelet codelet = [] {
    starpu_codelet made{};
    made.name = "poolfft";
    made.cpu_funcs[0] = [](void**, void* argument) {
      const std::unique_ptr<Delegated> task{static_cast<Delegated*>(argument)};
      StarPuWorkers& crew = *running_crew.load();
      crew.execute(starpu_worker_get_id(), *task->shift, task->claim);
      crew.delegate_ready_tasks(starpu_worker_get_id(), *task->shift);
      task->shift->delegated_.fetch_sub(1);
    };
    return made;
  }();
  return &codelet;
}

StarPuWorkers::StarPuWorkers(int workers) : tickets_(workers), generation_(++generations) {
  start_starpu(workers, policy());
  for (Runner& ticket : tickets_) {
    ticket.task = starpu_task_create();
    ticket.task->cl = ticket_codelet();
    ticket.task->cl_arg = &ticket;
    ticket.task->sched_ctx = own_context;
    ticket.task->regenerate = 1;
    ticket.task->destroy = 0;
    if (starpu_task_submit(ticket.task) != 0)
      std::terminate();  // It fails only where there is no CPU worker.
  }
  running_crew = this;
}

StarPuWorkers::~StarPuWorkers() {
  is_stopping_ = true;
  events_.notify_all();
  // With several contexts, a pop may go to another one.
  while (tickets_[0].is_submitted) drive_first_worker();
  starpu_task_wait_for_all_in_ctx(own_context);
  for (const auto& [key, context] : contexts_) starpu_sched_ctx_delete(context);
  for (Runner& ticket : tickets_) starpu_task_destroy(ticket.task);
  starpu_driver_deinit(callers_driver());
  starpu_shutdown();
  running_crew = nullptr;
}

bool StarPuWorkers::has_room_for(const std::string& policy, int workers) {
  const std::lock_guard lock{first_worker_};
  return contexts_.contains({policy, workers}) || contexts_.size() < most_other_contexts;
}

unsigned StarPuWorkers::context_for(const std::string& policy, int workers) {
  const std::lock_guard lock{first_worker_};
  if (const auto known = contexts_.find({policy, workers}); known != contexts_.end()) return known->second;
  if (contexts_.size() == most_other_contexts) {
    throw Error(ErrorKind::unavailable, "StarPU cannot run more than " + std::to_string(contexts_.size()) +
                                            " of its own policies at once: destroy the other runtimes first");
  }
  std::vector<int> members(workers);
  std::iota(members.begin(), members.end(), 0);
  wanted_by_starpu_.fetch_add(1);
  events_.notify_all();
  const unsigned context = starpu_sched_ctx_create(members.data(), workers, "poolfft",
                                                   STARPU_SCHED_CTX_POLICY_NAME, policy.c_str(), 0);
  wanted_by_starpu_.fetch_sub(1);
  return contexts_[{policy, workers}] = context;
}

void StarPuWorkers::attach(Lease& shift) {
  if (shift.context_) {
    wanted_by_starpu_.fetch_add(1);
  } else if (shift.alone_) {
    return;
  } else {
    Backoff backoff{true};
    const auto enter = [&](std::atomic<Lease*>& slot) {
      Lease* vacant = nullptr;
      return slot.compare_exchange_strong(vacant, &shift);
    };
    while (!std::ranges::any_of(shifts_, enter)) backoff.wait();
  }
  events_.notify_all();
}

void StarPuWorkers::detach(Lease& shift) {
  Backoff backoff{shift.binding_.is_crowded};
  if (shift.context_) {
    // After a loss, some may still wait for the first worker.
    while (shift.delegated_.load() > 0) {
      if (!run_one(shift)) backoff.wait();
    }
    wanted_by_starpu_.fetch_sub(1);
  } else if (!shift.alone_) {
    *std::ranges::find(shifts_, &shift, [](const std::atomic<Lease*>& slot) { return slot.load(); }) =
        nullptr;
    for (const Runner& ticket : tickets_) {
      while (ticket.shift.load() == &shift) backoff.wait();
    }
  }
}

bool StarPuWorkers::claim_for(int worker, bool& any_shift) {
  Runner& ticket = tickets_[worker];
  const auto claim_from = [&](Lease& shift) {
    const std::optional<scheduler::Claim> claim = shift.job_.claim(worker);
    if (claim) ticket.claim = *claim;
    return claim.has_value();
  };
  if (worker == 0) {
    if (callers_shift_ == nullptr || callers_shift_->context_ || !claim_from(*callers_shift_)) return false;
    ticket.shift = callers_shift_;
    return true;
  }
  for (const std::atomic<Lease*>& slot : shifts_) {
    Lease* const shift = slot.load();
    if (shift == nullptr) continue;
    // Announce first and check again: either this sees the shift end, or its end waits for this.
    ticket.shift = shift;
    if (slot.load() == shift && worker < shift->binding_.workers()) {
      any_shift = true;
      // A device's thread has no core of its own.
      ticket.is_crowded = shift->binding_.is_crowded || worker >= shift->binding_.cores();
      if (claim_from(*shift)) return true;
    }
    ticket.shift = nullptr;
  }
  return false;
}

starpu_task* StarPuWorkers::pop(int worker) {
  Runner& ticket = tickets_[worker];
  if (!ticket.is_submitted) return nullptr;
  Backoff backoff{ticket.is_crowded};
  while (true) {
    const std::uint32_t epoch = events_.epoch();
    bool any_shift = false;
    if (is_stopping_) {
      ticket.task->regenerate = 0;
      break;
    }
    if (claim_for(worker, any_shift)) break;
    if (worker == 0) return nullptr;
    if (wanted_by_starpu_.load() > 0) {
      std::this_thread::yield();
      return nullptr;
    }
    // During a call, other processes can make tasks ready without ringing.
    if (const double seconds = backoff.spin(); seconds > 0) {
      events_.sleep(epoch, any_shift ? seconds : -1);
      if (events_.epoch() != epoch) backoff.reset();
    }
  }
  ticket.is_submitted = false;
  return ticket.task;
}

/// A round through StarPU costs a tenth of a small task, so a ticket serves for several in a row. The first
/// worker has messages to see to meanwhile.
void StarPuWorkers::redeem(int worker) {
  constexpr double ticket_seconds = 50e-6;
  Runner& ticket = tickets_[worker];
  const double deadline = now() + (worker == 0 ? 1 : 10) * ticket_seconds;
  Lease& shift = *ticket.shift.load();
  for (std::optional claim = ticket.claim; claim;
       claim = now() < deadline ? shift.job_.claim(worker) : std::nullopt)
    execute(worker, shift, *claim);
}

void StarPuWorkers::execute(int worker, Lease& shift, const scheduler::Claim& claim) {
  const cpu_set_t& allowed = shift.binding_.allowed[worker];
  if (worker == 0) {
    caller_ran_task_ = true;
  } else if (cpu_set_t& affinity = tickets_[worker].affinity; !CPU_EQUAL(&affinity, &allowed)) {
    affinity = allowed;
    sched_setaffinity(0, sizeof allowed, &allowed);
  }
  if (shift.job_.execute(worker, claim)) shift.wake_workers();
}

void StarPuWorkers::delegate_ready_tasks(int worker, Lease& shift) {
  const unsigned context = *shift.context_;
  while (const std::optional<scheduler::Claim> claim = shift.job_.claim(worker)) {
    shift.delegated_.fetch_add(1);
    starpu_task* const task = starpu_task_create();
    task->cl = delegated_codelet();
    task->cl_arg = new Delegated{&shift, *claim};
    task->sched_ctx = context;
    task->priority = std::max(starpu_sched_ctx_get_min_priority(context), -claim->run.stage);
    if (starpu_task_submit(task) != 0) std::terminate();
  }
}

void StarPuWorkers::drive_first_worker() {
  thread_local std::uint64_t driven_generation = 0;
  if (std::exchange(driven_generation, generation_) != generation_) become_first_worker();
  starpu_driver_run_once(callers_driver());
  // StarPU takes one round to pop a task and another to run it. No other may be popped in between.
  callers_shift_ = nullptr;
  if (!tickets_[0].is_submitted) starpu_driver_run_once(callers_driver());
}

bool StarPuWorkers::run_one(Lease& shift) {
  // Callers on several threads take turns at being the first worker.
  const std::lock_guard lock{first_worker_};
  caller_ran_task_ = false;
  // There is nothing to place, and a round through StarPU would add a quarter to a tiny grid's time.
  if (shift.skips_starpu_) {
    if (const std::optional<scheduler::Claim> claim = shift.job_.claim(0)) execute(0, shift, *claim);
    return caller_ran_task_;
  }
  if (shift.context_) delegate_ready_tasks(0, shift);
  for (std::size_t round = 0; round <= contexts_.size() && !caller_ran_task_; ++round) {
    callers_shift_ = &shift;
    drive_first_worker();
  }
  return caller_ran_task_;
}

}  // namespace poolfft::runtime
