// Makes faults happen. The scheduler is never told of them: it sees only what a real fault would show it.
#pragma once

#include <atomic>
#include <deque>
#include <string>
#include <vector>

#include "runtime/injection/faults.hpp"
#include "runtime/observation/trace.hpp"
#include "scheduler/pool/retry_queue.hpp"

namespace poolfft::runtime {

/// The faults of one rank. Any worker may call it. Each fault says on standard error when it first fires.
class Injector {
 public:
  struct Site {
    int rank = 0;
    std::vector<int> nodes;  ///< Of each rank, numbered from 0.
    int cores = 1;
    std::vector<std::string> device_kinds;
    bool others_have_devices = false;
    bool is_quiet = false;  ///< Nothing goes to standard error.
  };
  /// Goes by the trace's clock. Throws Error for a target that does not exist.
  Injector(const std::vector<Fault>& faults, Site site, Trace& trace);

  [[nodiscard]] bool is_idle() const { return armed_.empty(); }
  /// Whether a fault may do worse than delay this rank.
  [[nodiscard]] bool may_break() const {
    return std::ranges::any_of(armed_, [](const Armed& armed) {
      return armed.fault.kind != Fault::Kind::slow && armed.fault.kind != Fault::Kind::link;
    });
  }
  /// Returns its number. Calls go on counting after a recovery.
  Index begin_call() { return ++call_; }
  /// Goes on in a runtime of the survivors of a loss, which had these numbers at first.
  void renumber(const std::vector<int>& first_numbers, Index calls, int workers);
  [[nodiscard]] Index calls() const { return call_; }

  struct Fate {
    bool fails = false;  ///< Before its first store.
    bool loses_worker = false;
    double slowdown = 1;
  };
  /// May pause, freeze the rank or kill it. The same task and attempt always fare the same.
  [[nodiscard]] Fate start_task(int worker, const scheduler::Claim& claim);
  /// Keeps a slow worker from going on, after arithmetic that began at `start`.
  void stretch(int worker, double slowdown, double start) const;
  /// What `slow` faults would now do to a task of the worker.
  [[nodiscard]] double slowdown_of(int worker) const;
  /// Returns when the rank is not stalled.
  void obey_stall() const;

  /// When a message that is sent now may leave. Only for the thread that talks to other ranks.
  [[nodiscard]] double departure(int peer, Index bytes, double time);

  /// How often faults have fired.
  [[nodiscard]] Index fired() const { return fired_.load(); }

 private:
  struct Armed {
    Fault fault;
    std::atomic<Index> tasks_started{0};
    std::atomic<Index> times_fired{0};
    double link_is_free_at = 0;
  };

  [[nodiscard]] bool is_at(const Fault& fault, int rank) const;
  [[nodiscard]] bool is_on(const Fault& fault, int worker) const;
  [[nodiscard]] bool is_due(const Fault& fault, double time) const;
  void check_target(const Fault& fault) const;
  void log(Armed& armed, int worker);

  Site site_;
  Trace& trace_;
  Clock& clock_;
  std::deque<Armed> armed_;
  std::vector<int> first_numbers_;  // What each rank was called when the faults were given.
  std::vector<char> is_lost_;       // For each worker.
  double started_at_;
  std::atomic<Index> call_{0};
  std::atomic<Index> fired_{0};
  std::atomic<double> stalled_until_{0};
};

}  // namespace poolfft::runtime
