#include "runtime/injection/injector.hpp"

#include <csignal>
#include <cstdio>
#include <numeric>

#include "scheduler/policies/policy.hpp"

namespace poolfft::runtime {
namespace {

bool strikes(const Fault& fault, Index call, const scheduler::Claim& claim) {
  const scheduler::TaskRun& task = claim.run;
  return scheduler::Random{fault.seed}
             .split(static_cast<Index>(fault.kind))
             .split(call)
             .split(task.stage)
             .split(task.home)
             .split(task.first)
             .split(claim.attempt)
             .fraction() < fault.rate;
}

}  // namespace

Injector::Injector(const std::vector<Fault>& faults, Site site, Trace& trace)
    : site_(std::move(site)),
      trace_(trace),
      clock_(trace.clock()),
      first_numbers_(site_.nodes.size()),
      is_lost_(site_.cores + site_.device_kinds.size()),
      started_at_(clock_.time()) {
  std::iota(first_numbers_.begin(), first_numbers_.end(), 0);
  for (const Fault& fault : faults) {
    check_target(fault);
    // A link holds back what is sent to its rank, too.
    if (is_at(fault, site_.rank) || fault.kind == Fault::Kind::link) armed_.emplace_back().fault = fault;
  }
}

void Injector::check_target(const Fault& fault) const {
  const int last_node = std::ranges::max(site_.nodes);
  if (fault.node > last_node)
    refuse_fault("'" + fault.text + "' names a node, but the nodes are 0 to " + std::to_string(last_node));
  if (fault.rank && !is_at(fault, *fault.rank))
    refuse_fault("'" + fault.text + "' names a rank that is not on that node");
  if (!is_at(fault, site_.rank)) return;
  const auto workers = static_cast<int>(is_lost_.size());
  if (fault.worker >= workers)
    refuse_fault("'" + fault.text + "' names a worker, but the workers are 0 to " +
                 std::to_string(workers - 1));
  if (!fault.device || (!fault.rank && site_.device_kinds.empty() && site_.others_have_devices)) return;
  for (int worker = site_.cores; worker < workers; ++worker) {
    if (is_on(fault, worker)) return;
  }
  refuse_fault("'" + fault.text + "' names a device that is not in use");
}

void Injector::renumber(const std::vector<int>& first_numbers, Index calls, int workers) {
  call_ = calls;
  first_numbers_ = first_numbers;
  is_lost_.assign(workers, 0);
  site_.cores = workers - static_cast<int>(site_.device_kinds.size());
}

bool Injector::is_at(const Fault& fault, int rank) const {
  return fault.rank.value_or(rank) == rank && fault.node.value_or(site_.nodes[rank]) == site_.nodes[rank];
}

bool Injector::is_on(const Fault& fault, int worker) const {
  if (fault.worker.value_or(worker) != worker) return false;
  const int device = worker - site_.cores;
  return !fault.device || (device >= 0 && (fault.device == site_.device_kinds[device] ||
                                           fault.device == std::to_string(device)));
}

bool Injector::is_due(const Fault& fault, double time) const {
  return fault.call.value_or(call_) == call_ && time - started_at_ >= fault.from &&
         time - started_at_ < fault.until;
}

void Injector::log(Armed& armed, int worker) {
  ++fired_;
  const bool is_first = armed.times_fired++ == 0;
  const bool is_lasting = armed.fault.kind == Fault::Kind::slow || armed.fault.kind == Fault::Kind::link;
  if (is_first || !is_lasting) trace_.add_instant("fault", armed.fault.text, worker, call_);
  if (!is_first || site_.is_quiet) return;
  std::fprintf(stderr, "poolfft: injected %s on rank %d, in call %lld\n", armed.fault.text.c_str(),
               site_.rank, static_cast<long long>(call_));
}

Injector::Fate Injector::start_task(int worker, const scheduler::Claim& claim) {
  Fate fate;
  for (Armed& armed : armed_) {
    const Fault& fault = armed.fault;
    if (!is_on(fault, worker) || !is_due(fault, clock_.time())) continue;
    if (armed.tasks_started.fetch_add(claim.run.count) + claim.run.count <= fault.after) continue;
    using enum Fault::Kind;
    if (fault.kind == link || (fault.kind == stall && armed.times_fired > 0) ||
        (fault.kind == lose_worker && is_lost_[worker] != 0))
      continue;
    if ((fault.kind == noise || fault.kind == fail_task) && !strikes(fault, call_, claim)) continue;

    log(armed, worker);
    if (fault.kind == slow) fate.slowdown *= fault.factor;
    if (fault.kind == noise) clock_.sleep_until(clock_.time() + fault.duration);
    if (fault.kind == stall) stalled_until_ = clock_.time() + fault.duration;
    if (fault.kind == fail_task) fate.fails = true;
    if (fault.kind == lose_worker) {
      is_lost_[worker] = 1;
      fate.fails = fate.loses_worker = true;
    }
    if (fault.kind == kill) {
      trace_.flush_quietly();
      std::raise(SIGKILL);
    }
  }
  obey_stall();
  return fate;
}

void Injector::stretch(int worker, double slowdown, double start) const {
  if (slowdown == 1) return;
  const double end = start + (clock_.time() - start) * slowdown;
  // A slow core is a busy one, but a slow device takes no core.
  if (worker >= site_.cores) clock_.sleep_until(end);
  while (clock_.time() < end) {
  }
}

double Injector::slowdown_of(int worker) const {
  double slowdown = 1;
  for (const Armed& armed : armed_) {
    const Fault& fault = armed.fault;
    if (fault.kind == Fault::Kind::slow && is_on(fault, worker) && is_due(fault, clock_.time()) &&
        armed.tasks_started >= fault.after)
      slowdown *= fault.factor;
  }
  return slowdown;
}

void Injector::obey_stall() const {
  if (const double until = stalled_until_.load(); until > 0) clock_.sleep_until(until);
}

double Injector::departure(int peer, Index bytes, double time) {
  double departure = time;
  for (Armed& armed : armed_) {
    const Fault& fault = armed.fault;
    if (fault.kind != Fault::Kind::link || !is_due(fault, time) || armed.tasks_started < fault.after)
      continue;
    if (!is_at(fault, site_.rank) && !is_at(fault, first_numbers_[peer])) continue;
    log(armed, Trace::calls_row);
    double sent = time;
    if (bytes > 0)
      sent = armed.link_is_free_at =
          std::max(time, armed.link_is_free_at) + static_cast<double>(bytes) / fault.bandwidth;
    departure = std::max(departure, sent + fault.latency);
  }
  return departure;
}

}  // namespace poolfft::runtime
