#include "bench/simulator/platform.hpp"

#include <xbt/log.h>

#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/NetZone.hpp>

namespace poolfft::simulator {
namespace {

namespace s4u = simgrid::s4u;
using Place = std::vector<unsigned long>;

/// The smallest torus of enough nodes whose longest side is at most twice its shortest.
Place torus_sides(unsigned long nodes) {
  for (;; ++nodes) {
    for (unsigned long a = 1; a * a * a <= nodes; ++a) {
      for (unsigned long b = a; a * b * b <= nodes; ++b) {
        if (nodes % (a * b) != 0 || nodes / (a * b) > 2 * a) continue;
        Place sides{a, b, nodes / (a * b)};
        std::erase(sides, 1);
        return sides;
      }
    }
  }
}

/// Leaf switches of 32 nodes, each linked to all of as many spine switches.
s4u::FatTreeParams fat_tree_of(unsigned nodes) {
  constexpr unsigned leaf = 32;
  if (nodes <= leaf) return {1, {nodes}, {1}, {1}};
  return {2, {leaf, (nodes + leaf - 1) / leaf}, {1, leaf}, {1, 1}};
}

void start_engine() {
  xbt_log_control_set("root.threshold:warning");
  // It lives until the process ends.
  [[maybe_unused]] static const s4u::Engine& engine = *new s4u::Engine{"poolfft"};
}

}  // namespace

std::vector<s4u::Host*> build_platform(model::Network topology, int nodes) {
  if (nodes == 1) return {nullptr};
  start_engine();
  std::vector<s4u::Host*> hosts;
  const s4u::ClusterCallbacks add_host{[&](s4u::NetZone* zone, const Place&, unsigned long number) {
    hosts.push_back(zone->create_host("node" + std::to_string(number), 1)->seal());
    return std::pair<simgrid::kernel::routing::NetPoint*, simgrid::kernel::routing::NetPoint*>{
        hosts.back()->get_netpoint(), nullptr};
  }};
  // Only the routes are used.
  constexpr double any_rate = 1;
  constexpr auto duplex = s4u::Link::SharingPolicy::SPLITDUPLEX;
  s4u::NetZone* const zone =
      topology == model::Network::torus
          ? s4u::create_torus_zone("torus", nullptr, torus_sides(nodes), add_host, any_rate, 0, duplex)
          : s4u::create_fatTree_zone("tree", nullptr, fat_tree_of(nodes), add_host, any_rate, 0, duplex);
  zone->seal();
  hosts.resize(nodes);
  return hosts;
}

}  // namespace poolfft::simulator
