#include "runtime/transport/node.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <map>
#include <random>
#include <set>

#include "runtime/memory/shared_file.hpp"

namespace poolfft::runtime {

Node::Node(const Communicator& communicator, const std::vector<int>& hosts, const Options& options)
    : communicator_(communicator), processes_(communicator.all_gather(getpid())) {
  group(hosts, options.ranks_per_node);
  if (nodes() == communicator.size()) return;

  const std::vector<char> shares = communicator.all_gather<char>(try_to_share(1) ? 1 : 0);
  for (int rank = 0; rank < communicator.size(); ++rank) {
    if (shares[rank] == 0) map_[rank] = rank;
  }
  group(tasks::NodeMap{map_}, 0);
  can_copy_ = communicator.all_of(options.may_copy && try_to_copy());
}

void Node::group(const std::vector<int>& hosts, int ranks_per_node) {
  std::map<int, int> seen_on_host;
  std::map<std::pair<int, int>, int> first_rank;
  map_.clear();
  for (const int host : hosts) {
    const int pretend_node = ranks_per_node > 0 ? seen_on_host[host]++ / ranks_per_node : 0;
    map_.push_back(first_rank.try_emplace({host, pretend_node}, map_.size()).first->second);
  }
  members_.clear();
  for (int rank = 0; rank < communicator_.size(); ++rank) {
    if (map_[rank] == map_[communicator_.rank()]) members_.push_back(rank);
  }
}

int Node::nodes() const { return static_cast<int>(std::set(map_.begin(), map_.end()).size()); }

std::vector<int> Node::numbers() const {
  std::map<int, int> numbered;
  std::vector<int> numbers;
  for (const int node : map_) numbers.push_back(numbered.try_emplace(node, numbered.size()).first->second);
  return numbers;
}

bool Node::try_to_copy() const {
  struct Probe {
    std::uint64_t* address;
    std::uint64_t token;
  };
  std::uint64_t token = std::random_device{}();
  const std::vector<Probe> probes = communicator_.all_gather(Probe{&token, token});
  const bool works = std::ranges::all_of(members_, [&](int rank) {
    if (rank == communicator_.rank()) return true;
    std::uint64_t read = 0;
    const iovec here{&read, sizeof read};
    const iovec there{probes[rank].address, sizeof read};
    return process_vm_readv(processes_[rank], &here, 1, &there, 1, 0) == sizeof read &&
           read == probes[rank].token &&
           process_vm_writev(processes_[rank], &here, 1, &there, 1, 0) == sizeof read;
  });
  // The token must stay where it is until all have tried.
  return communicator_.all_of(works);
}

// One file for the node, so that a process's mappings do not grow with the ranks.
std::shared_ptr<Segment> Node::try_to_share(Index bytes) {
  const std::vector<Index> sizes =
      communicator_.all_gather(tasks::round_up(std::max<Index>(bytes, 1), granule_bytes));
  std::vector<Index> starts;
  Index total = 0;
  for (const int rank : members_) {
    starts.push_back(
        tasks::round_up(total, sizes[rank] >= huge_page_bytes ? huge_page_bytes : granule_bytes));
    total = starts.back() + sizes[rank];
  }
  auto segment = std::make_shared<Segment>();
  segment->id = ++allocations_;
  segment->own_part = std::ranges::find(members_, communicator_.rank()) - members_.begin();
  const SharedFile file = size() > 1 && segment->own_part == 0 ? SharedFile{total} : SharedFile{};
  segment->memory = communicator_.all_gather(file.offer())[members_[0]].map();
  // This also keeps the file open until all have mapped it.
  const std::vector<char> mapped = communicator_.all_gather<char>(segment->memory.data() != nullptr ? 1 : 0);
  if (std::ranges::any_of(members_, [&](int rank) { return mapped[rank] == 0; })) return nullptr;
  for (std::size_t part = 0; part < size(); ++part)
    segment->parts.emplace_back(segment->memory.data() + starts[part], sizes[members_[part]]);
  return segment;
}

std::shared_ptr<Segment> Node::allocate(Index bytes, bool may_share) {
  std::shared_ptr<Segment> segment =
      may_share && nodes() < communicator_.size() ? try_to_share(bytes) : nullptr;
  communicator_.together([&] {
    if (!segment) segment = std::make_shared<Segment>(bytes);
  });
  segments_.add(segment);
  return segment;
}

Address Node::address_of(std::byte* pointer) const {
  const std::shared_ptr<Segment> segment = size() > 1 ? segments_.holding(pointer) : nullptr;
  return segment ? Address{segment->id, pointer - segment->own().data(), pointer} : Address{0, 0, pointer};
}

}  // namespace poolfft::runtime
