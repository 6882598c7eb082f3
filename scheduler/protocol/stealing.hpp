// Moving waves between nodes: when a rank asks, and what a loaded one gives.
#pragma once

#include "scheduler/protocol/exchange.hpp"

namespace poolfft::scheduler {

/// Claims the wave, if any, that it pays to give to `asker`.
StealReply answer(Exchange& exchange, int asker, const StealRequest& request, double now);

/// Asks one rank at a time, and waits ever longer after refusals.
///
/// Where ranks differ in speed, a busy rank asks too. Otherwise a slow rank would be found only at the end of
/// each stage, when all wait for it, and only by the few that then happen to ask it.
class Thief {
 public:
  explicit Thief(Random random) : random_(random) {}

  /// Asks even while it is busy, and first the slowest rank, where that is known.
  void expect_slow_ranks(int slowest) {
    asks_while_busy_ = true;
    victim_ = slowest;
    has_given_ = slowest != policies::Search::nobody;
  }

  /// When it next wants to ask.
  [[nodiscard]] double next_attempt() const { return next_attempt_; }

  /// True if it asked.
  bool ask_if_due(Exchange& exchange, Transport& transport, double now);
  void on_reply(const StealReply& reply, Exchange& exchange, Transport& transport, double now);

 private:
  [[nodiscard]] double pause(const Dispatcher& dispatcher) const;

  Random random_;
  std::optional<int> slot_;
  int victim_ = policies::Search::nobody;
  bool asks_while_busy_ = false;
  bool has_given_ = false;
  bool is_busy_ = false;
  int refusals_ = 0;           // In a row, since it last became busy or idle.
  int replies_of_equals_ = 0;  // In a row.
  double last_reply_ = 0;
  double next_attempt_ = 0;
};

}  // namespace poolfft::scheduler
