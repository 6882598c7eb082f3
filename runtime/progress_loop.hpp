// The calling thread's loop, which moves all of a runtime's calls on: messages first, then a task.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/execution/execution.hpp"
#include "runtime/observation/json_list.hpp"
#include "runtime/platform/waiting.hpp"

namespace poolfft::runtime {

/// A call waits first for those in flight that share its compiled graph, or an array that either writes.
/// Errors are the same on all ranks.
class ProgressLoop {
 public:
  /// Only rank 0 has the file.
  ProgressLoop(Resources& resources, std::optional<JsonList> statistics_file);
  ProgressLoop(const ProgressLoop&) = delete;
  ProgressLoop& operator=(const ProgressLoop&) = delete;
  ~ProgressLoop();

  /// Collective operations keep one order on all ranks, so those of several threads hold this.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock_collectives();

  /// Collective. Returns or throws only when no rank can touch this rank's arrays any more.
  void run(CompiledGraph& compiled, Request request);

  /// Collective, but waits for no other rank. The request needs an owner.
  std::shared_ptr<Execution> submit(CompiledGraph& compiled, Request request);
  void wait(Execution& execution);
  /// Does a little work, and is then true where `wait` would not block.
  bool test(Execution& execution);
  /// Waits for the calls in flight that would conflict with this one.
  void make_way_for(const CompiledGraph& compiled, const Request& request);
  /// Lets go of those that have finished unattended. It makes no MPI call.
  void forget_finished();

  /// Waits for all calls in flight.
  void finish_all();
  /// Whether some call may be in flight while its caller is away.
  [[nodiscard]] bool has_submitted() const { return has_submitted_; }

 private:
  using Executions = std::vector<std::shared_ptr<Execution>>;

  std::shared_ptr<Execution> start(CompiledGraph& compiled, Request request);
  void await_start(const Execution& execution, std::unique_lock<std::recursive_mutex>& own) const;
  void drive(Executions& executions, const Execution& awaited);
  /// True if anything happened.
  bool step(Executions& executions);
  /// A caller that has tasks to run asks MPI only now and then.
  bool communicate(Executions& executions, bool is_idle = true) noexcept;
  void detect_failure(double time);
  [[nodiscard]] bool misses_a_dead_rank(double time) const;
  void stop_after_loss(const Alarm& alarm);
  /// Then the runtime takes no more calls.
  [[nodiscard]] bool has_lost() const { return resources_.communicator().loss().has_value(); }
  /// A step for a caller that is away otherwise.
  bool poll();
  void set_caller(Execution::Caller caller);
  void set_away();
  void record(const Execution& execution);
  void record_up_to(const Execution& execution);
  void after_call(const Execution& execution);
  void progress_in_background();
  /// In a child of fork, lets go of what the threads of the parent held.
  void adopt_after_fork();
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock();

  Resources& resources_;
  std::recursive_mutex mutex_;
  Executions in_flight_;
  double polled_at_ = 0;
  std::atomic<bool> has_submitted_{false};
  std::optional<JsonList> statistics_file_;
  /// Those whose statistics are still to be written.
  std::deque<std::shared_ptr<Execution>> unrecorded_;
  /// A failure that only this rank knows of. It ends the next call on all.
  std::optional<Error> untold_;

  EventCount has_work_;
  std::atomic<bool> is_stopping_{false};
  std::unique_ptr<std::thread> progress_thread_;
  Origin origin_;
};

}  // namespace poolfft::runtime
