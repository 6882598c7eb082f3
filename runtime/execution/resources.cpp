#include "runtime/execution/resources.hpp"

#include "runtime/platform/control_group.hpp"
#include "tasks/wording.hpp"

namespace poolfft::runtime {

Counters::Kind kind_of(const codelets::Device& device) {
  return device.description().kind == codelets::DeviceKind::cuda ? Counters::Kind::cuda
                                                                 : Counters::Kind::opencl;
}

Resources::Resources(std::unique_ptr<Communicator> communicator, ContextSettings settings)
    : communicator_(std::move(communicator)), settings_(std::move(settings)), hosts_(communicator_->hosts()) {
  communicator_->set_timeouts(settings_.timeouts);
}

bool Resources::is_retired(int worker) const {
  return !worker_set_->is_active(worker) && (worker > 0 || settings_.devices.cpu);
}

std::vector<Counters::Kind> Resources::worker_kinds() const {
  std::vector<Counters::Kind> kinds(worker_set_->cores(), Counters::Kind::cpu);
  for (const std::shared_ptr<codelets::Device>& device : devices_) kinds.push_back(kind_of(*device));
  return kinds;
}

bool Resources::may_need_messages() const {
  return ranks() > 1 && (node_->nodes() > 1 || !node_->can_copy());
}

void Resources::check_memory(Index bytes, const std::string& purpose) const {
  const std::vector<Index> all = communicator_->all_gather(bytes);
  communicator_->together([&] {
    double on_host = 0;
    for (int other = 0; other < ranks(); ++other)
      on_host += hosts_[other] == hosts_[rank()] ? static_cast<double>(all[other]) : 0;
    // Reading the system's figures takes longer than planning a small grid.
    if (on_host < 16e6) return;
    const Index available = available_memory();
    if (on_host <= static_cast<double>(available)) return;
    throw Error(ErrorKind::memory,
                purpose + " needs " + tasks::readable_bytes(static_cast<Index>(std::min(on_host, 9e18))) +
                    " of memory on this node, which has " + tasks::readable_bytes(available) + " available");
  });
}

std::shared_ptr<Segment> Resources::allocate_array(Index bytes, bool fill, bool only_by_messages) {
  std::shared_ptr<Segment> segment = node_->allocate(bytes, !only_by_messages);
  const std::span<std::byte> memory = segment->own();
  const Binding& binding = workers_->binding();
  if (topology().numa_nodes > 1 && binding.is_pinned) {
    // Workers start on equal shares of the planes.
    const auto share_start = [&](int worker) {
      return std::min(std::ssize(memory),
                      tasks::round_up(std::ssize(memory) / binding.cores() * worker, huge_page_bytes));
    };
    for (int worker = 0; worker < binding.cores(); ++worker) {
      place_near(binding.cpus[worker], memory.data() + share_start(worker),
                 share_start(worker + 1) - share_start(worker));
    }
  }
  if (fill && segment->id != 0) fill_with_huge_pages(memory);
  // Pinning touches the pages of all ranks, which must have placed theirs by then.
  std::ignore = communicator_->all_of(true);
  if (fill) pin(*segment);
  return segment;
}

void Resources::pin(Segment& segment) const {
  if (!devices_.empty() && segment.memory.data() != nullptr)
    segment.pins.push_back(devices_[0]->pin(segment.memory.data(), segment.memory.bytes()));
}

}  // namespace poolfft::runtime
