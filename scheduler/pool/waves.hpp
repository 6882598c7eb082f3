// The buffers in which a rank runs waves.
#pragma once

#include <vector>

#include "scheduler/pool/pool.hpp"

namespace poolfft::scheduler {

/// One message of array data.
struct Transfer {
  enum class Kind {
    fetch_receive,   ///< Into a wave's buffer.
    commit_send,     ///< From a wave's buffer.
    fetch_send,      ///< From the arrays of this node.
    commit_receive,  ///< Into them.
  };
  static constexpr int no_slot = -1;

  Kind kind = Kind::fetch_receive;
  int peer = 0;
  int tag = 0;
  int slot = no_slot;  ///< Of its wave, or among the messages that this rank serves.
  Index offset = 0;    ///< In the memory of the exchange.
  Index bytes = 0;
  /// The sender's vote on the call lies just before the data, and travels with it.
  bool is_opening = false;

  [[nodiscard]] const char* name() const {
    return std::array{"fetch", "commit", "serve fetch", "accept commit"}[static_cast<std::size_t>(kind)];
  }
  [[nodiscard]] bool is_send() const { return kind == Kind::commit_send || kind == Kind::fetch_send; }
  [[nodiscard]] bool is_fetch() const { return kind == Kind::fetch_receive || kind == Kind::fetch_send; }
  [[nodiscard]] bool is_of_own_wave() const {
    return kind == Kind::fetch_receive || kind == Kind::commit_send;
  }
};

/// A wave's fetches or its commits. Offsets are in the memory of the exchange.
struct WaveMessages {
  std::vector<Transfer> transfers;
  std::vector<tasks::Portion> portions;
};

/// One buffer, and the wave that is in it. Workers read it between claiming and finishing one of its tasks.
struct alignas(cache_line_bytes) Wave {
  enum class State { free, reserved, fetching, computing, committing };

  State state = State::free;
  TaskRun run;
  WaveMessages fetches;
  WaveMessages commits;
  /// The owners have been told of its commits.
  bool has_announced_commits = false;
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
  /// `most_tasks` is the graph's largest `Stage::wave_tasks`.
  Waves(int most_slots, Index most_tasks);

  /// Before a call, while no worker looks: frees all, and leaves this many in use.
  void reset(int slots);
  [[nodiscard]] int slots() const { return slots_.load(std::memory_order_relaxed); }
  [[nodiscard]] Wave& operator[](int slot) { return waves_[slot]; }
  [[nodiscard]] const Wave& operator[](int slot) const { return waves_[slot]; }

  /// Waves that are still to be computed.
  [[nodiscard]] int in_hand() const;
  [[nodiscard]] bool is_idle() const;
  [[nodiscard]] bool is_computing() const;

  /// How many more may be launched. Only enough are in hand to keep the workers busy: work is bound late.
  [[nodiscard]] int room() const;
  /// A free buffer. Another rank's wave gets one however many are in hand: those may all be waiting for it.
  [[nodiscard]] std::optional<int> reserve();
  void release(int slot) { waves_[slot].state = Wave::State::free; }

  /// For `Wave::serial`.
  [[nodiscard]] Index count_launch() { return ++launched_; }
  void on_transfer_done(const Transfer& transfer) { --waves_[transfer.slot].transfers_left; }

 private:
  [[nodiscard]] std::span<const Wave> used() const { return std::span{waves_}.first(slots()); }

  struct alignas(cache_line_bytes) Line {
    std::array<std::byte, cache_line_bytes> bytes{};
  };
  std::vector<Line> bitmaps_;
  std::vector<Wave> waves_;
  std::atomic<int> slots_{0};
  Index launched_ = 0;
};

}  // namespace poolfft::scheduler
