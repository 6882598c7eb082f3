// What ranks say to each other, and what the scheduler asks of a transport.
//
// The protocol relies on no order of delivery, and on no buffering.
#pragma once

#include <variant>

#include "scheduler/pool/waves.hpp"
#include "scheduler/protocol/vote.hpp"

namespace poolfft::scheduler {

/// "Send me your node's part of these waves once it is complete, and take what they commit to it."
struct WaveNotice {
  static constexpr int no_tag = -1;
  struct Entry {
    TaskRun run;
    int fetch_tag = no_tag;
    int commit_tag = no_tag;
  };
  int count = 0;
  std::array<Entry, 4> entries{};
  /// How long the sender can go on without more data from others.
  double seconds_in_hand = 0;
};

/// "I have a buffer for one wave."
struct StealRequest {
  /// A wave of a higher level could wait for the asker's own tasks while it holds the buffer that they need.
  int highest_level = 0;
  double backlog = 0;  ///< The cost of all that the asker has yet to do of that level.
  double pace = 0;
  double seconds_per_byte = 0;
  double seconds_in_hand = 0;  ///< As in a notice.
};

/// With a wave of no tasks it is a refusal.
struct StealReply {
  TaskRun wave{.count = 0};
  double pace = 0;
};

struct AgreementRound {
  int agreement = 0;
  int round = 0;
  Vote vote;
};

inline constexpr std::size_t most_reduced_values = 8;
using ReducedValues = std::array<double, most_reduced_values>;

/// On its way up a tree of ranks, or the total on its way down.
struct PartialResult {
  int stage = 0;
  ReducedValues values{};
};

/// "I am alive."
struct Heartbeat {
  /// From 1 for those to the next rank, which counts them.
  int serial = 0;
  /// The host has the calling thread, so no heartbeat is due until the next one.
  bool is_away = false;
};

/// "You need not watch me any longer."
struct Leave {
  int heartbeats = 0;
};

using Message =
    std::variant<WaveNotice, StealRequest, StealReply, AgreementRound, PartialResult, Heartbeat, Leave>;

/// A short call uses this many tags, from the first that it is given.
inline constexpr int planned_tags = 256;

class Messenger {
 public:
  virtual ~Messenger() = default;
  virtual void send(int peer, const Message& message) = 0;
};

/// For one call. No function blocks or calls back.
class Transport : public Messenger {
 public:
  /// Pairs with the peer's transfer of the same tag. Its end is reported to `Call::on_transfer_done`.
  virtual void start(const Transfer& transfer) = 0;
  /// The same for a message that is one portion of this rank's own arrays, with no copy. False where the
  /// transport may not touch them.
  virtual bool start_in_array(const Transfer& transfer, const tasks::WaveSide& side,
                              const tasks::Portion& portion) = 0;
  /// One that no transfer in flight with that peer has, whichever of the two chose it.
  virtual int new_tag(int peer) = 0;
};

}  // namespace poolfft::scheduler
