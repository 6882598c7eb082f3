// The scheduler's messages and transfers, on two-sided MPI.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "runtime/injection/injector.hpp"
#include "runtime/memory/payload.hpp"
#include "runtime/memory/staging_buffers.hpp"
#include "runtime/observation/counters.hpp"
#include "runtime/transport/communicator.hpp"
#include "runtime/transport/tag_pool.hpp"
#include "scheduler/protocol/messages.hpp"

namespace poolfft::runtime {

/// A call, as the transport sees it.
class Recipient {
 public:
  virtual ~Recipient() = default;
  virtual void on_message(int peer, const scheduler::Message& message) = 0;
  /// `error` is 0 or an errno, from a copy to or from a device or for lack of a staging buffer.
  virtual void on_transfer_done(const scheduler::Transfer& transfer, int error) = 0;

  /// From 1, and alike on all ranks.
  [[nodiscard]] Index number() const { return number_; }
  [[nodiscard]] const SentCounts& sent() const { return sent_; }
  /// Nothing that it started is in flight.
  [[nodiscard]] bool is_drained() const { return in_flight_ == 0; }

 private:
  friend class MpiTransport;
  Index number_ = 0;
  SentCounts sent_;
  int in_flight_ = 0;
  /// Peers and tags of finished sends that MPI may only have buffered. The call's end proves their arrival.
  std::vector<std::pair<int, int>> unconfirmed_;
};

/// What ranks tell each other once one is lost. It belongs to no call.
struct Notice {
  static constexpr int most_named = 16;
  /// Otherwise it is the first alarm. The sender's workers have stopped, and it receives no more data.
  bool has_stopped = false;
  bool lost_rank_had_joined = true;
  // The sender's oldest call.
  bool has_started = false;
  bool others_may_have_left = false;
  Index call = 0;
  int lost_count = 0;
  std::array<int, most_named> lost{};
};

/// One for each runtime, used by one thread at a time.
class MpiTransport {
 public:
  /// For transfers outside the scheduler's protocol.
  static constexpr int backup_tag = 1;
  static constexpr int receipt_tag = 2;

  MpiTransport(const Communicator& communicator, bool synchronous_sends, Injector& injector, Trace& trace);

  void open(Recipient& call);
  void close(Recipient& call);
  [[nodiscard]] Index calls() const { return calls_; }

  void send(Recipient& call, int peer, const scheduler::Message& message);
  [[nodiscard]] int new_tag(int peer);

  enum class Exposure {
    direct,  ///< The plan's own memory, which MPI may keep for ever.
    /// The caller's, which MPI sees only where buffers would take too much room.
    avoided,
    never,
  };
  void start(Recipient& call, const scheduler::Transfer& transfer, const Payload& payload, Exposure exposure);

  struct Progress {
    bool any = false;
    Index bytes_transferred = 0;
  };
  /// Tells the open calls what has arrived and what has finished.
  Progress poll();

  void send(int peer, const Notice& notice);
  [[nodiscard]] const std::vector<std::pair<int, Notice>>& notices() const { return notices_; }
  /// The ranks that MPI itself has reported as failed.
  [[nodiscard]] const std::vector<int>& failed_ranks() const { return failed_; }
  /// Whether notices to ranks that are not among `ranks` have yet to leave.
  [[nodiscard]] bool has_notices_for_others_than(const std::vector<int>& ranks) const;
  /// Closes all calls, drops what has not left, and cancels what can be cancelled.
  void abandon();
  /// The peers from which data may still come into the caller's arrays.
  [[nodiscard]] std::vector<int> peers_that_may_write() const;

 private:
  struct Envelope {
    Index call = 0;  // 0 for a notice.
    std::uint64_t kind = 0;
    std::array<std::byte, std::max(sizeof(scheduler::Message), sizeof(Notice))> body{};
  };
  /// What MPI may touch. It outlives the runtime where requests were abandoned.
  struct Stores {
    std::deque<Envelope> envelopes;
    StagingBuffers buffers;
    std::array<std::byte, 16> sink{};
  };
  struct Item {
    Recipient* call = nullptr;
    scheduler::Transfer transfer;  // Of an envelope, only the peer and the tag mean something.
    Payload wire;
    Envelope* envelope = nullptr;
    StagingBuffers::Buffer* buffer = nullptr;
    Payload behind_buffer;
    bool exposes_array = false;
    bool is_synchronous = false;
    int error = 0;
    double started_at = 0;
  };

  template <class Body>
  Item wrap(int peer, Index call, std::size_t kind, const Body& body);
  void dispatch(const Item& item);
  void post(const Item& item);
  void finish(const Item& item);
  void release_tag(int peer, int tag);
  bool deliver(int peer, const Envelope& envelope);
  bool receive_messages();
  Progress complete_requests();
  void note_failure(int peer = Network::Arrival::unknown_peer);

  const Communicator& communicator_;
  bool synchronous_sends_;
  Injector& injector_;
  Trace& trace_;

  Index calls_ = 0;
  std::vector<Recipient*> open_;
  std::vector<TagPool> tags_;  // For each peer.
  std::shared_ptr<Stores> stores_ = std::make_shared<Stores>();
  std::vector<Envelope*> spare_envelopes_;
  std::vector<std::pair<int, Envelope>> for_later_calls_;
  std::multimap<double, Item> held_back_;
  std::vector<Item> items_;  // For each of the network's requests.
  std::vector<std::pair<int, Notice>> notices_;
  std::vector<int> failed_;
  unsigned polls_ = 0;
};

}  // namespace poolfft::runtime
