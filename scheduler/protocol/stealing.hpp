// Moving waves between nodes: when a rank asks, and what a loaded one gives.
#pragma once

#include "scheduler/pool/dispatcher.hpp"
#include "scheduler/protocol/messages.hpp"

namespace poolfft::scheduler {

/// The highest level of a wave that this rank may put in a buffer. Its own waves of lower levels come first:
/// a later one could wait for them while it holds the buffer that they need.
int highest_launchable_level(const Dispatcher& dispatcher);

/// The size of a rank's next wave. Nobody else can have its tasks, so a slow rank takes few.
Index tasks_to_launch(const Dispatcher& dispatcher, const Pool::Queue& queue);

/// Claims the wave, if any, that it pays to give to `asker`.
StealReply answer(const Dispatcher& dispatcher, int asker, const StealRequest& request);

/// Asks one rank at a time, and waits ever longer after refusals.
///
/// A busy rank asks too. Otherwise a slow rank would be found only at the end of each stage, when all wait
/// for it, and only by the few that then happen to ask it.
class Thief {
 public:
  explicit Thief(Random random) : random_(random) {}

  /// When it next wants to ask.
  [[nodiscard]] double next_attempt() const { return next_attempt_; }

  /// True if it asked.
  bool ask_if_due(const Dispatcher& dispatcher, Transport& transport, double now);
  void on_reply(const StealReply& reply, const Dispatcher& dispatcher, Transport& transport, double now);

 private:
  [[nodiscard]] double pause(const Dispatcher& dispatcher) const;

  Random random_;
  std::optional<int> slot_;
  int victim_ = policies::Search::nobody;
  bool has_given_ = false;
  bool is_busy_ = false;
  int refusals_ = 0;  // In a row, since it last became busy or idle.
  double last_reply_ = 0;
  double next_attempt_ = 0;
};

}  // namespace poolfft::scheduler
