// The waves that a rank runs: fetch from other nodes, compute, commit, in a fixed number of buffers.
#pragma once

#include <functional>
#include <vector>

#include "scheduler/protocol/messages.hpp"

namespace poolfft::scheduler {

/// One buffer, and the wave that is in it. Workers read it between claiming and finishing one of its tasks.
struct Wave {
  enum class State { free, reserved, fetching, computing, committing };

  State state = State::free;
  TaskRun run;
  std::vector<Transfer> fetches;
  std::vector<Transfer> commits;
  std::size_t transfers_left = 0;

  /// Its tasks, counted from `run.first`, once the data is there.
  ReadySet ready;
  std::atomic<int> stage{0};
  Counter size{0};
  Counter unfinished{0};
  /// When it was launched. Older waves are computed first.
  Counter serial{0};

  [[nodiscard]] bool is_in_hand() const { return state == State::fetching || state == State::computing; }
};

/// Only the thread that talks to other ranks may call the functions that change it.
class Waves {
 public:
  /// `most_tasks` is the largest `Stage::wave_tasks` of the graphs that it will serve.
  Waves(int slots, Index most_tasks);

  [[nodiscard]] int slots() const { return static_cast<int>(waves_.size()); }
  [[nodiscard]] Wave& operator[](int slot) { return waves_[slot]; }
  [[nodiscard]] const Wave& operator[](int slot) const { return waves_[slot]; }

  /// Waves that are still to be computed.
  [[nodiscard]] int in_hand() const;
  [[nodiscard]] bool is_idle() const;
  [[nodiscard]] bool is_computing() const;

  /// A free buffer, unless enough waves are in hand to keep the workers busy: work is bound late.
  [[nodiscard]] std::optional<int> reserve();
  /// A free buffer for another rank's wave, however many are in hand: those may all be waiting for it.
  [[nodiscard]] std::optional<int> reserve_spare();
  void release(int slot) { waves_[slot].state = Wave::State::free; }

  /// Starts to fetch claimed tasks into a reserved buffer.
  void launch(int slot, const TaskRun& run, const Pool& pool, Transport& transport);
  void on_transfer_done(const Transfer& transfer);
  /// Hands out the tasks of waves whose data has come, and commits those that are computed. True if any moved
  /// on.
  bool advance(const std::function<bool(const TaskRun&)>& may_start, Transport& transport);

 private:
  struct alignas(cache_line_bytes) Line {
    std::array<std::byte, cache_line_bytes> bytes{};
  };
  std::vector<Line> bitmaps_;
  std::vector<Wave> waves_;
  Index launched_ = 0;
};

}  // namespace poolfft::scheduler
