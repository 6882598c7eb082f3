// Which ranks are left. One object serves a runtime and all its successors, so that the survivors can reach
// each other wherever a further loss finds them.
#pragma once

#include <sys/types.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "runtime/platform/process.hpp"
#include "runtime/transport/network.hpp"
#include "scheduler/protocol/failure_detector.hpp"

namespace poolfft::runtime {

/// Where a loss found a rank.
struct Standing {
  /// The oldest call that it has not finished, which it need not have begun.
  Index call = 0;
  /// All ranks have joined that call.
  bool has_joined = false;
  /// And none can have left it.
  bool holds_others = false;
  /// Its own data has landed, and no task is known to have failed.
  bool is_complete = false;
  /// It has cast the last vote that the others need to leave.
  bool has_voted = false;
  /// It knows that the data of all ranks has.
  bool has_landed = false;
};

/// A rank's own reason to start an agreement, beside a death.
struct Alarm {
  /// Where the rank that failed to come is not known, `rank` is negative.
  std::optional<scheduler::Suspicion> suspicion;
  /// For how long it was awaited.
  double seconds = 0;
};

/// Why ranks were lost.
struct Causes {
  bool death = false;
  /// The seconds after which a rank was given up that had joined, and one that had not.
  double silence = 0;
  double lateness = 0;

  /// Some lost rank may be alive.
  [[nodiscard]] bool has_timeout() const { return silence > 0 || lateness > 0; }
  void merge(const Causes& other);
  bool operator==(const Causes&) const = default;
};

/// What the survivors agree on, beside who is lost.
struct Verdict {
  Causes causes;
  /// Calls up to this number have their whole result on every rank that is complete.
  Index last_whole_call = 0;
  /// The most commits that any rank has passed.
  Index commits = 0;
  /// No survivor can be in the host's code.
  bool all_are_in_call = false;
};

/// An *epoch* lasts from one regrouping to the next. Ranks are named by their numbers in the first runtime.
///
/// Each survivor tells all others whom it holds for lost, and again whenever that changes. It concludes when
/// all say the same, or takes over another's verdict, and passes the verdict on. So a death during the
/// agreement cannot split it.
class Membership {
 public:
  static constexpr int tag = 3;

  /// The network is its alone. `processes` has the number of each rank's process where this one can see it,
  /// and else 0.
  Membership(std::unique_ptr<Network> network, std::vector<pid_t> processes);
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;
  ~Membership();

  void set_timeouts(const scheduler::Timeouts& timeouts) { timeouts_ = timeouts; }
  [[nodiscard]] int epoch() const { return epoch_; }
  /// The ranks of this epoch, in order.
  [[nodiscard]] const std::vector<int>& members() const { return members_; }

  /// Looks for deaths and alarms, unless it has just done so.
  void look(double time);
  void note_death(int rank);
  /// The members that have ended, with the time at which this rank learned that. They may have done their
  /// part first.
  [[nodiscard]] const std::map<int, double>& deaths() const { return deaths_; }
  /// Another rank has started an agreement.
  [[nodiscard]] bool is_alarmed() const { return is_alarmed_; }

  /// This rank must have stopped its work. `meanwhile` is called while it waits.
  void agree(const Standing& standing, const Alarm& alarm, const std::function<void()>& meanwhile);
  [[nodiscard]] const std::optional<Verdict>& verdict() const { return verdict_; }
  /// In all epochs.
  [[nodiscard]] const std::set<int>& lost() const { return lost_; }
  [[nodiscard]] const Causes& all_causes() const { return all_causes_; }
  /// The others have given this rank up.
  [[nodiscard]] bool is_expelled() const { return lost_.contains(self_); }
  /// It has taken part in this epoch's agreement, or it is dead.
  [[nodiscard]] bool has_stopped(int rank) const { return stopped_.contains(rank) || deaths_.contains(rank); }

  [[nodiscard]] Index commits() const { return commits_; }
  void pass_commit() { ++commits_; }

  /// While set, this rank is in a call that would itself recover from a loss. Where a loss finds any rank
  /// elsewhere, its host gets an error, and so no call recovers.
  void set_call_recovers(bool recovers) { call_recovers_ = recovers; }
  /// Regroups for the host's named state. Any other purpose is the number of a resilient call.
  static constexpr Index for_state = 0;
  /// Begins the next epoch, once all survivors have come for the same purpose, and goes on through further
  /// losses. Null where they will not, or this rank is expelled.
  [[nodiscard]] std::unique_ptr<Network> regroup(Index purpose);

  /// The limit of a wait for ranks that are known to be in the library; 0 is none.
  [[nodiscard]] double patience() const;

 private:
  struct Header {
    enum class Kind { death, report, verdict, ready, refusal };
    Kind kind = Kind::death;
    int epoch = 0;
    Verdict verdict;  // Of a report, only the causes.
    Standing standing;
    bool call_recovers = false;
    /// The sender has yet to see who answers, and will report again.
    bool calls_roll = false;
    Index purpose = 0;
    int ranks = 0;
  };
  struct Letter {
    Header header;
    std::set<int> ranks;
  };

  void listen();
  void check_processes();
  void read(int sender, const Letter& letter);
  void send(const Letter& letter, const std::vector<int>& ranks);
  void send_to_members(Header header);
  void flush();
  [[nodiscard]] std::vector<int> others() const;

  [[nodiscard]] bool agrees(int rank) const;
  /// None while it takes the word of a silent rank to tell whether a resilient call is whole.
  [[nodiscard]] std::optional<Verdict> conclude(bool has_heard_all, bool has_waited_long) const;
  void begin_epoch();
  enum class Meeting { complete, refused, alarmed, timed_out };
  /// `limit` tells how long it waited, where it timed out.
  [[nodiscard]] Meeting meet(Index purpose, double& limit);
  void refuse(int epoch);

  std::unique_ptr<Network> network_;
  std::vector<pid_t> processes_;
  int self_;
  scheduler::Timeouts timeouts_;
  bool call_recovers_ = false;

  int epoch_ = 0;
  std::vector<int> members_;
  std::set<int> lost_;
  Causes all_causes_;
  std::map<int, double> deaths_;
  /// Deaths on this machine, of which other machines have yet to be told.
  std::vector<int> untold_;
  std::vector<std::pair<int, Letter>> for_later_epochs_;
  /// Those that may have fallen silent with the lost, and have not answered since.
  std::set<int> unheard_;
  /// No call recovers in this epoch.
  int refused_epoch_ = 0;

  // Of this epoch.
  bool has_network_ = true;
  bool is_alarmed_ = false;
  Index commits_ = 0;
  Causes causes_;
  std::map<int, Letter> reports_;
  std::set<int> stopped_;
  std::optional<Verdict> verdict_;
  std::map<int, Index> purposes_;

  double looked_at_ = 0;
  double checked_at_ = 0;
  std::vector<int> neighbours_;
  std::size_t next_neighbour_ = 0;
  std::vector<std::byte> inbox_;
  /// A send to a lost rank may never end.
  std::shared_ptr<std::deque<std::vector<std::byte>>> sent_;
  Origin origin_;
  std::vector<int> addressees_;  // For each of the network's requests.
};

/// A rank that has ended may have left a step that the others are about to finish. For this long, they try.
inline constexpr double seconds_to_outlast_an_exit = 0.2;

}  // namespace poolfft::runtime
