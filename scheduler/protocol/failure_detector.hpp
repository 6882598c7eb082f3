// Noticing a dead or frozen rank. Each rank watches the one before it, from that one's joining to its
// leave.
#pragma once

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

/// A call that is shorter than a quarter of the timeouts sends nothing but the leave.
class FailureDetector {
 public:
  FailureDetector(int rank, int ranks, const Timeouts& timeouts, double now);

  /// Any message of the call is a sign of life.
  void hear(int peer, const Message& message, double now);
  /// Sends a heartbeat when one is due. Call it after hearing all that has arrived.
  [[nodiscard]] std::optional<Suspicion> keep(double now, Messenger& messenger);
  void set_away(bool is_away, double now, Messenger& messenger);

  void send_leave(Messenger& messenger);
  [[nodiscard]] bool has_sent_leave() const { return has_sent_leave_; }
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

}  // namespace poolfft::scheduler
