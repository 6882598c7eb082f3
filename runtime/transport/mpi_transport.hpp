// The scheduler's messages and transfers, on two-sided MPI. Messages within a node go through shared memory.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "runtime/injection/injector.hpp"
#include "runtime/memory/payload.hpp"

#include "runtime/observation/counters.hpp"
#include "runtime/transport/inbox.hpp"
#include "runtime/transport/node.hpp"
#include "runtime/transport/tag_pool.hpp"
#include "scheduler/protocol/messages.hpp"

namespace poolfft::runtime {

/// A call, as the transport sees it.
class Recipient {
 public:
  virtual ~Recipient() = default;
  virtual void on_message(int peer, const scheduler::Message& message) = 0;
  virtual void on_transfer_done(const scheduler::Transfer& transfer) = 0;
  /// Otherwise only a heartbeat can come, and that is in no hurry.
  [[nodiscard]] virtual bool expects_messages() const = 0;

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

/// One for each runtime, used by one thread at a time.
class MpiTransport {
 public:
  /// For transfers outside the scheduler's protocol.
  static constexpr int backup_tag = 1;
  static constexpr int receipt_tag = 2;

  /// Collective.
  MpiTransport(const Communicator& communicator, Node& node, bool synchronous_sends, Injector& injector,
               Trace& trace);
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport();

  void open(Recipient& call);
  void close(Recipient& call);
  [[nodiscard]] Index calls() const { return calls_; }

  void send(Recipient& call, int peer, const scheduler::Message& message);
  [[nodiscard]] int new_tag(int peer);
  /// The first of the tags for a call's planned messages. Calls take turns at them.
  [[nodiscard]] static int first_planned_tag(const Recipient& call);
  [[nodiscard]] bool shares_planned_tags(const Recipient& call) const;

  /// After a loss, MPI may keep the payload's memory for ever. That matters where it `is_callers`.
  void start(Recipient& call, const scheduler::Transfer& transfer, const Payload& payload,
             bool is_callers = false);

  struct Progress {
    bool any = false;
    Index bytes_transferred = 0;
  };
  /// Tells the open calls what has arrived and what has finished.
  Progress poll();

  /// MPI has failed a request that a call needs.
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  /// Closes all calls, drops what has not left, and cancels what can be cancelled.
  void abandon();
  /// The peers from which data may still come into the caller's arrays.
  [[nodiscard]] std::vector<int> peers_that_may_write() const;

 private:
  struct Envelope {
    Index call = 0;
    std::uint64_t kind = 0;
    std::array<std::byte, sizeof(scheduler::Message)> body{};
  };
  struct alignas(scheduler::cache_line_bytes) Letter {
    int sender = 0;
    Envelope envelope;
  };
  struct Item {
    Recipient* call = nullptr;
    scheduler::Transfer transfer;  // Of an envelope, only the peer and the tag mean something.
    Payload wire;
    Envelope* envelope = nullptr;
    bool exposes_array = false;
    bool is_synchronous = false;
    double started_at = 0;
  };

  template <class Body>
  Item wrap(int peer, Index call, std::size_t kind, const Body& body);
  void dispatch(const Item& item);
  void post(const Item& item);
  void finish(const Item& item);
  void release_tag(int peer, int tag);
  bool deliver(int peer, const Envelope& envelope);
  bool post_to_inbox(const Item& item);
  void accept(int peer, const Envelope& envelope);
  bool receive_messages();
  Progress complete_requests();
  void note_failure(int peer, bool is_needed);

  const Communicator& communicator_;
  bool synchronous_sends_;
  Injector& injector_;
  Trace& trace_;

  Index calls_ = 0;
  std::vector<Recipient*> open_;
  std::vector<TagPool> tags_;  // For each peer.
  /// They outlive the runtime where requests were abandoned.
  std::shared_ptr<std::deque<Envelope>> envelopes_ = std::make_shared<std::deque<Envelope>>();
  std::shared_ptr<Segment> inbox_memory_;
  std::vector<Inbox<Letter>*> inboxes_;  // For each rank; null where it is on another node.
  std::vector<Envelope*> spare_envelopes_;
  std::vector<std::pair<int, Envelope>> for_later_calls_;
  std::multimap<double, Item> held_back_;
  std::vector<Item> items_;  // For each of the network's requests.
  bool has_failed_ = false;
  unsigned polls_ = 0;
};

}  // namespace poolfft::runtime
