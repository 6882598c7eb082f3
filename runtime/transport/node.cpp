#include "runtime/transport/node.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <map>
#include <random>
#include <set>

namespace poolfft::runtime {
namespace {

/// How a neighbour finds a nameless file: through its owner's descriptor.
struct Offer {
  int descriptor = -1;
  Index bytes = 0;
  dev_t device = 0;
  ino_t inode = 0;
};

Mapping map_offer(pid_t process, const Offer& offer) {
  const std::string path = "/proc/" + std::to_string(process) + "/fd/" + std::to_string(offer.descriptor);
  // Across PID namespaces, the same numbers could name any other file.
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || status.st_dev != offer.device || status.st_ino != offer.inode)
    return {};
  const Descriptor file{open(path.c_str(), O_RDWR | O_CLOEXEC)};
  return file.number() < 0 ? Mapping{} : Mapping::of_file(file.number(), offer.bytes);
}

}  // namespace

Node::Node(const Communicator& communicator, const std::vector<int>& hosts, const Options& options)
    : communicator_(communicator), processes_(communicator.all_gather(getpid())) {
  struct stat own {};
  stat("/proc/self/ns/pid", &own);
  const std::vector<ino_t> namespaces = communicator.all_gather(own.st_ino);
  for (int rank = 0; rank < communicator.size(); ++rank)
    is_visible_.push_back(hosts[rank] == hosts[communicator.rank()] && own.st_ino != 0 &&
                          namespaces[rank] == own.st_ino);
  group(hosts, options.ranks_per_node);
  if (nodes() == communicator.size()) return;

  const std::vector<char> shares = communicator.all_gather<char>(try_to_share(page_bytes, {}) ? 1 : 0);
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

std::shared_ptr<Segment> Node::try_to_share(Index bytes,
                                            const std::function<void(const Mapping&, bool)>& prepare) {
  auto segment = std::make_shared<Segment>();
  segment->id = ++allocations_;
  segment->parts.resize(size());
  segment->own_part = std::ranges::find(members_, communicator_.rank()) - members_.begin();
  bytes = tasks::round_up(std::max<Index>(bytes, 1), page_bytes);

  // Unlike a file in /dev/shm, this is bound by no mount's size.
  const Descriptor file{size() > 1 && file_may_have(bytes) ? memfd_create("poolfft", MFD_CLOEXEC) : -1};
  Offer offer;
  struct stat status {};
  if (file.number() >= 0 && ftruncate(file.number(), bytes) == 0 && fstat(file.number(), &status) == 0) {
    segment->parts[segment->own_part] = Mapping::of_file(file.number(), bytes);
    offer = {file.number(), bytes, status.st_dev, status.st_ino};
    if (prepare && segment->own().data() != nullptr) prepare(segment->own(), true);
  }
  const std::vector<Offer> offers = communicator_.all_gather(offer);
  bool has_all = true;
  for (std::size_t part = 0; part < size(); ++part) {
    const int rank = members_[part];
    if (part != segment->own_part && offers[rank].descriptor >= 0) {
      segment->parts[part] = map_offer(processes_[rank], offers[rank]);
    }
    has_all = has_all && segment->parts[part].data() != nullptr;
  }
  // This also keeps the descriptors open until all have mapped them.
  const std::vector<char> mapped = communicator_.all_gather<char>(has_all ? 1 : 0);
  return std::ranges::all_of(members_, [&](int rank) { return mapped[rank] != 0; }) ? segment : nullptr;
}

std::shared_ptr<Segment> Node::allocate(Index bytes,
                                        const std::function<void(const Mapping&, bool)>& prepare) {
  std::shared_ptr<Segment> segment = nodes() < communicator_.size() ? try_to_share(bytes, prepare) : nullptr;
  communicator_.together([&] {
    if (segment) return;
    segment = std::make_shared<Segment>();
    segment->parts.emplace_back(bytes);
    if (prepare) prepare(segment->own(), false);
  });
  const std::lock_guard lock{mutex_};
  std::erase_if(segments_, std::mem_fn(&std::weak_ptr<Segment>::expired));
  segments_.push_back(segment);
  return segment;
}

std::shared_ptr<Segment> Node::holding(const std::byte* pointer) const {
  const std::lock_guard lock{mutex_};
  for (const std::weak_ptr<Segment>& entry : segments_) {
    std::shared_ptr<Segment> segment = entry.lock();
    if (!segment) continue;
    const auto offset =
        reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(segment->own().data());
    if (offset < static_cast<std::uintptr_t>(segment->own().bytes())) return segment;
  }
  return nullptr;
}

Address Node::address_of(std::byte* pointer) const {
  const std::shared_ptr<Segment> segment = size() > 1 ? holding(pointer) : nullptr;
  return segment ? Address{segment->id, pointer - segment->own().data(), pointer} : Address{0, 0, pointer};
}

std::shared_ptr<Segment> Node::find(std::uint64_t id) const {
  const std::lock_guard lock{mutex_};
  for (const std::weak_ptr<Segment>& entry : segments_) {
    if (std::shared_ptr<Segment> segment = entry.lock(); segment && segment->id == id && id != 0)
      return segment;
  }
  return nullptr;
}

}  // namespace poolfft::runtime
