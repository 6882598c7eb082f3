// Random operations on a few reused arrays must give in graphs what they give one at a time.
// --gtest_random_seed=N tries N further programs.
#include <cmath>

#include "field.hpp"

namespace poolfft {
namespace {

/// One layout of a grid. Transforms whose sides have the same number can follow each other.
struct Space {
  Domain domain;
  Points points;
  bool is_complex = false;
};

struct Transform {
  std::array<std::size_t, 2> sides;
  std::function<void(Graph&, bool backward, double* from, double* to, bool overwrite)> record;
  std::function<void(Graph&, double* from, double* to, bool is_movable)> convolve;
};

constexpr std::size_t slots = 4;
using Slots = std::array<double*, slots>;
using Operation = std::function<void(Graph&, const Slots&)>;

double number_at(const Row& row, double kx) {
  return std::sin(7 * row.kz + 3 * row.ky * row.ky + 5 * kx + 1);
}

/// Calls `visit(value, other value, a number for the point)` for all points of both arrays.
template <class Visit>
void apply_to_pairs(Graph& graph, const Space& space, double* written, double* read, Visit visit) {
  const auto function = movable([visit](const Tile& tile, auto to, auto from) {
    for (const Row row : tile) {
      for (Index i = 0; i < tile.row_length(); ++i)
        visit(to[row][i], from[row][i], number_at(row, tile.kx()[i]));
    }
  });
  if (!space.is_complex) return graph.apply(space.domain, function, writes(written), reads(read));
  graph.apply(space.domain, function, writes(reinterpret_cast<Complex*>(written)),
              reads(reinterpret_cast<Complex*>(read)));
}

class RandomProgram {
 public:
  RandomProgram(const Runtime& runtime, Dice& dice) : runtime_(runtime), dice_(dice) {
    add_transforms();
    for (int count = 0; count < 24; ++count) add_operation();
  }

  /// Gives all values that are defined afterwards. Without `together`, each operation ends before the next.
  std::vector<double> run(bool together, Arrays arrays) {
    const Plan<double> storage{runtime_, {world_size(), world_size(), slots * slot_size_}};
    const Array<double> library = storage.make_input();
    std::vector<double> host(library.size());
    Slots starts{arrays == Arrays::host ? host.data() : library.data()};
    for (std::size_t slot = 1; slot < slots; ++slot) starts[slot] = starts[slot - 1] + slot_size_;

    std::vector<Graph> graphs;
    for (const Operation& operation : operations_) {
      if (graphs.empty() || !together || dice_.one_in(8)) graphs.emplace_back(runtime_);
      operation(graphs.back(), starts);
    }
    std::vector<Future> futures;
    for (Graph& graph : graphs) {
      futures.push_back(runtime_.submit(graph));
      if (!together) futures.back().wait();
    }
    for (Future& future : futures) future.wait();
    return values_in(starts);
  }

 private:
  struct Content {
    std::size_t space = 0;
    Index offset = 0;
  };

  template <class P>
  void add_transform(P made, std::optional<std::size_t> input) {
    using Input = typename P::input_type;
    using Output = typename P::output_type;
    const auto plan = std::make_shared<P>(std::move(made));
    if (!input) spaces_.push_back({plan->input_domain(), plan->input_points(), false});
    spaces_.push_back({plan->output_domain(), plan->output_points(), std::is_same_v<Output, Complex>});
    const auto record = [plan](Graph& graph, bool backward, double* from, double* to, bool overwrite) {
      const CallOptions options{Norm::ortho, overwrite};
      backward ? graph.backward(*plan, reinterpret_cast<Output*>(from), reinterpret_cast<Input*>(to), options)
               : graph.forward(*plan, reinterpret_cast<Input*>(from), reinterpret_cast<Output*>(to), options);
    };
    const auto convolve = [plan](Graph& graph, double* from, double* to, bool is_movable) {
      auto function = movable([](const Tile& tile, TileView<Output> spectrum) {
        for (const Row row : tile) {
          for (Index i = 0; i < tile.row_length(); ++i) spectrum[row][i] *= number_at(row, tile.kx()[i]);
        }
      });
      function.is_movable = is_movable;
      graph.convolve(*plan, reinterpret_cast<Input*>(from), reinterpret_cast<Input*>(to), function);
    };
    transforms_.push_back({{input.value_or(0), spaces_.size() - 1}, record, convolve});
    slot_size_ = std::max(slot_size_, 2 * plan->buffer_size() + largest_offset);
  }

  void add_transforms() {
    using enum AxisKind;
    const Index3 shape{dice_.between(2, 12), dice_.between(2, 12), dice_.between(2, 12)};
    const Index3 halved = oracle::halved(shape, 2);
    Plan<double> first{runtime_, shape, random_layout(dice_, shape, halved)};
    const Box input = first.input_box();
    const auto from_input = [&, strides = first.input_strides()](PlanOptions options) {
      options.input = input;
      options.input_strides = strides;
      options.grain = dice_.pick<Index>({grain::automatic, 1, 5});
      options.free_output = dice_.one_in(2);
      return options;
    };
    const PlanOptions from_spectrum{.input = first.output_box(), .input_strides = first.output_strides()};
    add_transform(std::move(first), std::nullopt);
    add_transform(Plan<Complex>{runtime_, halved, from_spectrum}, 1);
    const Index3 modes{dice_.between(1, shape[0]), dice_.between(1, shape[1]), dice_.between(1, shape[2])};
    add_transform(Plan<double>{runtime_, shape, from_input({.modes = modes})}, 0);
    const std::array kinds{dice_.pick({periodic, dct1, dst2}), dice_.pick({periodic, dct4}), periodic};
    const Index3 padded{shape[0] + dice_.between(0, 3), 0, shape[2] + dice_.between(0, 5)};
    add_transform(Plan<double>{runtime_, shape, from_input({.kinds = kinds, .padded_shape = padded})}, 0);
    const std::array walls{dice_.pick({none, dct2}), dice_.pick({none, dst1}), dice_.pick({none, dct3})};
    add_transform(RealToRealPlan<double>{runtime_, shape, from_input({.kinds = walls})}, 0);
    const Box moved = dice_.tiling(shape, world_size())[world_rank()];
    add_transform(Redistribution<double>{runtime_, shape, from_input({.output = moved})}, 0);
    MPI_Allreduce(MPI_IN_PLACE, &slot_size_, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
  }

  void add_operation() {
    const auto from = static_cast<std::size_t>(dice_.between(0, slots - 1));
    const auto to = static_cast<std::size_t>(dice_.between(0, slots - 1));
    const bool is_new = !contents_[from] || dice_.one_in(12);
    const Content source = is_new ? Content{} : contents_[from].value_or(Content{});
    const Content other = contents_[to].value_or(Content{spaces_.size()});
    const Space& space = spaces_[source.space];
    if (is_new) {
      contents_[from] = source;
      operations_.emplace_back([&space, from](Graph& graph, const Slots& at) {
        apply_to_pairs(graph, space, at[from], at[from],
                       [from](auto& value, auto, double point) { value = point * (from + 1); });
      });
      return;
    }
    if (other.space == source.space && dice_.one_in(2)) {
      operations_.emplace_back([=, &space](Graph& graph, const Slots& at) {
        apply_to_pairs(graph, space, at[to] + other.offset, at[from] + source.offset,
                       [](auto& value, auto added, double point) { value += point * added; });
      });
      return;
    }

    std::vector<const Transform*> fitting;
    for (const Transform& transform : transforms_) {
      if (std::ranges::count(transform.sides, source.space) > 0) fitting.push_back(&transform);
    }
    const Transform& transform = *dice_.pick(fitting);
    const bool backward = transform.sides[1] == source.space;
    const bool convolves = !backward && dice_.one_in(3);
    const bool is_chosen = dice_.one_in(2);
    // An offset makes the array overlap its slot's earlier ones without starting where they did.
    const Index offset = from == to ? source.offset : dice_.pick<Index>({0, 0, largest_offset});
    if (!convolves && is_chosen) contents_[from].reset();
    contents_[to] = {transform.sides[backward || convolves ? 0 : 1], offset};
    operations_.emplace_back([=, &transform](Graph& graph, const Slots& at) {
      convolves ? transform.convolve(graph, at[from] + source.offset, at[to] + offset, is_chosen)
                : transform.record(graph, backward, at[from] + source.offset, at[to] + offset, is_chosen);
    });
  }

  [[nodiscard]] std::vector<double> values_in(const Slots& starts) const {
    std::vector<double> values;
    for (std::size_t slot = 0; slot < slots; ++slot) {
      const std::optional<Content>& content = contents_[slot];
      if (!content) continue;
      const Index parts = spaces_[content->space].is_complex ? 2 : 1;
      for (const Point point : spaces_[content->space].points)
        std::copy_n(starts[slot] + content->offset + parts * point.offset, parts, std::back_inserter(values));
    }
    return values;
  }

  static constexpr Index largest_offset = 6;
  const Runtime& runtime_;
  Dice& dice_;
  std::vector<Space> spaces_;
  std::vector<Transform> transforms_;
  Index slot_size_ = 0;
  std::array<std::optional<Content>, slots> contents_;
  std::vector<Operation> operations_;
};

using ThreeRanksRandomGraphs = RouteTest;
ON_EVERY_ROUTE(ThreeRanksRandomGraphs);

TEST_P(ThreeRanksRandomGraphs, GiveWhatTheirOperationsGiveOneAtATime) {
  for (int seed = 0; seed < 2 + GTEST_FLAG_GET(random_seed); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice{std::hash<std::string>{}(GetParam().name) + seed};
    const Runtime runtime{MPI_COMM_WORLD,
                          routed({.workers = 2,
                                  .policy = dice.pick({"z-first", "mixed", "mixed", "static"}),
                                  .inject = dice.one_in(2) ? "fail-task:rate=0.1" : ""})};
    RandomProgram program{runtime, dice};
    const std::vector<double> expected = program.run(false, Arrays::library);
    const std::vector<double> found = program.run(true, dice.pick({Arrays::host, Arrays::library}));
    double miss = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) miss += std::abs(found[i] - expected[i]);
    EXPECT_LE(miss, 1e-9);
  }
}

}  // namespace
}  // namespace poolfft
