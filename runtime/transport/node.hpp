// The ranks that reach each other's memory without messages, and the memory that they share.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/memory/segment.hpp"
#include "runtime/transport/communicator.hpp"
#include "tasks/traffic.hpp"

namespace poolfft::runtime {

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
  /// On every node, the ranks can read and write each other's private memory.
  [[nodiscard]] bool can_copy() const { return can_copy_; }

  /// Collective. No other rank touches it before the next collective. Throws the same Error on all ranks.
  std::shared_ptr<Segment> allocate(Index bytes, bool may_share = true);

  [[nodiscard]] Address address_of(std::byte* pointer) const;
  [[nodiscard]] const SegmentTable& segments() const { return segments_; }

 private:
  void group(const std::vector<int>& hosts, int ranks_per_node);
  /// Null unless it worked on this node.
  std::shared_ptr<Segment> try_to_share(Index bytes);
  [[nodiscard]] bool try_to_copy() const;

  const Communicator& communicator_;
  std::vector<pid_t> processes_;
  tasks::NodeMap map_;
  std::vector<int> members_;
  bool can_copy_ = false;
  std::uint64_t allocations_ = 0;

  SegmentTable segments_;
};

}  // namespace poolfft::runtime
