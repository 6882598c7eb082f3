#include "tasks/layout.hpp"

#include <cmath>
#include <numeric>

#include <poolfft/error.hpp>

#include "tasks/tiling.hpp"
#include "tasks/wording.hpp"

namespace poolfft::tasks {
namespace {

/// The `parts + 1` boundaries of the shares of `length` points.
std::vector<Index> cuts(Index length, int parts, std::span<const double> weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<Index> boundaries(parts + 1, length);
  double before = 0;
  for (int part = 0; part < parts; ++part) {
    if (total > 0) {
      boundaries[part] = std::llround(static_cast<double>(length) * before / total);
      before += weights[part];
    } else {
      boundaries[part] = part * (length / parts) + std::min<Index>(part, length % parts);
    }
  }
  return boundaries;
}

bool lies_within(const Box& box, const Index3& shape) {
  for (int axis = 0; axis < 3; ++axis) {
    if (box.start[axis] < 0 || box.start[axis] > shape[axis] - box.shape[axis]) return false;
  }
  return true;
}

Index points_held(const Layout& layout, const Box& region) {
  Index points = 0;
  for (const Box& box : layout) {
    if (!box.empty()) points += intersection(box, region).size();
  }
  return points;
}

/// A box that nobody holds, for disjoint boxes that leave some of `region` out.
Box find_gap(const Layout& layout, const Box& region) {
  for (const Box& box : layout) {
    if (box.empty() || intersection(box, region).empty()) continue;
    // Splitting at this box's faces ends at a part that is wholly held or wholly free.
    for (int axis = 0; axis < 3; ++axis) {
      for (const Index face : {box.start[axis], box.end(axis)}) {
        if (face <= region.start[axis] || face >= region.end(axis)) continue;
        Box low = region;
        Box high = region;
        low.shape[axis] = face - region.start[axis];
        high.start[axis] = face;
        high.shape[axis] = region.end(axis) - face;
        return find_gap(layout, points_held(layout, low) < low.size() ? low : high);
      }
    }
  }
  return region;
}

void refuse_gap(const Layout& layout, const Index3& shape, const std::string& name) {
  const Box gap = find_gap(layout, {{}, shape});
  const Box surroundings{{gap.start[0] - 1, gap.start[1] - 1, gap.start[2] - 1},
                         {gap.shape[0] + 2, gap.shape[1] + 2, gap.shape[2] + 2}};
  std::vector<int> neighbours;
  for (std::size_t rank = 0; rank < layout.size(); ++rank) {
    if (layout[rank].empty() || intersection(layout[rank], surroundings).empty()) continue;
    neighbours.push_back(static_cast<int>(rank));
  }
  throw Error(ErrorKind::argument,
              "no rank's " + name + " box holds " + to_string(gap) + " of the " + to_string(shape) + " grid" +
                  (neighbours.empty() ? "" : "; the gap lies next to " + readable_ranks(neighbours)),
              neighbours);
}

}  // namespace

Layout cut_grid(const Index3& shape, int row_axis, int column_axis, ProcessGrid grid,
                std::span<const double> weights) {
  const auto weights_in = [&](int row) {
    return weights.empty() ? weights : weights.subspan(std::size_t{1} * row * grid.columns, grid.columns);
  };
  std::vector<double> row_weights(grid.rows);
  for (int row = 0; row < grid.rows; ++row) {
    row_weights[row] = std::accumulate(weights_in(row).begin(), weights_in(row).end(), 0.0);
  }
  const std::vector<Index> row_cuts = cuts(shape[row_axis], grid.rows, row_weights);

  Layout layout;
  for (int row = 0; row < grid.rows; ++row) {
    const std::vector<Index> column_cuts = cuts(shape[column_axis], grid.columns, weights_in(row));
    for (int column = 0; column < grid.columns; ++column) {
      Box box{{}, shape};
      box.start[row_axis] = row_cuts[row];
      box.shape[row_axis] = row_cuts[row + 1] - row_cuts[row];
      box.start[column_axis] = column_cuts[column];
      box.shape[column_axis] = column_cuts[column + 1] - column_cuts[column];
      layout.push_back(box);
    }
  }
  return layout;
}

Layout cut_slabs(const Index3& shape, int axis, int ranks, std::span<const double> weights) {
  return cut_grid(shape, axis, (axis + 1) % 3, {ranks, 1}, weights);
}

Layout with_extent(Layout layout, int axis, Index from, Index to) {
  for (Box& box : layout) {
    // An empty box may start anywhere, also where this arithmetic would overflow.
    if (box.start[axis] < 0 || box.start[axis] > from - box.shape[axis]) continue;
    const Index end = divide_up(box.end(axis) * to, from);
    box.start[axis] = divide_up(box.start[axis] * to, from);
    box.shape[axis] = end - box.start[axis];
  }
  return layout;
}

Layout with_shape(Layout layout, const Index3& from, const Index3& to) {
  for (int axis = 0; axis < 3; ++axis) layout = with_extent(std::move(layout), axis, from[axis], to[axis]);
  return layout;
}

bool holds_lines(const Layout& layout, const Index3& shape, int axis) {
  return std::ranges::all_of(layout,
                             [&](const Box& box) { return box.empty() || box.shape[axis] == shape[axis]; });
}

bool same_points(const Layout& a, const Layout& b) {
  return std::ranges::equal(a, b,
                            [](const Box& x, const Box& y) { return x == y || (x.empty() && y.empty()); });
}

Index3 largest_extents(const Layout& layout) {
  Index3 extents;
  for (const Box& box : layout) {
    for (int axis = 0; axis < 3 && !box.empty(); ++axis)
      extents[axis] = std::max(extents[axis], box.shape[axis]);
  }
  return extents;
}

void check_tiling(const Layout& layout, const Index3& shape, const std::string& name) {
  std::vector<int> holders;
  for (int rank = 0; rank < static_cast<int>(layout.size()); ++rank) {
    const Box& box = layout[rank];
    const std::string whose = "rank " + std::to_string(rank) + "'s " + name + " box ";
    if (std::ranges::min(box.shape) < 0) {
      throw Error(ErrorKind::argument, whose + "has the negative shape " + to_string(box.shape), {rank});
    }
    if (box.empty()) continue;
    if (!lies_within(box, shape)) {
      constexpr Index printable = Index{1} << 60;
      const bool fits = std::ranges::max(box.start) < printable && std::ranges::max(box.shape) < printable;
      throw Error(ErrorKind::argument,
                  whose + (fits ? to_string(box) + " " : "") + "reaches outside the " + to_string(shape) +
                      " grid, whose indices count from 0",
                  {rank});
    }
    holders.push_back(rank);
  }

  // In order of their first plane, a box can meet only those that start before it ends.
  std::ranges::stable_sort(holders, {}, [&](int rank) { return layout[rank].start[0]; });
  for (auto a = holders.begin(); a != holders.end(); ++a) {
    for (auto b = a + 1; b != holders.end() && layout[*b].start[0] < layout[*a].end(0); ++b) {
      const Box common = intersection(layout[*a], layout[*b]);
      if (common.empty()) continue;
      const std::vector<int> ranks{std::min(*a, *b), std::max(*a, *b)};
      throw Error(ErrorKind::argument,
                  "the " + name + " boxes of rank " + std::to_string(ranks[0]) + " and rank " +
                      std::to_string(ranks[1]) + " overlap in " + to_string(common),
                  ranks);
    }
  }
  if (points_held(layout, {{}, shape}) < shape.product()) refuse_gap(layout, shape, name);
}

}  // namespace poolfft::tasks
