#include "scheduler/protocol/exchange_plan.hpp"

#include "tasks/grain.hpp"

namespace poolfft::scheduler {
namespace {

/// Takes room for a message at `end`, and returns where its data starts.
Index reserve(Index& end, const Transfer& transfer, int ranks) {
  if (transfer.is_opening) end = tasks::round_up(end, cache_line_bytes) + vote_bytes;
  const Index start = end;
  end += transfer.is_opening && !transfer.is_send() ? tasks::opening_capacity(ranks) : transfer.bytes;
  return start;
}

/// Counted over all stages of its home.
int number_of(const tasks::Graph& graph, const tasks::NodeMap& nodes, const TaskRun& wave) {
  std::size_t number = 0;
  for (int stage = 0; stage < wave.stage; ++stage) {
    if (tasks::crosses_nodes(graph, graph.stages[stage], nodes, wave.home))
      number += tasks::waves_of(graph, stage, wave.home).size();
  }
  const std::vector<TaskRun> own = tasks::waves_of(graph, wave.stage, wave.home);
  return static_cast<int>(number + (std::ranges::find(own, wave) - own.begin()));
}

int tag_of(int wave_number, bool is_fetch) { return 2 * wave_number + (is_fetch ? 1 : 0); }
static_assert(2 * tasks::most_short_call_waves < ShortCallPlan::opening_tag);

}  // namespace

ExchangeMemory::ExchangeMemory(const tasks::Graph& graph, int buffers)
    : wave_buffers(buffers), slot_bytes(tasks::wave_slot_bytes(graph)), served_bytes(slot_bytes) {
  Index waves = 0;
  for (const tasks::Stage& stage : graph.stages) {
    if (!stage.fits_wave_buffer || tasks::needs_no_other_rank(graph, stage)) continue;
    waves += tasks::divide_up(tasks::home_bytes(stage), tasks::wave_side_bytes(stage));
    // The others have about as many waves on their way as this rank, and each takes a share of it.
    const Index in_hand = tasks::wave_side_bytes(stage) * ((buffers + 1) / 2);
    served_bytes = std::max(served_bytes,
                            tasks::round_up(std::min(in_hand, tasks::home_bytes(stage)), cache_line_bytes));
  }
  // Few waves are large ones.
  constexpr Index buffers_for_moved_work = 4;
  wave_buffers = static_cast<int>(std::min<Index>(buffers, std::max(waves, buffers_for_moved_work)));
}

Index lay_out_wave(const tasks::Graph& graph, const tasks::NodeMap& nodes, const tasks::WaveSide& wave,
                   int slot, Index offset, WaveMessages& fetches, WaveMessages& commits,
                   const tasks::Opening* opening) {
  const bool in_buffer = tasks::transforms_in_buffer(graph, graph.stages[wave.run.stage]);
  for (const bool is_fetch : {true, false}) {
    WaveMessages& messages = is_fetch ? fetches : commits;
    messages.transfers.clear();
    messages.portions.clear();
    std::vector<tasks::Bundle> bundles = tasks::bundles_of(graph, nodes, {wave.run, wave.runner, is_fetch});
    // Each rank starts with the peer after it, so that they do not all turn to the same one at once.
    std::rotate(
        bundles.begin(),
        std::ranges::find_if(bundles, [&](const tasks::Bundle& bundle) { return bundle.peer > wave.runner; }),
        bundles.end());
    offset = tasks::round_up(offset, cache_line_bytes);
    for (const tasks::Bundle& bundle : bundles) {
      Transfer transfer{.kind = is_fetch ? Transfer::Kind::fetch_receive : Transfer::Kind::commit_send,
                        .peer = bundle.peer,
                        .slot = slot,
                        .bytes = bundle.bytes,
                        .is_opening = opening != nullptr && opening->is_fetch == is_fetch};
      transfer.offset = in_buffer && !is_fetch ? fetches.transfers[messages.transfers.size()].offset
                                               : reserve(offset, transfer, graph.ranks());
      messages.transfers.push_back(transfer);
      for (const tasks::Portion& portion : bundle.portions)
        messages.portions.push_back({portion.piece, portion.box, transfer.offset + portion.offset});
    }
  }
  return offset;
}

ServedMessage::ServedMessage(const tasks::WaveSide& wave, tasks::Bundle bundle, int tag)
    : transfer{.kind = wave.is_fetch ? Transfer::Kind::fetch_send : Transfer::Kind::commit_receive,
               .peer = wave.runner,
               .tag = tag,
               .bytes = bundle.bytes},
      side(wave),
      portions(std::move(bundle.portions)) {}

void ServedMessage::place_at(Index offset) {
  transfer.offset = offset;
  for (tasks::Portion& portion : portions) portion.offset += offset;
}

std::optional<ShortCallPlan> ShortCallPlan::of(const tasks::Graph& graph, const tasks::NodeMap& nodes,
                                               int rank, int workers, int wave_buffers) {
  if (std::ranges::count(nodes, nodes[0]) == graph.ranks() || !tasks::is_short(graph, workers, wave_buffers))
    return std::nullopt;
  const Index crossing = tasks::crossing_bytes(graph);
  ShortCallPlan plan{.is_tiny = crossing <= workers * tasks::worthwhile_task_bytes,
                     .is_small = crossing <= tasks::worthwhile_task_bytes};
  if (nodes == tasks::separate_nodes(graph.ranks())) plan.opening = tasks::opening_of(graph);

  for (int stage = 0; stage < std::ssize(graph.stages); ++stage) {
    if (!tasks::crosses_nodes(graph, graph.stages[stage], nodes, rank)) continue;
    for (const TaskRun& run : tasks::waves_of(graph, stage, rank)) {
      const auto number = static_cast<int>(plan.waves.size());
      Wave& wave = plan.waves.emplace_back(Wave{run});
      plan.bytes = lay_out_wave(graph, nodes, {run, rank}, number, plan.bytes, wave.fetches, wave.commits,
                                number == 0 && plan.opening ? &*plan.opening : nullptr);
      for (WaveMessages* messages : {&wave.fetches, &wave.commits}) {
        for (Transfer& transfer : messages->transfers) transfer.tag = tag_of(number, transfer.is_fetch());
      }
    }
  }
  tasks::for_each_served_bundle(
      graph, nodes, rank, [&](const tasks::WaveSide& side, const tasks::Bundle& bundle) {
        const int number = number_of(graph, nodes, side.run);
        ServedMessage& message = plan.served.emplace_back(side, bundle, tag_of(number, side.is_fetch));
        message.transfer.is_opening = number == 0 && plan.opening && plan.opening->is_fetch == side.is_fetch;
        plan.bytes = tasks::round_up(plan.bytes, cache_line_bytes);
        message.place_at(reserve(plan.bytes, message.transfer, graph.ranks()));
      });
  // Each peer's first wave before any peer's second.
  std::ranges::stable_sort(plan.served, {},
                           [](const ServedMessage& message) { return message.transfer.tag / 2; });
  return plan;
}

}  // namespace poolfft::scheduler
