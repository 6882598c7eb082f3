#include "bench/simulator/network.hpp"

#include <cmath>
#include <limits>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>

#include "bench/simulator/platform.hpp"

namespace poolfft::simulator {
namespace {

namespace s4u = simgrid::s4u;

constexpr int flows_of_a_node = 4;

/// A part of a message's time on a free link. Large clusters need longer ticks to end soon.
double tick_for(std::size_t nodes, double message_seconds) {
  const auto count = static_cast<double>(nodes);
  return message_seconds * std::max(std::clamp(count / 1024, 1.0 / 32, 1.0 / 2), std::min(count / 4096, 2.0));
}

}  // namespace

struct Network::Running {
  s4u::CommPtr communication;
  std::uint64_t key = 0;
  int from = 0;
};

Network::Network(std::span<s4u::Host* const> hosts, double link_rate, Index typical_bytes)
    : hosts_(hosts),
      link_rate_(link_rate),
      tick_(hosts.size() > 1 ? tick_for(hosts.size(), static_cast<double>(typical_bytes) / link_rate) : 1),
      senders_(hosts.size()) {}

Network::~Network() = default;

void Network::send(const Flow& flow) {
  not_ready_.push(flow);
  bytes_between_[flow.from * hosts_.size() + flow.to] += flow.bytes;
}

Index Network::next_tick() const {
  if (!running_.empty()) return ticks_;
  return std::max(ticks_, static_cast<Index>(std::ceil(not_ready_.top().ready_at / tick_)));
}

double Network::next_time() const {
  if (running_.empty() && not_ready_.empty()) return std::numeric_limits<double>::infinity();
  return static_cast<double>(next_tick()) * tick_;
}

void Network::start_flows(Sender& sender) {
  for (; sender.sending < flows_of_a_node && !sender.queue.empty(); sender.queue.pop()) {
    const Flow& flow = sender.queue.front();
    // A flow ends half a tick early on average. This is what it would carry in that time on a busy link.
    constexpr double skipped = 0.5 / flows_of_a_node;
    const double ticks = static_cast<double>(flow.bytes) / link_rate_ / tick_ + skipped;
    running_.push_back({s4u::Comm::sendto_async(hosts_[flow.from], hosts_[flow.to],
                                                static_cast<std::uint64_t>(ticks * units_per_tick)),
                        flow.key, flow.from});
    ++sender.sending;
  }
}

std::span<const std::uint64_t> Network::step() {
  ticks_ = next_tick();
  for (; !not_ready_.empty() && not_ready_.top().ready_at / tick_ <= static_cast<double>(ticks_);
       not_ready_.pop()) {
    Sender& sender = senders_[not_ready_.top().from];
    sender.queue.push(not_ready_.top());
    start_flows(sender);
  }
  s4u::Engine::get_instance()->run_until(s4u::Engine::get_clock() + 1);
  ++ticks_;

  ended_.clear();
  std::vector<int> freed;
  std::erase_if(running_, [&](const Running& flow) {
    if (flow.communication->get_state() != s4u::Activity::State::FINISHED) return false;
    ended_.push_back(flow.key);
    freed.push_back(flow.from);
    return true;
  });
  for (const int node : freed) {
    --senders_[node].sending;
    start_flows(senders_[node]);
  }
  return ended_;
}

double Network::take_busiest_link_seconds() {
  std::unordered_map<const s4u::Link*, Index> loads;
  Index most = 0;
  for (const auto& [pair, bytes] : std::exchange(bytes_between_, {})) {
    std::vector<s4u::Link*> route;
    hosts_[pair / hosts_.size()]->route_to(hosts_[pair % hosts_.size()], route, nullptr);
    for (const s4u::Link* link : route) most = std::max(most, loads[link] += bytes);
  }
  return most > 0 ? static_cast<double>(most) / link_rate_ : 0;
}

}  // namespace poolfft::simulator
