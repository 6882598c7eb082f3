// All ranks of a simulated job, and what lies between them.
#pragma once

#include <deque>
#include <unordered_map>

#include "bench/simulator/network.hpp"
#include "bench/simulator/rank.hpp"

namespace poolfft::simulator {

class Simulation final : World {
 public:
  Simulation(const Setup& setup, std::span<simgrid::s4u::Host* const> hosts);

  /// All ranks join at the same time. Fills in what the call tells of `finding`. Throws what the call would.
  void run_call(Finding& finding);

 private:
  /// The two ends of a transfer meet here, as a send and a receive do in MPI.
  struct Meeting {
    std::array<scheduler::Transfer, 2> ends;  // The sender's, and the receiver's.
    int arrived = 0;
    double ready_at = 0;
  };

  void add(const Occurrence& event) override;
  void send(int from, int to, const scheduler::Message& message, double time) override;
  void start(int rank, const scheduler::Transfer& transfer, double time) override;
  void stir(int rank, double time) override { ranks_[rank].stir(time); }

  [[nodiscard]] NodeLoad& load_of(int node) override { return loads_[node]; }
  [[nodiscard]] const scheduler::Vote& vote_of(int rank) const override { return ranks_[rank].vote(); }

  void end_transfer(std::uint64_t key, double time);
  void run_events();
  [[nodiscard]] double work_seconds() const;

  const Setup& setup_;
  Agenda agenda_;
  SimulatedClock clock_;
  Network network_;
  std::vector<PoolMemory> pool_memory_;
  std::vector<NodeLoad> loads_;
  std::deque<Rank> ranks_;
  std::unordered_map<std::uint64_t, Meeting> meetings_;
  double time_ = 0;
  double works_until_ = 0;
};

}  // namespace poolfft::simulator
