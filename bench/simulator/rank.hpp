// One simulated rank: the real scheduler, with threads that only let time pass.
#pragma once

#include <variant>

#include "bench/simulator/agenda.hpp"
#include "bench/simulator/gpu.hpp"
#include "bench/simulator/node_load.hpp"
#include "bench/simulator/setup.hpp"
#include "bench/simulator/study.hpp"
#include "runtime/execution/started_tasks.hpp"
#include "runtime/injection/injector.hpp"
#include "scheduler/protocol/call.hpp"

namespace poolfft::simulator {

struct alignas(scheduler::cache_line_bytes) CacheLine {
  std::array<std::byte, scheduler::cache_line_bytes> bytes{};
};
using PoolMemory = std::vector<CacheLine>;

/// The rest of the job, as a rank sees it.
class World {
 public:
  virtual ~World() = default;
  virtual void add(const Occurrence& event) = 0;
  virtual void send(int from, int to, const scheduler::Message& message, double time) = 0;
  virtual void start(int rank, const scheduler::Transfer& transfer, double time) = 0;
  virtual void stir(int rank, double time) = 0;
  [[nodiscard]] virtual NodeLoad& load_of(int node) = 0;
  /// What its openings carry.
  [[nodiscard]] virtual const scheduler::Vote& vote_of(int rank) const = 0;
};

/// As in the runtime, worker 0 is the calling thread: it alone handles messages, and only between its tasks.
class Rank final : scheduler::Transport {
 public:
  /// A message, or the end of a transfer.
  struct Arrival {
    double time = 0;
    int peer = 0;
    std::variant<scheduler::Message, scheduler::Transfer> content;
  };

  Rank(const Setup& setup, World& world, SimulatedClock& clock, int number,
       std::span<std::byte* const> parts);

  void join(double time, bool keeps_timeline);
  void handle(const Occurrence& event);
  void receive(const Arrival& arrival);
  /// Something has changed in the node's pool.
  void stir(double time);
  /// Once nothing happens any more: adds to `finding`, and returns when the rank left. Throws what the call
  /// would.
  double leave(Finding& finding);

  [[nodiscard]] const scheduler::Vote& vote() const { return call_->own_vote(); }
  [[nodiscard]] double slowdown_of(int worker) const { return injector_.slowdown_of(worker); }

 private:
  struct Task {
    scheduler::Claim claim;
    runtime::Injector::Fate fate;
    double start = 0;
  };

  // In rank.cpp.
  void set_alarm(double time);
  void begin_poll(double time);
  void end_poll(double time);
  bool advance(double time);
  void deliver(const Arrival& arrival, double time);
  void stir_node(double time);
  [[nodiscard]] double departure(int peer, Index bytes);
  void send(int peer, const scheduler::Message& message) override;
  void start(const scheduler::Transfer& transfer) override;
  bool start_in_array(const scheduler::Transfer& transfer, const tasks::WaveSide& side,
                      const tasks::Portion& portion) override;
  int new_tag(int peer) override { return scheduler::planned_tags + 2 * ++tags_ + (number_ < peer ? 0 : 1); }

  // In rank_tasks.cpp.
  bool start_task(int worker, double time);
  [[nodiscard]] double seconds_of(int worker, const Task& task) const;
  /// When the worker is done with the pool's counters, for a task that starts at `time`.
  [[nodiscard]] double after_counting(const scheduler::Claim& claim, double time) const;
  void end_task(int worker, const Task& task, double time);
  bool retries(int worker, const Task& task);
  void count_task(int worker, const Task& task, double end);

  // In rank_gpu.cpp.
  bool queue_on_gpu(double time);
  [[nodiscard]] std::vector<Gpu::Part> parts_of(const scheduler::Claim& claim, bool is_source);
  /// Counts what passes between GPUs.
  [[nodiscard]] Gpu::Part reach(int owner, Index bytes, bool is_read);

  const Setup& setup_;
  World& world_;
  SimulatedClock& clock_;
  int number_;
  runtime::Trace trace_;
  runtime::Injector injector_;
  scheduler::WorkerSet worker_set_;
  scheduler::Speeds speeds_;
  scheduler::AgreementRoutes routes_;
  scheduler::Pool pool_;
  scheduler::Dispatcher dispatcher_;
  scheduler::Exchange exchange_;
  bool opens_ = false;
  std::optional<scheduler::Call> call_;

  std::vector<std::optional<Task>> tasks_;  // Of each worker.
  std::optional<Gpu> gpu_;                  // Where it holds the arrays.
  std::map<int, Task> queued_;
  int last_queued_ = 0;
  std::vector<Arrival> inbox_;
  std::vector<Arrival> polled_;
  bool is_polling_ = false;
  double alarm_ = never;
  /// The calling thread's own time, which runs ahead of the event's while it sends.
  double caller_time_ = 0;
  int tags_ = 0;

  double joined_at_ = 0;
  std::optional<double> started_at_;
  bool has_verdict_ = false;
  std::optional<double> left_at_;
  Index faults_before_ = 0;
  RankStatistics statistics_;
  std::vector<experiment::Lane> lanes_;
  /// For the trace, by peer and tag.
  std::map<std::tuple<int, int, bool>, double> transfer_starts_;
};

}  // namespace poolfft::simulator
