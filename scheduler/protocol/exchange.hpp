// A rank's array data between nodes: its own waves, which fetch, compute and commit, and those that it
// serves.
#pragma once

#include "scheduler/protocol/server.hpp"

namespace poolfft::scheduler {

/// It lasts as long as its dispatcher, and serves one call at a time. The messages of a short call are
/// planned. Those of any other are announced, as each rank binds its next waves.
class Exchange {
 public:
  /// How many waves its dispatcher needs room for.
  static int most_waves(int wave_buffers, const std::optional<ShortCallPlan>& plan);
  Exchange(Dispatcher& dispatcher, int wave_buffers, std::optional<ShortCallPlan> plan);

  [[nodiscard]] Dispatcher& dispatcher() const { return dispatcher_; }
  [[nodiscard]] const std::optional<ShortCallPlan>& plan() const { return plan_; }
  /// Of the memory that its offsets are in.
  [[nodiscard]] Index bytes() const { return std::max(memory_.bytes(), plan_ ? plan_->bytes : 0); }

  // A call begins in one of these three ways, while no worker looks.
  void begin_announced();
  void begin_planned(int first_tag, Transport& transport);
  /// Only the openings. They may be dropped by beginning again, once they have all ended.
  void begin_openings(int first_tag, Transport& transport);
  /// The rest of the plan, after the openings.
  void go_on(int first_tag, Transport& transport);
  [[nodiscard]] bool is_planned() const { return is_planned_; }

  /// Starts to fetch claimed tasks into a reserved buffer. The owners hear of it in the next `advance`.
  void launch(int slot, const TaskRun& run, Transport& transport);
  void hear(int peer, const WaveNotice& notice, double now);
  /// The calling thread of a slow rank starts no task of the stage during which a peer would run out of work.
  void keep_supplied(int stage, double peers_seconds_in_hand, double now);
  [[nodiscard]] double only_serves_until() const { return only_serves_until_; }
  void on_transfer_done(const Transfer& transfer);
  /// True if it did anything.
  bool advance(Transport& transport, double now);
  [[nodiscard]] bool is_idle() const { return server_.is_idle() && dispatcher_.waves().is_idle(); }

 private:
  void reset(bool is_planned);
  void launch_planned(int slot, int first_tag, std::optional<int> opening_tag, Transport& transport);
  void start_fetches(Wave& wave, Transport& transport);
  [[nodiscard]] std::optional<TaskRun> claim_wave_at(int home) const;
  [[nodiscard]] bool is_slow() const;
  bool launch_waves(Transport& transport);
  [[nodiscard]] bool waits_for_no_wave(const Wave& wave) const;
  [[nodiscard]] bool may_compute(const TaskRun& wave) const;
  bool advance_waves(Transport& transport);
  void announce(const Wave& wave, const WaveMessages& messages);
  void send_notices(Transport& transport);
  void watch_copies(double now);

  Dispatcher& dispatcher_;
  ExchangeMemory memory_;
  std::optional<ShortCallPlan> plan_;
  Server server_;
  bool is_planned_ = false;
  std::vector<std::pair<int, WaveNotice::Entry>> unsent_;  // With their peers.
  Index copies_taken_ = 0;
  double copies_moved_at_ = 0;
  double compared_at_ = 0;
  double only_serves_until_ = 0;
  double pause_after_serving_ = 0;
};

}  // namespace poolfft::scheduler
