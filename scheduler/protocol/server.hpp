// The owners' side of other nodes' waves: packing what these fetch, and unpacking what they commit.
#pragma once

#include <deque>
#include <unordered_map>

#include "scheduler/pool/dispatcher.hpp"
#include "scheduler/protocol/exchange_plan.hpp"
#include "scheduler/protocol/free_list.hpp"

namespace poolfft::scheduler {

/// It only starts transfers. The copies are tasks of the dispatcher's.
///
/// It needs no wave buffer, and what holds its room will end without it: a fetch takes room only once its
/// data is complete, and a commit is announced only once its wave waits for no other.
class Server {
 public:
  Server(Dispatcher& dispatcher, const ExchangeMemory& memory);

  /// Before a call, while no worker looks.
  void reset();
  /// One that has its place. Returns its transfer, for the caller to tag.
  Transfer& add(const ServedMessage& message);
  void hear(int peer, const WaveNotice& notice);

  void on_transfer_done(const Transfer& transfer);
  /// True if it did anything.
  bool advance(Transport& transport);
  [[nodiscard]] bool is_idle() const { return unused_.size() == services_.size(); }

 private:
  struct Service {
    ServedMessage message;
    enum class Place { none, planned, taken, array } place = Place::none;
    std::vector<Copy> copies;
    std::size_t copies_queued = 0;
    Counter unfinished{0};
  };

  Service& add_service();
  [[nodiscard]] bool is_ready(const ServedMessage& message) const;
  [[nodiscard]] bool has_its_share(const Service& service) const;
  /// False where it has to wait for room.
  bool begin(Service& service, Transport& transport);
  void begin_copies(Service& service);
  bool advance_copies(Transport& transport);
  void end(const Service& service);

  Dispatcher& dispatcher_;
  std::vector<std::vector<int>> pieces_;  // For each value, the numbers of this node's.
  std::array<FreeList, 2> room_;          // For commits, and for fetches.
  std::deque<Service> services_;
  std::vector<int> unused_;
  std::vector<int> waiting_;
  std::vector<int> copying_;
  std::unordered_map<int, Index> fetches_of_;  // Those of each peer that have begun.
};

}  // namespace poolfft::scheduler
