// The ranks that reach each other's memory without messages, and the memory that they share.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/memory/mapping.hpp"
#include "runtime/transport/communicator.hpp"
#include "tasks/traffic.hpp"

namespace poolfft::runtime {

/// One allocation on each rank. The ranks of a node have all of theirs mapped, unless that failed.
struct Segment {
  /// The same on all ranks, and 0 for private memory.
  std::uint64_t id = 0;
  /// For each rank of the node. Of private memory, only the own one is there.
  std::vector<Mapping> parts;
  std::size_t own_part = 0;
  /// Undone before the memory goes.
  std::vector<std::shared_ptr<void>> pins;

  [[nodiscard]] const Mapping& own() const { return parts[own_part]; }
};

/// Where an array lies, in terms that another process of the node can use.
struct Address {
  std::uint64_t segment = 0;
  Index offset = 0;
  std::byte* in_owner = nullptr;
};

class Node {
 public:
  struct Options {
    /// 0 keeps the real nodes.
    int ranks_per_node = 0;
    bool may_copy = true;
  };

  /// Collective. `hosts` has the same number for the ranks of one machine. Tries what the system allows, and
  /// makes each rank a node of its own where memory cannot be shared.
  Node(const Communicator& communicator, const std::vector<int>& hosts, const Options& options);

  [[nodiscard]] const tasks::NodeMap& map() const { return map_; }
  [[nodiscard]] int nodes() const;
  /// The node of each rank, counted from 0.
  [[nodiscard]] std::vector<int> numbers() const;
  [[nodiscard]] std::size_t size() const { return members_.size(); }
  [[nodiscard]] const std::vector<int>& members() const { return members_; }
  [[nodiscard]] pid_t process_of(int rank) const { return processes_[rank]; }
  /// It runs on this machine, and in this PID namespace.
  [[nodiscard]] bool sees_process_of(int rank) const { return is_visible_[rank]; }
  /// On every node, the ranks can read and write each other's private memory.
  [[nodiscard]] bool can_copy() const { return can_copy_; }

  /// Collective. `prepare` sees this rank's memory before others map it. Shared memory has no name, so that
  /// nothing outlives the job. Throws the same Error on all ranks.
  std::shared_ptr<Segment> allocate(Index bytes,
                                    const std::function<void(const Mapping&, bool is_shared)>& prepare = {});

  [[nodiscard]] Address address_of(std::byte* pointer) const;
  /// Null for memory that is not the library's.
  [[nodiscard]] std::shared_ptr<Segment> holding(const std::byte* pointer) const;
  /// Null if this rank does not have it mapped.
  [[nodiscard]] std::shared_ptr<Segment> find(std::uint64_t id) const;

 private:
  void group(const std::vector<int>& hosts, int ranks_per_node);
  /// Null unless it worked on this node.
  std::shared_ptr<Segment> try_to_share(Index bytes,
                                        const std::function<void(const Mapping&, bool)>& prepare);
  [[nodiscard]] bool try_to_copy() const;

  const Communicator& communicator_;
  std::vector<pid_t> processes_;
  std::vector<bool> is_visible_;
  tasks::NodeMap map_;
  std::vector<int> members_;
  bool can_copy_ = false;
  std::uint64_t allocations_ = 0;

  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<Segment>> segments_;
};

}  // namespace poolfft::runtime
