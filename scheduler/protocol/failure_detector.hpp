// Noticing a dead or frozen rank.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "scheduler/protocol/messages.hpp"

namespace poolfft::scheduler {

/// In seconds; 0 waits for ever.
struct Timeouts {
  double silence = 0;  ///< With a rank that has joined the call.
  double arrival = 0;  ///< With one that has not, or whose host has its calling thread.
};

struct Suspicion {
  int rank = 0;
  bool had_joined = false;
};

/// Each rank watches the one before it, from that one's joining to its leave. A call that is shorter than a
/// quarter of the timeouts sends no heartbeat.
class FailureDetector {
 public:
  FailureDetector(int rank, int ranks, const Timeouts& timeouts, double now);

  /// For a rank whose first vote goes to another than its watcher, which would not know that it has joined.
  void greet(double now, Messenger& messenger) { heartbeat(now, messenger); }
  [[nodiscard]] int watcher() const { return watcher_; }
  void note_that_all_have_joined() { has_joined_ = true; }

  /// Any message of the call is a sign of life.
  void hear(int peer, const Message& message, double now);
  /// Sends a heartbeat when one is due. Call it after hearing all that has arrived.
  [[nodiscard]] std::optional<Suspicion> keep(double now, Messenger& messenger);
  void set_away(bool is_away, double now, Messenger& messenger);

  void send_leave(Messenger& messenger);
  [[nodiscard]] bool has_sent_leave() const { return has_sent_leave_; }
  [[nodiscard]] bool awaits(int rank) const { return rank == watched_ && !is_released(); }
  [[nodiscard]] bool is_over() const { return has_sent_leave_ && is_released(); }

 private:
  [[nodiscard]] bool is_released() const { return is_alone_ || heartbeats_heard_ == heartbeats_promised_; }
  void heartbeat(double now, Messenger& messenger);

  bool is_alone_;
  int watcher_;
  int watched_;
  Timeouts timeouts_;

  int heartbeats_sent_ = 0;
  double last_heartbeat_;
  double last_look_;
  bool is_away_ = false;
  bool has_sent_leave_ = false;

  double last_heard_;
  bool has_joined_ = false;
  Heartbeat latest_heartbeat_;
  int heartbeats_heard_ = 0;
  int heartbeats_promised_ = -1;
};

/// For a call that ranks leave without a word. Each rank watches those with which it has a transfer under
/// way, and sends heartbeats to all.
class PartnerDetector {
 public:
  PartnerDetector(int rank, int ranks, const Timeouts& timeouts, double now)
      : rank_(rank), ranks_(ranks), timeouts_(timeouts), since_(now), last_heartbeat_(now), last_look_(now) {}

  void hear(int peer, double now) { last_heard_[peer] = now; }
  void note_that_all_have_joined(double now);
  /// As above. `is_awaited` is asked only once a timeout may have passed.
  [[nodiscard]] std::optional<Suspicion> keep(double now, Messenger& messenger,
                                              const std::function<bool(int)>& is_awaited);

 private:
  int rank_;
  int ranks_;
  Timeouts timeouts_;
  bool have_all_joined_ = false;
  double since_;  // Silence counts from here.
  double last_heartbeat_;
  double last_look_;
  std::map<int, double> last_heard_;
};

}  // namespace poolfft::scheduler
