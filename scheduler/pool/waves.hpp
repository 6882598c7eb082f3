// The buffers in which a rank runs waves.
#pragma once

#include <vector>

#include "scheduler/pool/pool.hpp"

namespace poolfft::scheduler {

/// Some of a piece of a value, on its way between its owner and a wave.
struct Portion {
  int stage = 0;
  int piece = 0;  ///< Of the stage's source for a fetch, and of its destination for a commit.
  int tag = 0;
  Box box;
};

struct Transfer {
  enum class Kind {
    fetch_receive,   ///< Into a wave's buffer.
    commit_send,     ///< From a wave's buffer.
    fetch_send,      ///< From this rank's array.
    commit_receive,  ///< Into this rank's array.
  };
  Kind kind = Kind::fetch_receive;
  int peer = 0;
  Portion portion;
  int slot = 0;      ///< For the first two kinds: the buffer,
  Index offset = 0;  ///< and where in it the portion lies, dense in the graph's memory order.

  [[nodiscard]] const char* name() const {
    return std::array{"fetch", "commit", "serve fetch", "accept commit"}[static_cast<std::size_t>(kind)];
  }
  [[nodiscard]] bool is_send() const { return kind == Kind::commit_send || kind == Kind::fetch_send; }
  [[nodiscard]] bool is_fetch() const { return kind == Kind::fetch_receive || kind == Kind::fetch_send; }
  [[nodiscard]] bool uses_buffer() const { return kind == Kind::fetch_receive || kind == Kind::commit_send; }
};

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

  /// For `Wave::serial`.
  [[nodiscard]] Index count_launch() { return ++launched_; }
  void on_transfer_done(const Transfer& transfer) { --waves_[transfer.slot].transfers_left; }

 private:
  struct alignas(cache_line_bytes) Line {
    std::array<std::byte, cache_line_bytes> bytes{};
  };
  std::vector<Line> bitmaps_;
  std::vector<Wave> waves_;
  Index launched_ = 0;
};

}  // namespace poolfft::scheduler
