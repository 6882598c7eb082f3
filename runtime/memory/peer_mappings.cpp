#include "runtime/memory/peer_mappings.hpp"

#include <algorithm>
#include <map>

namespace poolfft::runtime {

std::shared_ptr<PeerMappings> PeerMappings::of(const std::shared_ptr<codelets::Device>& device) {
  static std::mutex mutex;
  static auto& all = *new std::map<const codelets::Device*, std::weak_ptr<PeerMappings>>;
  const std::lock_guard lock{mutex};
  std::erase_if(all, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<PeerMappings> mappings = all[device.get()].lock();
  if (!mappings) all[device.get()] = mappings = std::make_shared<PeerMappings>(device);
  return mappings;
}

std::shared_ptr<std::byte> PeerMappings::map(pid_t owner, const codelets::SharedAllocation& allocation) {
  const std::lock_guard lock{mutex_};
  const auto known = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.owner == owner && entry.allocation.id == allocation.id;
  });
  if (known != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, known);
    return known->memory;
  }
  // What lay at these addresses has been freed, and its memory returns only once nobody maps it.
  std::erase_if(entries_, [&](const Entry& entry) {
    return entry.owner == owner && entry.allocation.start < allocation.start + allocation.bytes &&
           allocation.start < entry.allocation.start + entry.allocation.bytes;
  });
  constexpr int most_for_each_owner = 64;
  if (std::ranges::count(entries_, owner, &Entry::owner) == most_for_each_owner)
    entries_.erase(
        std::prev(std::ranges::find(entries_.rbegin(), entries_.rend(), owner, &Entry::owner).base()));
  std::shared_ptr<std::byte> memory = device_->map(allocation);
  if (memory) entries_.push_front({owner, allocation, memory});
  return memory;
}

}  // namespace poolfft::runtime
