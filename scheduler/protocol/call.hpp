// One rank's part in one call, from joining to leaving.
#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "scheduler/protocol/failure_detector.hpp"
#include "scheduler/protocol/joining.hpp"
#include "scheduler/protocol/reductions.hpp"
#include "scheduler/protocol/stealing.hpp"

namespace poolfft::scheduler {

/// Tells the other ranks how fast this one has been.
void add_speeds(Vote& vote, const Speeds& speeds, int rank);

/// Whether the ranks that gave this verdict had better open their next call of the same graph.
bool favours_opening(const Vote& verdict, const Exchange& exchange);

/// A state machine for the thread that talks to other ranks. It is given events and the time.
///
/// Ranks first join, and agree on their arguments. Where work can move between nodes, two more agreements end
/// the call. In one, each rank says that all its data has landed, and goes on helping. In the other it says
/// that it awaits nothing, so that no message is left in flight and nobody needs a rank that has left. A
/// planned call knows its messages, and ends on one agreement, which stays within each node unless a task may
/// fail.
class Call final : Transport {
 public:
  /// Planned messages take their tags from `first_tag` on.
  Call(const AgreementRoutes& routes, Transport& transport, int first_tag, const Timeouts& timeouts,
       double now);

  /// The rank's part of the pool must be zero by now, for both.
  void join(const Vote& vote, double now);
  /// Joins by sending data, and starts the tasks that store nothing to the caller's arrays. `vote` has none
  /// of the traits that `favours_opening` refuses.
  void open(const Vote& vote, Exchange& exchange);
  /// What goes in front of an opening.
  [[nodiscard]] const Vote& own_vote() const { return joining_.own_vote(); }

  /// All ranks' votes, once all have joined.
  [[nodiscard]] const Vote* verdict() const { return joining_.verdict(); }
  /// By the verdict, all ranks have opened one graph.
  [[nodiscard]] bool have_all_opened() const;
  /// After the verdict, all ranks call the same one of the next three. This one needs `have_all_opened()`.
  void go_on(std::span<ReducedValues> totals, double now);
  /// A rank that has opened must first wait for this, stop its workers and zero its part again.
  [[nodiscard]] bool can_drop_openings() const {
    return exchange_ == nullptr || joining_.has_sent_openings();
  }
  /// `totals` has a place for each node of the graph that reduces.
  void start(Exchange& exchange, std::span<ReducedValues> totals, double now);
  void decline();

  void on_message(int peer, const Message& message, double now);
  /// `vote` is that in front of a received opening.
  void on_transfer_done(const Transfer& transfer, const Vote* vote = nullptr);
  /// Does all that the state of the pool allows. True if it did anything.
  bool advance(double now);
  /// When `advance` may have something to do although nothing has happened.
  [[nodiscard]] double next_attempt(double now) const;

  /// Nobody will touch this rank's arrays or send it anything again.
  [[nodiscard]] bool has_ended() const;
  /// After the end: the same on all ranks.
  [[nodiscard]] std::optional<Error> failure() const;
  /// Whether transfers of array data are in flight.
  [[nodiscard]] bool is_transferring() const { return exchange_ != nullptr && !exchange_->is_idle(); }
  /// Unless something goes wrong, no control message will come.
  [[nodiscard]] bool awaits_only_data() const { return watches_partners_; }

  /// All that is meant for this rank's arrays has landed.
  [[nodiscard]] bool is_complete() const { return landed_.has_voted(); }
  /// It has, and no task is known to have failed.
  [[nodiscard]] bool has_result() const { return is_complete() && !dispatcher().pool().has_failed(); }
  /// This rank has cast the last vote that others need to leave.
  [[nodiscard]] bool has_voted_to_leave() const { return has_result() && last_agreement().has_voted(); }
  /// All ranks are known to have their data, with no failure.
  [[nodiscard]] bool has_landed() const;
  /// All have joined, and none can have left.
  [[nodiscard]] bool holds_others() const {
    return is_working_ && !ends_on_node_ && !last_agreement().has_voted();
  }

  enum class Need {
    none,
    /// Unless the rank has done its part, and its last messages are on their way.
    likely,
    certain,
  };
  /// Whether this rank must raise the alarm over one whose process has ended.
  [[nodiscard]] Need need_of(int rank) const;

  [[nodiscard]] std::optional<Suspicion> detect_failure(double now);
  /// While the host has the calling thread, this rank's silence means nothing.
  void set_away(bool is_away, double now) { detector_.set_away(is_away, now, transport_); }

 private:
  // Counts the transfers under way, for the partner detector.
  void send(int peer, const Message& message) override { transport_.send(peer, message); }
  void start(const Transfer& transfer) override;
  bool start_in_array(const Transfer& transfer, const tasks::WaveSide& side,
                      const tasks::Portion& portion) override;
  int new_tag(int peer) override { return transport_.new_tag(peer); }

  [[nodiscard]] Dispatcher& dispatcher() const { return exchange_->dispatcher(); }
  void watch_the_ring(double now);
  [[nodiscard]] bool awaits_partner(int peer) const;
  void begin_work(std::span<ReducedValues> totals, double now);
  Agreement& agreement(int number);
  [[nodiscard]] const Agreement& last_agreement() const;
  [[nodiscard]] Vote closing_vote() const;
  [[nodiscard]] std::optional<int> next_barrier() const;
  bool pass_barriers();
  bool cast_closing_votes();

  const AgreementRoutes& routes_;
  Transport& transport_;
  int first_tag_;
  Exchange* exchange_ = nullptr;
  bool is_working_ = false;
  bool ends_on_node_ = false;
  Joining joining_;
  Agreement landed_;
  Agreement quiet_;
  std::map<int, Agreement> barriers_;
  std::vector<std::pair<int, Message>> early_messages_;
  Thief thief_;
  FailureDetector detector_;
  PartnerDetector partner_detector_;
  bool watches_partners_ = false;
  std::vector<int> transfers_with_;  // For each rank, once this one has opened.
  std::optional<Reductions> reductions_;
};

}  // namespace poolfft::scheduler
