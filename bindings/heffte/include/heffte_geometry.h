// Boxes, and ways to share one among ranks.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <ostream>
#include <stdexcept>
#include <string>
#include <vector>

namespace heffte {

/// Both corners belong to it. `order` lists the dimensions from the fastest in memory to the slowest.
template <class index = int>
struct box3d {
  box3d(std::array<index, 3> first, std::array<index, 3> last, std::array<int, 3> layout = {{0, 1, 2}})
      : low(first),
        high(last),
        size{{last[0] - first[0] + 1, last[1] - first[1] + 1, last[2] - first[2] + 1}},
        order(layout) {}

  /// A plane. As a template, it gives way to the constructor above where braces would fit both.
  template <class = void>
  box3d(std::array<index, 2> first, std::array<index, 2> last, std::array<int, 2> layout = {{0, 1}})
      : box3d(std::array<index, 3>{{first[0], first[1], 0}}, std::array<index, 3>{{last[0], last[1], 0}},
              std::array<int, 3>{{layout[0], layout[1], 2}}) {}

  bool empty() const { return *std::min_element(size.begin(), size.end()) < 1; }
  long long count() const { return empty() ? 0 : 1LL * size[0] * size[1] * size[2]; }
  bool is2d() const { return std::find(size.begin(), size.end(), 1) != size.end(); }
  bool ordered_same_as(const box3d& other) const { return order == other.order; }
  int find_order(int dimension) const {
    return static_cast<int>(std::find(order.begin(), order.end(), dimension) - order.begin());
  }
  index osize(int place) const { return size[order[place]]; }

  /// The points of both.
  box3d collide(const box3d& other) const {
    std::array<index, 3> first = low;
    std::array<index, 3> last = high;
    for (int dimension = 0; dimension < 3; ++dimension) {
      first[dimension] = std::max(first[dimension], other.low[dimension]);
      last[dimension] = std::min(last[dimension], other.high[dimension]);
    }
    return box3d(first, last, order);
  }

  /// The spectrum of this box of reals, halved along `dimension`.
  box3d r2c(int dimension) const {
    std::array<index, 3> last = high;
    if (!empty()) last.at(dimension) = low.at(dimension) + size.at(dimension) / 2;
    return box3d(low, last, order);
  }

  bool operator==(const box3d& other) const { return low == other.low && high == other.high; }
  bool operator!=(const box3d& other) const { return !(*this == other); }

  std::array<index, 3> low;
  std::array<index, 3> high;
  std::array<index, 3> size;
  std::array<int, 3> order;
};

template <class index>
std::ostream& operator<<(std::ostream& out, const box3d<index>& box) {
  for (int dimension = 0; dimension < 3; ++dimension)
    out << (dimension == 0 ? "[" : ", ") << box.low[dimension] << ".." << box.high[dimension];
  return out << "]";
}

template <class index = int>
using box2d = box3d<index>;

/// Dimension 0 varies fastest in the list. Where a length does not divide evenly, the first boxes are longer.
template <class index>
std::vector<box3d<index>> split_world(const box3d<index>& world, const std::array<int, 3>& grid) {
  if (*std::min_element(grid.begin(), grid.end()) < 1)
    throw std::invalid_argument("split_world: a grid needs at least one rank along each dimension");
  std::vector<box3d<index>> boxes;
  for (int rank = 0; rank < grid[0] * grid[1] * grid[2]; ++rank) {
    std::array<index, 3> first = world.low;
    std::array<index, 3> last = world.low;
    for (int dimension = 0, rest = rank; dimension < 3; rest /= grid[dimension++]) {
      const index place = rest % grid[dimension];
      const index least = world.size[dimension] / grid[dimension];
      const index longer = world.size[dimension] % grid[dimension];
      first[dimension] += place * least + std::min(place, longer);
      last[dimension] = first[dimension] + least - (place < longer ? 0 : 1);
    }
    boxes.push_back(box3d<index>(first, last, world.order));
  }
  return boxes;
}

/// The two factors that are closest to each other, the smaller first.
inline std::array<int, 2> make_procgrid(int ranks) {
  int rows = 1;
  for (int factor = 2; factor <= ranks / factor; ++factor) rows = ranks % factor == 0 ? factor : rows;
  return {{rows, ranks / rows}};
}

/// The grid of ranks whose boxes have the least surface.
template <class index>
std::array<int, 3> proc_setup_min_surface(const box3d<index>& world, int ranks) {
  std::array<int, 3> best{{0, 0, 0}};
  long long least = -1;
  for (int x = 1; x <= ranks; ++x) {
    for (int y = 1; ranks % x == 0 && y <= ranks / x; ++y) {
      if (ranks / x % y != 0) continue;
      const int z = ranks / x / y;
      const long long width = world.size[0] / x;
      const long long height = world.size[1] / y;
      const long long depth = world.size[2] / z;
      const long long surface = width * height + height * depth + depth * width;
      if (std::min({width, height, depth}) < 1 || (least >= 0 && surface >= least)) continue;
      least = surface;
      best = {{x, y, z}};
    }
  }
  if (least < 0)
    throw std::invalid_argument("proc_setup_min_surface: no grid of " + std::to_string(ranks) +
                                " ranks gives each a part of the box");
  return best;
}

namespace mpi {

inline int comm_rank(MPI_Comm communicator) {
  int rank = 0;
  MPI_Comm_rank(communicator, &rank);
  return rank;
}

inline int comm_size(MPI_Comm communicator) {
  int size = 0;
  MPI_Comm_size(communicator, &size);
  return size;
}

inline bool world_rank(int rank) { return comm_rank(MPI_COMM_WORLD) == rank; }
inline int world_rank() { return comm_rank(MPI_COMM_WORLD); }

}  // namespace mpi
}  // namespace heffte
