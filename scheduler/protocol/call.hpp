// One rank's part in one call, from joining to leaving.
#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "scheduler/pool/dispatcher.hpp"
#include "scheduler/protocol/agreement.hpp"
#include "scheduler/protocol/failure_detector.hpp"
#include "scheduler/protocol/reductions.hpp"
#include "scheduler/protocol/stealing.hpp"

namespace poolfft::scheduler {

/// A state machine for the thread that talks to other ranks. It is given events and the time.
///
/// Three agreements frame a call. In the first, ranks join and agree on their arguments. In the second, each
/// says that all its data has landed, and goes on helping. Between nodes there is a third, in which each says
/// that it awaits nothing, so that no message is left in flight and nobody needs a rank that has left.
class Call {
 public:
  Call(int rank, int ranks, Transport& transport, const Timeouts& timeouts, double now);

  /// The rank's part of the pool must be zero by now.
  void join(const Vote& vote) { joining_.vote(vote, transport_); }

  /// All ranks' votes, once all have joined.
  [[nodiscard]] const Vote* verdict() const;
  /// After the verdict, all ranks call the one or all call the other. `totals` has a place for each node of
  /// the graph that reduces.
  void start(Dispatcher& dispatcher, std::span<ReducedValues> totals, double now);
  void decline() { detector_.send_leave(transport_); }

  void on_message(int peer, const Message& message, double now);
  void on_transfer_done(const Transfer& transfer);
  /// Does all that the state of the pool allows. True if it did anything.
  bool advance(double now);
  /// When `advance` may have something to do although nothing has happened.
  [[nodiscard]] double next_attempt() const { return thief_.next_attempt(); }

  /// Nobody will touch this rank's arrays or send it anything again.
  [[nodiscard]] bool has_ended() const;
  /// After the end: the same on all ranks.
  [[nodiscard]] std::optional<Error> failure() const;
  /// Whether transfers of array data are in flight.
  [[nodiscard]] bool is_transferring() const;

  /// All data has landed, on all ranks.
  [[nodiscard]] bool is_complete() const;
  /// Other ranks may have left, with a complete result.
  [[nodiscard]] bool others_may_have_left() const;

  [[nodiscard]] std::optional<Suspicion> detect_failure(double now) {
    return detector_.keep(now, transport_);
  }
  /// While the host has the calling thread, this rank's silence means nothing.
  void set_away(bool is_away, double now) { detector_.set_away(is_away, now, transport_); }

 private:
  Agreement& agreement(int number);
  [[nodiscard]] const Agreement& last_agreement() const;
  [[nodiscard]] Vote closing_vote() const;
  [[nodiscard]] std::optional<int> next_barrier() const;
  [[nodiscard]] bool may_start(const TaskRun& wave) const;
  bool pass_barriers();
  bool serve_peers();
  bool launch_waves();
  bool cast_closing_votes();

  int rank_;
  int ranks_;
  Transport& transport_;
  Dispatcher* dispatcher_ = nullptr;
  Agreement joining_;
  Agreement landed_;
  Agreement quiet_;
  std::map<int, Agreement> barriers_;
  std::vector<std::pair<int, Message>> early_messages_;
  std::vector<Transfer> waiting_transfers_;
  int transfers_served_ = 0;
  Thief thief_;
  FailureDetector detector_;
  std::optional<Reductions> reductions_;
};

}  // namespace poolfft::scheduler
