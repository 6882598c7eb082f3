#include "tasks/composition.hpp"

namespace poolfft::tasks {
namespace {

constexpr int no_value = -1;

/// What one node does with one of its storages. Stages and values have the whole graph's numbers.
struct Use {
  int node = 0;
  int storage = 0;
  int role = 0;  // The storage's number in the node's own graph.
  std::vector<int> stages;
  bool writes = false;
  int initial = no_value;  // What it finds there,
  int result = no_value;   // and what it leaves.
};

class Composer {
 public:
  Composer(std::span<const Node> nodes, const std::function<Overlap(int, int)>& overlap, int workspaces)
      : nodes_(nodes), overlap_(overlap), working_arrays_(2 * workspaces) {
    whole_.arguments = 0;
    for (const Node& node : nodes) {
      whole_.arguments += node.graph.arguments;
      working_arrays_ = std::max(working_arrays_, node.graph.storages - node.graph.arguments);
    }
    whole_.storages = whole_.arguments + working_arrays_;
  }

  Graph compose() && {
    for (int node = 0; node < std::ssize(nodes_); ++node) add(node);
    choose_joins(whole_);
    return std::move(whole_);
  }

 private:
  void add(int node) {
    first_stage_ = static_cast<int>(whole_.stages.size());
    first_level_ = 0;
    linked_.clear();
    const std::vector<Use> uses = append(node);
    for (const Use& use : uses) order_after_earlier_uses(use);
    for (const int reducer : nodes_[node].awaited_reductions) await_reduction(reducer);
    for (Stage& stage : new_stages()) stage.level += first_level_;
    std::ranges::copy_if(uses, std::back_inserter(earlier_),
                         [](const Use& use) { return !use.stages.empty(); });
    whole_.crossings += nodes_[node].graph.crossings;
  }

  [[nodiscard]] std::span<Stage> new_stages() { return std::span{whole_.stages}.subspan(first_stage_); }

  /// Copies a node's values and stages, under the whole graph's numbers.
  std::vector<Use> append(int node) {
    const Graph& part = nodes_[node].graph;
    std::vector<Use> uses = uses_of(part, node);
    const auto renumber = [&](Storage& storage) {
      storage = Storage{uses[static_cast<int>(storage)].storage};
    };
    const auto first_value = static_cast<int>(whole_.values.size());
    for (Value value : part.values) {
      renumber(value.storage);
      for (Piece& piece : value.pieces) renumber(piece.storage);
      whole_.values.push_back(std::move(value));
    }
    for (Stage stage : part.stages) {
      stage.node = node;
      if (stage.action == Action::save_rows || stage.action == Action::shift_rows) renumber(stage.side);
      for (int& earlier : stage.waits_for) earlier += first_stage_;
      for (int& value : stage.sources) value += first_value;
      for (int& value : stage.destinations) value += first_value;
      whole_.stages.push_back(std::move(stage));
    }
    return uses;
  }

  std::vector<Use> uses_of(const Graph& part, int node) {
    std::vector<Use> uses(part.storages, Use{node});
    for (int index = 0; index < std::ssize(part.stages); ++index) {
      const Stage& stage = part.stages[index];
      const auto touch = [&](Storage storage, bool writes) {
        Use& use = uses[static_cast<int>(storage)];
        if (!contains(use.stages, first_stage_ + index)) use.stages.push_back(first_stage_ + index);
        use.writes = use.writes || writes;
      };
      const auto touch_value = [&](int number, bool is_written) {
        const Value& value = part.values[number];
        for (const Piece& piece : value.pieces) touch(piece.storage, is_written || value.disposable);
        Use& use = uses[static_cast<int>(value.storage)];
        if (!part.has_joins(number))
          (is_written ? use.result : use.initial) = static_cast<int>(whole_.values.size()) + number;
      };
      for (const int value : stage.sources) touch_value(value, false);
      for (const int value : stage.destinations) touch_value(value, true);
      if (stage.action == Action::save_rows || stage.action == Action::shift_rows) touch(stage.side, true);
    }

    const std::span<Use> working = std::span{uses}.subspan(part.arguments);
    for (Use& use : std::span{uses}.first(part.arguments)) use.storage = next_argument_++;
    int place = next_working_array_;
    for (Use& use : working) {
      use.role = static_cast<int>(&use - uses.data());
      use.storage = whole_.arguments + place;
      place = (place + 1) % working_arrays_;
    }
    if (std::ranges::any_of(working, &Use::writes)) next_working_array_ = place;
    return uses;
  }

  [[nodiscard]] bool is_workspace(const Use& use) const { return use.storage >= whole_.arguments; }

  void order_after_earlier_uses(const Use& use) {
    if (use.stages.empty()) return;
    for (std::size_t index = earlier_.size(); index-- > 0;) {
      const Use& earlier = earlier_[index];
      if (is_workspace(use) || is_workspace(earlier)) {
        if (use.storage != earlier.storage) continue;
        wait_for(use, earlier);
        // That one has waited, on the same nodes, for all before it.
        if (earlier.role == use.role && nodes_[earlier.node].graph == nodes_[use.node].graph) return;
        continue;
      }
      const Overlap overlap = overlap_(use.storage, earlier.storage);
      if (overlap == Overlap::none || (!use.writes && !earlier.writes)) continue;
      const bool is_its_result = overlap == Overlap::same_start && earlier.result != no_value;
      // In place, a task overwrites only what it has waited for as its source.
      if (is_its_result && use.initial == no_value && contains(linked_, earlier.result) && is_in_place(use))
        return;
      const int own = use.initial != no_value ? use.initial : use.result;
      const bool is_alike = is_its_result && own != no_value &&
                            whole_.values[own].is_laid_out_as(whole_.values[earlier.result]);
      is_alike&& use.initial != no_value ? read_by_region(use, earlier) : wait_for(use, earlier);
      if (is_alike) return;
    }
  }

  /// For a transform's destination, which follows its source among the arguments.
  [[nodiscard]] bool is_in_place(const Use& use) const {
    return overlap_(use.storage, use.storage - 1) == Overlap::same_start;
  }

  void wait_for(const Use& use, const Use& earlier) {
    for (const int before : earlier.stages) {
      whole_.stages[before].counts_reads = true;
      first_level_ = std::max(first_level_, whole_.stages[before].level + 1);
      for (const int stage : use.stages) {
        if (!contains(whole_.stages[stage].waits_for, before))
          whole_.stages[stage].waits_for.push_back(before);
      }
    }
  }

  void read_by_region(const Use& use, const Use& earlier) {
    linked_.push_back(earlier.result);
    for (Stage& stage : new_stages()) std::ranges::replace(stage.sources, use.initial, earlier.result);
    // Backwards, so that the bulk has the last word and not the tail.
    for (std::size_t index = earlier.stages.size(); index-- > 0;) {
      const Stage& writer = whole_.stages[earlier.stages[index]];
      if (!contains(writer.destinations, earlier.result)) continue;
      first_level_ = std::max(first_level_, writer.level + 1);
      Stage& reader = new_stages().front();
      if (reader.action == Action::apply && writer.node + 1 == reader.node) follow(writer, reader);
    }
  }

  /// With the writer's tiles and first place in the pool, a function runs on each tile while that is still in
  /// the cache.
  static void follow(const Stage& writer, Stage& reader) {
    if (reader.whole_axis) return;
    const Index3 tile = writer.written({{}, writer.tile}).shape;
    if (tile[x_axis] < largest_extents(reader.homes)[x_axis]) return;
    // Such a tile lies in many short pieces, which the other arrays would be slow to bring from memory.
    const bool is_scattered = tile[z_axis] > 1 && tile[y_axis] < largest_extents(reader.homes)[y_axis];
    if (is_scattered && reader.sources.size() > 2) return;
    reader.tile = tile;
    reader.follows_closely = true;
  }

  void await_reduction(int reducer) {
    const auto before = std::ranges::find_if(
        whole_.stages, [&](const Stage& stage) { return stage.node == reducer && stage.reduced_values > 0; });
    first_level_ = std::max(first_level_, before->level + 1);
    for (Stage& stage : new_stages()) {
      if (stage.calls_function())
        stage.awaited_reductions.push_back(static_cast<int>(before - whole_.stages.begin()));
    }
  }

  std::span<const Node> nodes_;
  const std::function<Overlap(int, int)>& overlap_;
  int working_arrays_;
  Graph whole_;
  std::vector<Use> earlier_;
  int next_argument_ = 0;
  int next_working_array_ = 0;

  // Of the node that is being added.
  int first_stage_ = 0;
  int first_level_ = 0;
  std::vector<int> linked_;
};

}  // namespace

Graph compose(std::span<const Node> nodes, const std::function<Overlap(int, int)>& overlap, int workspaces) {
  return Composer{nodes, overlap, workspaces}.compose();
}

}  // namespace poolfft::tasks
