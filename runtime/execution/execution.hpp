// One call of a compiled graph on this rank: a state machine that the progress loop advances, and the
// workers' source of tasks.
#pragma once

#include <atomic>
#include <exception>
#include <optional>

#include "runtime/execution/compiled_graph.hpp"
#include "runtime/execution/started_tasks.hpp"
#include "scheduler/protocol/call.hpp"

namespace poolfft::runtime {

class Execution final : public Recipient, TaskSource, scheduler::Transport {
 public:
  Execution(CompiledGraph& compiled, Request request);
  ~Execution() override;

  [[nodiscard]] CompiledGraph& compiled() const { return compiled_; }
  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] scheduler::Call& call() { return *call_; }

  /// All ranks have joined.
  [[nodiscard]] bool has_joined() const { return phase_ > Phase::joining; }
  /// The host has yet to let it start.
  [[nodiscard]] bool is_held() const { return phase_ == Phase::held; }
  [[nodiscard]] bool awaits_other_ranks() const { return phase_ == Phase::joining; }
  /// No rank can touch this rank's arrays any more. Any thread may ask.
  [[nodiscard]] bool is_finished() const { return phase_ == Phase::finished; }
  /// Null if it went well.
  [[nodiscard]] std::exception_ptr error() const { return error_; }
  /// Other workers take part, or may come to, on the CPUs of the binding.
  [[nodiscard]] bool has_pinned_workers() const { return !is_alone_ && resources_.workers().binds_threads(); }

  enum class Caller {
    present,
    /// It is away, but has come for one step.
    polling,
    /// The host has the thread. Other workers take its tasks, and its silence means nothing.
    away,
    /// The same, but the progress thread speaks for it, and the helper thread runs what no other worker can.
    replaced,
  };
  void set_caller(Caller caller);

  /// Does all that messages and the pool allow. True if it did anything.
  bool advance(double time);
  /// Runs a task on the calling thread. False if there was none for it.
  bool run_one() { return lease_ && lease_->run_one(); }
  /// That task is still running, on another thread.
  [[nodiscard]] bool has_handed_over() const { return lease_ && lease_->has_handed_over(); }
  void wake_workers() const;
  void record_transfer(Index bytes, double seconds) const;
  void report_progress(double time);

  /// After the loss of a rank: returns when this rank's workers have stopped.
  void stop();
  /// Neighbours that still work could write to the caller's memory.
  [[nodiscard]] bool is_open_to_neighbours() const;
  /// Keeps them from the library's arrays. False where an array is the host's own.
  [[nodiscard]] bool shut_out_neighbours() const;
  void fail(const Error& error);

 private:
  enum class Phase { held, joining, prologue, working, leaving, finished };

  [[nodiscard]] scheduler::Vote publish_arrays();
  void join_if_allowed();
  /// None where the arguments are not in order.
  [[nodiscard]] std::optional<std::size_t> graph_for(std::uint32_t flags) const;
  [[nodiscard]] bool may_fail() const;
  void clear_pool() const;
  void open(CompiledGraph::Variant& variant);
  /// It may have to wait until this rank's openings have left.
  void obey_verdict(const scheduler::Vote& verdict, double time);
  void bind(CompiledGraph::Schedule& schedule, double time);
  /// Throws what the verdict refuses.
  [[nodiscard]] CompiledGraph::Variant& choose_variant(const scheduler::Vote& verdict) const;
  /// True if some neighbour's array is private.
  bool bind_arrays(const scheduler::Pool& pool);
  void bind_tools();
  void lease_workers(double time);
  void end_work();
  void finish();
  void end();

  void begin_on_device();
  void await_streams();
  [[nodiscard]] Base own_base(std::size_t storage) const;
  /// All that this rank brings to the variant does.
  [[nodiscard]] bool lies_on_device(const CompiledGraph::Variant& variant) const;
  /// False where their devices cannot reach all of it.
  [[nodiscard]] bool share_with_neighbours() const;
  [[nodiscard]] Base map_neighbours(std::size_t part, std::size_t storage);
  [[nodiscard]] bool can_be_queued(CompiledGraph::Variant& variant) const;
  void check_capture(CompiledGraph::Variant& variant) const;
  void bind_device();
  void end_queued_call();
  void start_on_device(const scheduler::Claim& claim);
  /// True if there were any.
  bool count_ended_on_device();

  std::optional<scheduler::Claim> claim(int worker) override;
  bool execute(int worker, const scheduler::Claim& claim) noexcept override;
  [[nodiscard]] StageKind& kind_of(const scheduler::Claim& claim) const override;
  [[nodiscard]] double cost_of(const scheduler::Claim& claim) const override;
  [[nodiscard]] bool may_be_long(const scheduler::Claim& claim) const override;
  [[nodiscard]] bool has_messages() const override { return bound_.pool().spans_nodes(); }
  void help_to_stage(int worker);
  /// Waits for the worker's last claim to leave its device, if it has one. True if other tasks became ready.
  /// The time until then is the next claim's, if it `is_followed` by one.
  bool count_leaving(int worker, bool is_followed);
  bool count_copy(int worker, const scheduler::Claim& claim, double seconds);
  bool count_task(int worker, const scheduler::Claim& claim, const Executor::Outcome& outcome, double start,
                  double end);
  [[nodiscard]] bool retries(int worker, const scheduler::Claim& claim, const Executor::Outcome& outcome);
  void report_failure(const Executor::Outcome& outcome);

  void send(int peer, const scheduler::Message& message) override;
  void start(const scheduler::Transfer& transfer) override;
  bool start_in_array(const scheduler::Transfer& transfer, const tasks::WaveSide& side,
                      const tasks::Portion& portion) override;
  int new_tag(int peer) override;
  void on_message(int peer, const scheduler::Message& message) override;
  void on_transfer_done(const scheduler::Transfer& transfer) override;
  [[nodiscard]] bool expects_messages() const override { return !call_->awaits_only_data(); }
  /// Where an opening starts, with its vote.
  [[nodiscard]] std::byte* memory_of_opening(const scheduler::Transfer& transfer);

  CompiledGraph& compiled_;
  Resources& resources_;
  Request request_;
  Origin origin_;
  FloatingPointMode mode_;
  Caller caller_ = Caller::present;
  double joined_at_;
  Index faults_before_;
  double next_report_ = 0;
  std::atomic<Phase> phase_{Phase::held};
  std::atomic<bool> is_stopped_{false};
  bool has_threads_ = false;
  bool is_alone_ = true;
  scheduler::Vote vote_;

  CompiledGraph::Variant* variant_ = nullptr;
  CompiledGraph::Schedule* schedule_ = nullptr;
  BoundGraph bound_;
  /// For the openings of a call that other ranks have opened, and this one has not.
  std::shared_ptr<std::byte[]> spare_openings_;
  /// Keeps mapped what the arrays lie in.
  std::vector<std::shared_ptr<Segment>> segments_;
  std::optional<scheduler::Call> call_;
  std::optional<Lease> lease_;

  /// `device_of` the request's arrays.
  codelets::Device* device_;
  bool is_captured_ = false;
  Executor::Outcome stream_failure_;
  /// The one for which this rank has its working arrays on the device.
  std::optional<std::size_t> expected_graph_;
  std::vector<std::shared_ptr<std::byte>> mapped_;
  StartedTasks started_;
  double device_busy_until_ = 0;

  /// A claim on the host's data whose last chunk is still on its way back.
  struct LeavingClaim {
    scheduler::Claim claim;
    double start = 0;
    double end = 0;
    Executor::Outcome outcome;
  };
  std::vector<std::optional<LeavingClaim>> leaving_;  // For each device.
  std::optional<StagingQueue> staging_;

  std::exception_ptr error_;
  std::exception_ptr progress_failure_;
  std::atomic<bool> has_function_failure_{false};
  std::exception_ptr function_failure_;
};

}  // namespace poolfft::runtime
