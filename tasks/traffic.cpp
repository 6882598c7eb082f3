#include "tasks/traffic.hpp"

#include <numeric>
#include <utility>

namespace poolfft::tasks {
namespace {

/// Below this a message costs more than its bytes do.
constexpr Index pooled_below = Index{64} << 10;

}  // namespace

bool needs_no_other_rank(const Graph& graph, const Stage& stage) {
  for (int rank = 0; rank < graph.ranks(); ++rank) {
    const Box& read = stage.homes[rank];
    if (read.empty()) continue;
    const Box written = stage.written(read);
    const auto holds = [rank](const Value& value, const Box& region) {
      return !value.owners[rank].empty() && intersection(value.owners[rank], region) == region;
    };
    if (!holds(graph.source_of(stage), read) || !holds(graph.destination_of(stage), written)) return false;
  }
  return true;
}

NodeMap separate_nodes(int ranks) {
  NodeMap nodes(ranks);
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

std::vector<int> pieces_on_node(const Value& value, const NodeMap& nodes, int node) {
  std::vector<int> numbers;
  for (int number = 0; number < std::ssize(value.pieces); ++number) {
    if (nodes[value.pieces[number].rank] == node) numbers.push_back(number);
  }
  return numbers;
}

bool lies_elsewhere(const Value& value, const Box& region, const NodeMap& nodes, int node) {
  return !region.empty() && std::ranges::any_of(value.pieces, [&](const Piece& piece) {
    return nodes[piece.rank] != node && !intersection(piece.box, region).empty();
  });
}

bool crosses_nodes(const Graph& graph, const Stage& stage, const NodeMap& nodes, int rank) {
  const Box& home = stage.homes[rank];
  return !home.empty() && stage.action == Action::transform &&
         (lies_elsewhere(graph.source_of(stage), home, nodes, nodes[rank]) ||
          lies_elsewhere(graph.destination_of(stage), stage.written(home), nodes, nodes[rank]));
}

bool transforms_in_buffer(const Graph& graph, const Stage& stage) {
  return stage.operation.reads_reals() == stage.operation.writes_reals() &&
         std::ranges::equal(
             graph.source_of(stage).pieces, graph.destination_of(stage).pieces,
             [](const Piece& a, const Piece& b) { return a.rank == b.rank && a.box == b.box; });
}

Index wave_side_bytes(const Stage& stage) {
  const Box tile{{}, stage.tile};
  return stage.wave_tasks *
         std::max(tile.size() * stage.operation.source_element_bytes(),
                  stage.written(tile).size() * stage.operation.destination_element_bytes());
}

Index wave_buffer_bytes(const Graph& graph, const Stage& stage) {
  const Box tile{{}, stage.tile};
  Index bytes = tile.size() * stage.operation.source_element_bytes();
  if (!transforms_in_buffer(graph, stage)) {
    bytes += stage.written(tile).size() * stage.operation.destination_element_bytes();
  }
  // The room to start the committed pieces on a cache line.
  constexpr Index alignment = 64;
  return round_up(bytes * stage.wave_tasks + alignment, alignment);
}

void fit_wave_buffers(Graph& graph) {
  constexpr Index least_for_moved_work = Index{9} << 20;
  Index room = least_for_moved_work;
  for (const Stage& stage : graph.stages) {
    if (stage.action == Action::transform && !needs_no_other_rank(graph, stage))
      room = std::max(room, wave_buffer_bytes(graph, stage));
  }
  for (Stage& stage : graph.stages) {
    // A wave has one source and one destination.
    if (stage.action != Action::transform || stage.sources.size() > 1 || stage.outputs != 1) continue;
    while (stage.wave_tasks > 1 && wave_buffer_bytes(graph, stage) > room) stage.wave_tasks /= 2;
    stage.fits_wave_buffer = wave_buffer_bytes(graph, stage) <= room;
  }
}

Index wave_slot_bytes(const Graph& graph) {
  Index bytes = 0;
  for (const Stage& stage : graph.stages) {
    if (stage.fits_wave_buffer) bytes = std::max(bytes, wave_buffer_bytes(graph, stage));
  }
  return bytes;
}

std::vector<TaskRun> waves_of(const Graph& graph, int stage, int home) {
  const Tiling tasks = graph.stages[stage].tasks(home);
  std::vector<TaskRun> waves;
  for (Index first = 0; first < tasks.size(); first += waves.back().count)
    waves.push_back({stage, home, first, tasks.run_from(first, graph.stages[stage].wave_tasks)});
  return waves;
}

bool is_one_range(const Graph& graph, const WaveSide& side, const Portion& portion) {
  const Value& value = graph.values[side.value(graph)];
  const Index3 dense =
      dense_strides_in(graph.stages[side.run.stage].memory_order, portion.box.shape, value.element_bytes);
  return std::ranges::all_of(row_major, [&](int axis) {
    return portion.box.shape[axis] == 1 || value.pieces[portion.piece].strides[axis] == dense[axis];
  });
}

Rounding WaveSide::rounding(const Graph& graph) const {
  const Stage& stage = graph.stages[run.stage];
  return {stage.rounded_width, stage.operation.scalar_bytes(), graph.values[value(graph)].element_bytes,
          stage.homes[run.home].start[stage.memory_order[2]]};
}

std::vector<Bundle> bundles_of(const Graph& graph, const NodeMap& nodes, const WaveSide& side) {
  std::vector<int> all(graph.values[side.value(graph)].pieces.size());
  std::iota(all.begin(), all.end(), 0);
  return bundles_of(graph, nodes, side, all);
}

std::vector<Bundle> bundles_of(const Graph& graph, const NodeMap& nodes, const WaveSide& side,
                               std::span<const int> numbers) {
  const Stage& stage = graph.stages[side.run.stage];
  const std::vector<Piece>& pieces = graph.values[side.value(graph)].pieces;
  const Box region = side.is_fetch ? graph.region(side.run) : stage.written(graph.region(side.run));
  const Rounding rounding = side.rounding(graph);
  const int contiguous = stage.memory_order[2];

  std::vector<Bundle> bundles;
  for (const int number : numbers) {
    const Piece& piece = pieces[number];
    const Box box = intersection(piece.box, region);
    if (box.empty() || nodes[piece.rank] == nodes[side.runner]) continue;
    if (bundles.empty() || bundles.back().peer != piece.rank) bundles.push_back({piece.rank});
    bundles.back().portions.push_back({number, box, bundles.back().bytes});
    bundles.back().bytes +=
        box.size() / box.shape[contiguous] * rounding.row_bytes(box.start[contiguous], box.end(contiguous));
  }
  // A neighbour's private memory can be copied, but not rounded on the way.
  if (rounding.width > 0) return bundles;

  const auto node_of = [&](const Bundle& bundle) { return nodes[bundle.peer]; };
  if (!std::ranges::is_sorted(bundles, {}, node_of)) std::ranges::stable_sort(bundles, {}, node_of);
  for (auto first = bundles.begin(); first != bundles.end();) {
    const std::span node{first, std::ranges::upper_bound(first, bundles.end(), node_of(*first), {}, node_of)};
    first += std::ssize(node);
    if (std::ranges::any_of(node, [](const Bundle& bundle) { return bundle.bytes >= pooled_below; }))
      continue;
    node[0].peer = node[side.runner % node.size()].peer;
    for (Bundle& other : node.subspan(1)) {
      for (const Portion& portion : other.portions)
        node[0].portions.push_back({portion.piece, portion.box, node[0].bytes + portion.offset});
      node[0].bytes += std::exchange(other.bytes, 0);
    }
  }
  std::erase_if(bundles, [](const Bundle& bundle) { return bundle.bytes == 0; });
  return bundles;
}

void for_each_served_bundle(const Graph& graph, const NodeMap& nodes, int rank,
                            const std::function<void(const WaveSide&, const Bundle&)>& visit) {
  for (int number = 0; number < std::ssize(graph.stages); ++number) {
    const Stage& stage = graph.stages[number];
    if (stage.action != Action::transform) continue;
    for (const bool is_fetch : {true, false}) {
      const Value& value = is_fetch ? graph.source_of(stage) : graph.destination_of(stage);
      const std::vector<int> pieces = pieces_on_node(value, nodes, nodes[rank]);
      const std::span<const Piece> own = value.pieces_of(rank);
      // Each rank starts with the peer after it, so that they do not all turn to the same one at once.
      for (int step = 1; step < graph.ranks() && !own.empty(); ++step) {
        const int home = (rank + step) % graph.ranks();
        const Box& read = stage.homes[home];
        const auto meets = [&](const Piece& piece) {
          return !intersection(is_fetch ? read : stage.written(read), piece.box).empty();
        };
        if (nodes[home] == nodes[rank] || read.empty() || std::ranges::none_of(own, meets)) continue;
        for (const TaskRun& wave : waves_of(graph, number, home)) {
          const WaveSide side{wave, home, is_fetch};
          for (const Bundle& bundle : bundles_of(graph, nodes, side, pieces)) {
            if (bundle.peer == rank) visit(side, bundle);
          }
        }
      }
    }
  }
}

Traffic traffic_from(const Graph& graph, const NodeMap& nodes, int rank) {
  Traffic traffic;
  const auto count = [&](const Bundle& bundle) {
    traffic = {traffic.messages + 1, traffic.bytes + bundle.bytes};
  };
  for_each_served_bundle(graph, nodes, rank, [&](const WaveSide& side, const Bundle& bundle) {
    if (side.is_fetch) count(bundle);
  });
  for (int stage = 0; stage < std::ssize(graph.stages); ++stage) {
    if (!crosses_nodes(graph, graph.stages[stage], nodes, rank)) continue;
    for (const TaskRun& wave : waves_of(graph, stage, rank))
      std::ranges::for_each(bundles_of(graph, nodes, {wave, rank, false}), count);
  }
  return traffic;
}

}  // namespace poolfft::tasks
