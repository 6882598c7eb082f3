#include "bench/simulator/network.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <simgrid/s4u/Host.hpp>
#include <utility>

namespace poolfft::simulator {
namespace {

namespace s4u = simgrid::s4u;

constexpr int flows_of_a_node = 4;

/// A part of a message's time on a free link. Large clusters need longer ticks to end soon.
double tick_for(std::size_t nodes, double message_seconds) {
  return message_seconds * std::clamp(static_cast<double>(nodes) / 1024, 1.0 / 32, 1.0 / 2);
}

}  // namespace

Network::Network(std::span<s4u::Host* const> hosts, double link_rate, Index typical_bytes)
    : hosts_(hosts),
      link_rate_(link_rate),
      tick_(hosts.size() > 1 ? tick_for(hosts.size(), static_cast<double>(typical_bytes) / link_rate) : 1),
      senders_(hosts.size()) {}

Index Network::next_tick() const {
  if (!running_.empty()) return ticks_;
  return std::max(ticks_, static_cast<Index>(std::ceil(not_ready_.top().ready_at / tick_)));
}

double Network::next_time() const {
  if (running_.empty() && not_ready_.empty()) return std::numeric_limits<double>::infinity();
  return static_cast<double>(next_tick()) * tick_;
}

void Network::start_flows(Sender& sender, double head_start) {
  std::vector<s4u::Link*> route;
  for (; sender.sending < flows_of_a_node && !sender.queue.empty(); sender.queue.pop()) {
    const Flow& flow = sender.queue.front();
    Running& running = running_.emplace_back(Running{.key = flow.key, .from = flow.from});
    running.ticks_left = static_cast<double>(flow.bytes) / link_rate_ / tick_ - std::exchange(head_start, 0);
    route.clear();
    hosts_[flow.from]->route_to(hosts_[flow.to], route, nullptr);
    for (const s4u::Link* link : route) {
      running.route.push_back(link_numbers_.try_emplace(link, links_.size()).first->second);
      links_.resize(link_numbers_.size());
      links_[running.route.back()].bytes += flow.bytes;
    }
    ++sender.sending;
    are_rates_stale_ = true;
  }
}

/// In each round, a flow gains an equal share of what its tightest link has left. That tends to max-min
/// fairness from below. SimGrid's exact solver takes seconds a tick on thousands of nodes.
void Network::share_links() {
  constexpr int most_rounds = 8;
  constexpr double negligible = 1e-3;
  for (Link& link : links_) link.unused = 1;
  std::vector<Running*> growing;
  for (Running& flow : running_) growing.emplace_back(&flow)->rate = 0;
  for (int round = 0; round < most_rounds && !growing.empty(); ++round) {
    for (const Running* flow : growing) {
      for (const int link : flow->route) ++links_[link].flows;
    }
    for (Link& link : links_) link.share = link.unused / std::max(1, std::exchange(link.flows, 0));
    for (Running* flow : growing) {
      double gain = 1;
      for (const int link : flow->route) gain = std::min(gain, links_[link].share);
      for (const int link : flow->route) links_[link].unused -= gain;
      flow->rate += gain;
    }
    std::erase_if(growing, [&](const Running* flow) {
      return std::ranges::any_of(flow->route, [&](int link) { return links_[link].unused < negligible; });
    });
  }
}

std::span<const std::uint64_t> Network::step() {
  ticks_ = next_tick();
  for (; !not_ready_.empty() && not_ready_.top().ready_at / tick_ <= static_cast<double>(ticks_);
       not_ready_.pop()) {
    Sender& sender = senders_[not_ready_.top().from];
    sender.queue.push(not_ready_.top());
    start_flows(sender, 0);
  }
  if (std::exchange(are_rates_stale_, false)) share_links();
  ++ticks_;

  ended_.clear();
  std::vector<std::pair<int, double>> freed;
  for (Running& flow : running_) flow.ticks_left -= flow.rate;
  std::erase_if(running_, [&](const Running& flow) {
    if (flow.ticks_left > 0) return false;
    ended_.push_back(flow.key);
    freed.emplace_back(flow.from, -flow.ticks_left);
    return true;
  });
  for (const auto& [node, spare] : freed) {
    --senders_[node].sending;
    are_rates_stale_ = true;
    start_flows(senders_[node], spare);
  }
  return ended_;
}

double Network::take_busiest_link_seconds() {
  Index most = 0;
  for (Link& link : links_) most = std::max(most, std::exchange(link.bytes, 0));
  return most > 0 ? static_cast<double>(most) / link_rate_ : 0;
}

}  // namespace poolfft::simulator
