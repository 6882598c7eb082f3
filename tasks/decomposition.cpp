#include "tasks/decomposition.hpp"

#include <set>
#include <tuple>

#include "tasks/route.hpp"

namespace poolfft::tasks {
namespace {

/// Slabs save an exchange, but every rank talks to every other. With many ranks that needs a large grid.
bool slab_messages_are_large(const Side& spectrum, int ranks) {
  constexpr int few_ranks = 128;
  constexpr Index enough_bytes_for_a_pair = Index{2} << 20;
  return ranks <= few_ranks ||
         spectrum.shape.product() * spectrum.element_bytes / ranks / ranks >= enough_bytes_for_a_pair;
}

/// The grid with the smallest largest box in all three pencil layouts, and then the squarest.
ProcessGrid best_pencil_grid(const Index3& shape, int ranks) {
  const auto rating = [&](ProcessGrid grid) {
    const auto largest = [&](int rows, int columns, int whole) {
      return static_cast<double>(divide_up(shape[rows], grid.rows) * divide_up(shape[columns], grid.columns) *
                                 shape[whole]);
    };
    const double work = largest(0, 1, 2) + largest(0, 2, 1) + largest(1, 2, 0);
    // Loads within a few percent are as good as equal, and fewer peers then matter more.
    const double imbalance = work * ranks / (3.0 * static_cast<double>(shape.product()));
    return std::tuple{static_cast<Index>(imbalance * 10), grid.rows + grid.columns};
  };
  ProcessGrid best{1, ranks};
  for (int rows = 2; rows <= ranks; ++rows) {
    if (ranks % rows == 0 && rating({rows, ranks / rows}) < rating(best)) best = {rows, ranks / rows};
  }
  return best;
}

/// The process grid of boxes that are x-pencils in row-major order of ranks.
std::optional<ProcessGrid> grid_of(const Side& side) {
  if (!holds_lines(side.boxes, side.shape, x_axis)) return std::nullopt;
  std::set<Index> first_planes;
  for (const Box& box : side.boxes) first_planes.insert(box.start[z_axis]);
  const auto ranks = static_cast<int>(side.boxes.size());
  const auto rows = static_cast<int>(first_planes.size());
  if (rows == 1 || rows == ranks || ranks % rows != 0) return std::nullopt;
  return ProcessGrid{rows, ranks / rows};
}

void make_dense(Side& side) {
  side.strides.clear();
  for (const Box& box : side.boxes) side.strides.push_back(box.empty() ? Index3{} : dense_strides(box.shape));
}

void choose_free_output(Problem& problem) {
  const Index3& shape = problem.output.shape;
  std::vector<Layout> candidates{problem.output.boxes};
  for (const int cut : {y_axis, z_axis}) {
    if (!problem.allows_slabs || shape[cut] < problem.ranks()) continue;
    candidates.push_back(cut_slabs(shape, cut, problem.ranks(), problem.weights));
  }
  candidates.push_back(cut_grid(shape, y_axis, x_axis, problem.pencil_grid, problem.weights));
  candidates.push_back(cut_grid(shape, z_axis, x_axis, problem.pencil_grid, problem.weights));

  const auto crossings = [&](const Layout& output) {
    problem.output.boxes = output;
    make_dense(problem.output);
    return choose_route(problem, false).crossings;
  };
  problem.output.boxes = *std::ranges::min_element(candidates, {}, crossings);
  make_dense(problem.output);
}

}  // namespace

std::string decompose(Problem& problem, const DecompositionWishes& wishes) {
  Side& input = problem.input;
  Side& output = problem.output;
  const int ranks = wishes.ranks;
  const bool output_is_given = !output.boxes.empty();
  const bool boxes_are_given = !input.boxes.empty() || output_is_given;
  const bool pencils = wishes.pencils || (wishes.grid && wishes.grid->columns > 1);
  problem.allows_slabs = wishes.slabs || (!pencils && slab_messages_are_large(output, ranks));

  std::optional<ProcessGrid> grid = wishes.grid;
  if (!grid && boxes_are_given) grid = grid_of(input.boxes.empty() ? output : input);
  problem.pencil_grid = grid ? *grid : best_pencil_grid(output.shape, ranks);

  std::string name = "given boxes";
  if (!boxes_are_given) {
    const bool slabs_fit =
        problem.allows_slabs && ranks <= std::min(output.shape[z_axis], output.shape[y_axis]);
    const bool slabs = wishes.slabs || (!wishes.grid && slabs_fit);
    const ProcessGrid chosen = slabs ? ProcessGrid{ranks, 1} : problem.pencil_grid;
    name = slabs ? "slabs" : "pencils " + std::to_string(chosen.rows) + "x" + std::to_string(chosen.columns);
    input.boxes = cut_grid(input.shape, z_axis, y_axis, chosen);
    output.boxes = cut_grid(output.shape, z_axis, y_axis, chosen);
  } else {
    if (input.boxes.empty()) input.boxes = with_shape(output.boxes, output.shape, input.shape);
    if (output.boxes.empty()) output.boxes = with_shape(input.boxes, input.shape, output.shape);
    // A rank that was given less data is meant to do less of the work in between, too.
    for (const Box& box : input.boxes) problem.weights.push_back(static_cast<double>(box.size()));
  }
  if (input.strides.empty()) make_dense(input);
  if (output.strides.empty()) make_dense(output);
  if (wishes.free_output && !output_is_given) choose_free_output(problem);
  return name;
}

SuggestedLayouts fit_to_speeds(const Problem& problem, std::span<const double> speeds) {
  const auto fitted = [&](const Side& side) {
    std::vector<int> cut_axes;
    for (int axis = 0; axis < 3; ++axis) {
      if (!holds_lines(side.boxes, side.shape, axis)) cut_axes.push_back(axis);
    }
    if (cut_axes.size() <= 1) {
      return cut_slabs(side.shape, cut_axes.empty() ? z_axis : cut_axes[0], problem.ranks(), speeds);
    }
    return cut_grid(side.shape, cut_axes[0], cut_axes[1], problem.pencil_grid, speeds);
  };
  return {fitted(problem.input), fitted(problem.output)};
}

}  // namespace poolfft::tasks
