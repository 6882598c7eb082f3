// Array data between nodes, as flows that share the links of SimGrid's routes.
#pragma once

#include <simgrid/forward.h>

#include <cstdint>
#include <queue>
#include <span>
#include <unordered_map>
#include <vector>

#include <poolfft/box.hpp>

namespace poolfft::simulator {

/// Sharing the links out anew is what a simulation spends its time on. So flows start and end only on ticks,
/// and a node sends only a few messages at once.
class Network {
 public:
  struct Flow {
    double ready_at = 0;
    std::uint64_t key = 0;
    int from = 0;
    int to = 0;
    Index bytes = 0;
  };

  Network(std::span<simgrid::s4u::Host* const> hosts, double link_rate, Index typical_bytes);

  void send(const Flow& flow) { not_ready_.push(flow); }
  /// When `step` next has something to do.
  [[nodiscard]] double next_time() const;
  /// Starts the flows that are ready by `next_time()`, and lets one tick pass. Returns the keys of those that
  /// have ended by `time()`.
  std::span<const std::uint64_t> step();
  [[nodiscard]] double time() const { return static_cast<double>(ticks_) * tick_; }

  /// Since it was last asked.
  [[nodiscard]] double take_busiest_link_seconds();

 private:
  struct IsLater {
    bool operator()(const Flow& a, const Flow& b) const {
      return a.ready_at != b.ready_at ? a.ready_at > b.ready_at : a.key > b.key;
    }
  };
  struct Sender {
    std::queue<Flow> queue;
    int sending = 0;
  };
  struct Link {
    double unused = 1;
    double share = 0;
    int flows = 0;
    Index bytes = 0;
  };
  struct Running {
    std::uint64_t key = 0;
    int from = 0;
    std::vector<int> route;
    double ticks_left = 0;  // On a free link.
    double rate = 0;        // As a part of a link's.
  };

  [[nodiscard]] Index next_tick() const;
  /// The first has already had `head_start` ticks of a link.
  void start_flows(Sender& sender, double head_start);
  void share_links();

  std::span<simgrid::s4u::Host* const> hosts_;
  double link_rate_;
  double tick_;
  Index ticks_ = 0;
  std::priority_queue<Flow, std::vector<Flow>, IsLater> not_ready_;
  std::vector<Sender> senders_;
  std::unordered_map<const simgrid::s4u::Link*, int> link_numbers_;
  std::vector<Link> links_;
  std::vector<Running> running_;
  bool are_rates_stale_ = false;
  std::vector<std::uint64_t> ended_;
};

}  // namespace poolfft::simulator
