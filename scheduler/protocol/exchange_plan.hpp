// Where a rank keeps the messages of a graph, and, for a short call, all those messages.
#pragma once

#include <optional>
#include <vector>

#include "scheduler/protocol/messages.hpp"
#include "tasks/short_call.hpp"

namespace poolfft::scheduler {

/// The room for a vote before an opening's data.
inline constexpr Index vote_bytes = tasks::round_up(sizeof(Vote), cache_line_bytes);

/// For calls whose waves are announced: the waves' buffers, then the room for fetches that this rank serves,
/// and as much for commits.
struct ExchangeMemory {
  ExchangeMemory(const tasks::Graph& graph, int buffers);
  [[nodiscard]] Index served_offset(bool is_fetch) const {
    return wave_buffers * slot_bytes + (is_fetch ? 0 : served_bytes);
  }
  [[nodiscard]] Index bytes() const { return served_offset(false) + served_bytes; }

  int wave_buffers;
  Index slot_bytes;
  Index served_bytes = 0;
};

/// Lays out a wave's messages from `offset` on, and returns their end. They have no tags yet. Openings are
/// on the side that `opening` names, if any.
Index lay_out_wave(const tasks::Graph& graph, const tasks::NodeMap& nodes, const tasks::WaveSide& wave,
                   int slot, Index offset, WaveMessages& fetches, WaveMessages& commits,
                   const tasks::Opening* opening = nullptr);

/// A message that a rank serves for another node's wave.
struct ServedMessage {
  ServedMessage() = default;
  ServedMessage(const tasks::WaveSide& wave, tasks::Bundle bundle, int tag);
  void place_at(Index offset);

  Transfer transfer;
  tasks::WaveSide side;
  std::vector<tasks::Portion> portions;
};

/// Each message has a place of its own, and a tag below `planned_tags`, which both ends work out alike.
struct ShortCallPlan {
  static constexpr int opening_tag = planned_tags - 1;
  struct Wave {
    TaskRun run;
    WaveMessages fetches;
    WaveMessages commits;
  };

  /// None unless the call is short. `workers` and `wave_buffers` must be the same on all ranks.
  static std::optional<ShortCallPlan> of(const tasks::Graph& graph, const tasks::NodeMap& nodes, int rank,
                                         int workers, int wave_buffers);

  /// The opening's comes first.
  std::vector<Wave> waves;
  std::vector<ServedMessage> served;
  std::optional<tasks::Opening> opening;
  /// Moving work would not pay, however slow a rank is.
  bool is_tiny = false;
  /// Its copies are not worth another worker's while.
  bool is_small = false;
  Index bytes = 0;
};

}  // namespace poolfft::scheduler
