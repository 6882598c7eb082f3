#include "scheduler/protocol/wave_transfers.hpp"

namespace poolfft::scheduler {

void launch_wave(Waves& waves, int slot, const TaskRun& run, const Pool& pool, Transport& transport) {
  const tasks::Graph& graph = pool.graph();
  const tasks::Stage& stage = graph.stages[run.stage];
  Wave& wave = waves[slot];
  wave.run = run;
  wave.serial = waves.count_launch();

  Index offset = 0;
  const auto list = [&](std::vector<Transfer>& transfers, Transfer::Kind kind, const tasks::Value& value,
                        const Box& region) {
    transfers.clear();
    for (int index = 0; index < static_cast<int>(value.pieces.size()); ++index) {
      const tasks::Piece& piece = value.pieces[index];
      const Box box = intersection(piece.box, region);
      if (box.empty() || pool.is_member(piece.rank)) continue;
      transfers.push_back(
          {kind, piece.rank, {run.stage, index, transport.new_tag(piece.rank), box}, slot, offset});
      offset += box.size() * value.element_bytes;
    }
    // Each rank starts with the peer after it, so that they do not all turn to the same one at once.
    std::rotate(transfers.begin(), std::ranges::upper_bound(transfers, pool.rank(), {}, &Transfer::peer),
                transfers.end());
  };
  const Box region = pool.region(run);
  list(wave.fetches, Transfer::Kind::fetch_receive, graph.source_of(stage), region);
  offset = tasks::transforms_in_buffer(graph, stage) ? 0 : tasks::round_up(offset, cache_line_bytes);
  list(wave.commits, Transfer::Kind::commit_send, graph.destination_of(stage), stage.written(region));

  wave.state = Wave::State::fetching;
  wave.transfers_left = wave.fetches.size();
  for (const Transfer& fetch : wave.fetches) {
    transport.start(fetch);
    transport.send(fetch.peer, FetchRequest{fetch.portion});
  }
}

bool advance_waves(Waves& waves, const std::function<bool(const TaskRun&)>& may_start, Transport& transport) {
  bool any = false;
  for (int slot = 0; slot < waves.slots(); ++slot) {
    Wave& wave = waves[slot];
    const Wave::State before = wave.state;
    if (wave.state == Wave::State::fetching && wave.transfers_left == 0 && may_start(wave.run)) {
      wave.state = Wave::State::computing;
      wave.stage = wave.run.stage;
      wave.size = wave.run.count;
      wave.unfinished = wave.run.count;
      wave.ready.insert(0, wave.run.count);
    }
    if (wave.state == Wave::State::computing && wave.unfinished.load() == 0) {
      wave.state = Wave::State::committing;
      wave.transfers_left = wave.commits.size();
      for (const Transfer& commit : wave.commits) {
        transport.send(commit.peer, CommitNotice{commit.portion});
        transport.start(commit);
      }
    }
    if (wave.state == Wave::State::committing && wave.transfers_left == 0) wave.state = Wave::State::free;
    any = any || wave.state != before;
  }
  return any;
}

}  // namespace poolfft::scheduler
