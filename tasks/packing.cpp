#include "tasks/packing.hpp"

#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include <poolfft/error.hpp>

#include "tasks/operation.hpp"
#include "tasks/wording.hpp"

namespace poolfft::tasks {
namespace {

std::string text_of_mode(const Index3& mode) {
  return "(kz, ky, kx) = (" + std::to_string(mode[0]) + ", " + std::to_string(mode[1]) + ", " +
         std::to_string(mode[2]) + ")";
}

Index wrapped(Index wavenumber, Index length) { return wavenumber < 0 ? wavenumber + length : wavenumber; }

Index signed_wavenumber(Index wavenumber, Index length) {
  const Index index = wrapped(wavenumber, length);
  return index < (length + 1) / 2 ? index : index - length;
}

/// In the order of their sticks, and then as they are listed.
std::vector<Index> stick_order(std::span<const Index3> modes) {
  std::vector<Index> order(modes.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) {
    return std::pair{modes[a][1], modes[a][2]} < std::pair{modes[b][1], modes[b][2]};
  });
  return order;
}

/// All but this rank's places.
Packing with_sticks(const Index3& shape, bool is_real, const std::vector<std::vector<Stick>>& of_ranks,
                    Index highest_z, int rank) {
  Packing packing;
  Index3 highest{highest_z, 0, 0};
  for (const std::vector<Stick>& sticks : of_ranks) {
    for (const Stick& stick : sticks)
      highest = {highest_z, std::max(highest[1], std::abs(stick.y)), std::max(highest[2], std::abs(stick.x))};
  }
  for (int axis = 0; axis < 3; ++axis) packing.span[axis] = std::min(shape[axis], 2 * highest[axis] + 1);
  if (is_real) packing.span[x_axis] = highest[x_axis] + 1;

  Index modes = 0;
  for (const std::vector<Stick>& sticks : of_ranks) {
    if (std::ssize(packing.stick_boxes) == rank) packing.first_stick = std::ssize(packing.sticks);
    const auto range = [](Index first, Index count) {
      return count > 0 ? Box{{0, 0, first}, {1, 1, count}} : Box{};
    };
    packing.stick_boxes.push_back(range(std::ssize(packing.sticks), std::ssize(sticks)));
    const Index first_mode = modes;
    for (const Stick& stick : sticks) {
      packing.sticks.push_back({static_cast<std::int32_t>(wrapped(stick.y, packing.span[y_axis])),
                                static_cast<std::int32_t>(wrapped(stick.x, packing.span[x_axis]))});
      modes += stick.modes;
    }
    packing.mode_boxes.push_back(range(first_mode, modes - first_mode));
  }
  if (modes == 0) throw Error(ErrorKind::argument, "the packed spectrum has no modes");
  packing.stick_starts = {0};
  for (const Stick& stick : of_ranks[rank])
    packing.stick_starts.push_back(packing.stick_starts.back() + stick.modes);
  return packing;
}

void add_place(Packing& packing, Index offset, bool stands_for_two) {
  packing.places.push_back(
      {offset, static_cast<std::int32_t>(wrapped(packing.wavenumbers[offset][z_axis], packing.span[z_axis])),
       stands_for_two});
}

class SphereOfModes {
 public:
  struct Column {
    Stick stick;
    Index lowest_z = 0;
  };

  SphereOfModes(const Index3& shape, bool is_real, const Ellipsoid& sphere)
      : shape_(shape), is_real_(is_real), sphere_(sphere) {
    // An axis of one point has only the wavenumber 0.
    for (int a = 0; a < 3; ++a) {
      for (int b = 0; b < 3; ++b) {
        metric_[a][b] = shape[a] > 1 && shape[b] > 1 ? dot(sphere.basis[a], sphere.basis[b]) : a == b ? 1 : 0;
      }
    }
    const double finite = sphere.cutoff + dot(sphere.shift, sphere.shift) + determinant();
    if (!std::isfinite(finite) || sphere.cutoff < 0)
      throw Error(ErrorKind::argument, "the sphere needs finite numbers, and a cutoff of 0 or more");
    if (determinant() <= 1e-12 * metric_[0][0] * metric_[1][1] * metric_[2][2])
      throw Error(ErrorKind::argument, "the vectors of the sphere's basis must be independent");
    if (is_real && dot(sphere.shift, sphere.shift) > 0)
      throw Error(ErrorKind::argument, "the sphere of a real plan must be symmetric, and so takes no shift");
  }

  [[nodiscard]] std::vector<Column> columns() const {
    std::vector<Column> found;
    const auto [first_y, last_y] = range_along(y_axis);
    const auto [first_x, last_x] = range_along(x_axis);
    for (Index y = first_y; y <= last_y; ++y) {
      for (Index x = is_real_ ? (y < 0 ? 1 : 0) : first_x; x <= last_x; ++x) {
        if (const Column column = column_at(y, x); column.stick.modes > 0) found.push_back(column);
      }
    }
    return found;
  }

 private:
  static double dot(const std::array<double, 3>& a, const std::array<double, 3>& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  }
  [[nodiscard]] double cofactor(int a, int b) const {
    const auto at = [&](int row, int column) { return metric_[row % 3][column % 3]; };
    return at(a + 1, b + 1) * at(a + 2, b + 2) - at(a + 1, b + 2) * at(a + 2, b + 1);
  }
  [[nodiscard]] double determinant() const {
    return dot(metric_[0], {cofactor(0, 0), cofactor(0, 1), cofactor(0, 2)});
  }

  [[noreturn]] void refuse(int axis) const {
    throw Error(ErrorKind::argument, "the sphere of cutoff " + exact_text(sphere_.cutoff) +
                                         " does not fit a grid of " + to_string(shape_) +
                                         ", whose wavenumbers along " + "zyx"[axis] + " reach ±" +
                                         std::to_string((shape_[axis] - 1) / 2));
  }

  [[nodiscard]] std::pair<Index, Index> range_along(int axis) const {
    if (shape_[axis] == 1) return {0, 0};
    const double reach =
        std::abs(sphere_.shift[axis]) + sphere_.cutoff * std::sqrt(cofactor(axis, axis) / determinant());
    if (reach > static_cast<double>(shape_[axis])) refuse(axis);
    return {-static_cast<Index>(reach) - 1, static_cast<Index>(reach) + 1};
  }

  [[nodiscard]] std::array<double, 3> vector_of(const Index3& mode) const {
    std::array<double, 3> sum{};
    for (int axis = 0; axis < 3; ++axis) {
      for (int part = 0; part < 3; ++part)
        sum[part] += (static_cast<double>(mode[axis]) + sphere_.shift[axis]) * sphere_.basis[axis][part];
    }
    return sum;
  }

  /// Rounding must not split a shell that lies on the surface.
  [[nodiscard]] bool holds(const Index3& mode) const {
    const std::array<double, 3> vector = vector_of(mode);
    return dot(vector, vector) <= sphere_.cutoff * sphere_.cutoff * (1 + 1e-12);
  }

  [[nodiscard]] Column column_at(Index y, Index x) const {
    auto [lowest, highest] = range_along(z_axis);
    if (shape_[z_axis] > 1) {
      const std::array<double, 3> base = vector_of({0, y, x});
      const double middle = -dot(base, sphere_.basis[z_axis]) / metric_[0][0];
      const double half = std::sqrt(std::max(
          0.0, middle * middle + (sphere_.cutoff * sphere_.cutoff - dot(base, base)) / metric_[0][0]));
      const auto within = [&](double z) {
        return static_cast<Index>(std::clamp(z, -2.0 * shape_[z_axis], 2.0 * shape_[z_axis]));
      };
      lowest = std::max(lowest, within(middle - half) - 2);
      highest = std::min(highest, within(middle + half) + 2);
    }
    if (is_real_ && y == 0 && x == 0) lowest = 0;
    while (lowest <= highest && !holds({lowest, y, x})) ++lowest;
    while (lowest <= highest && !holds({highest, y, x})) --highest;
    if (lowest > highest) return {};
    const Index3 farthest{std::max(-lowest, highest), std::abs(y), std::abs(x)};
    for (int axis = 0; axis < 3; ++axis) {
      if (farthest[axis] > (shape_[axis] - 1) / 2) refuse(axis);
    }
    return {{y, x, highest - lowest + 1}, lowest};
  }

  Index3 shape_;
  bool is_real_;
  Ellipsoid sphere_;
  std::array<std::array<double, 3>, 3> metric_{};
};

/// The numbers below `count` by their reversed bits. Any range of them is spread over the whole.
std::vector<Index> scattered_order(Index count) {
  std::vector<Index> order{0};
  for (auto step = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(count)) / 2); step > 0;
       step /= 2) {
    for (std::size_t place = 0, end = order.size(); place < end; ++place)
      order.push_back(order[place] + step);
  }
  std::erase_if(order, [&](Index number) { return number >= count; });
  return order;
}

}  // namespace

Packing pack_sphere(const Index3& shape, bool is_real, const Ellipsoid& sphere, int rank, int ranks) {
  const std::vector<SphereOfModes::Column> columns = SphereOfModes{shape, is_real, sphere}.columns();
  Index total = 0;
  Index highest_z = 0;
  for (const auto& [stick, lowest_z] : columns) {
    total += stick.modes;
    highest_z = std::max({highest_z, -lowest_z, lowest_z + stick.modes - 1});
  }
  // Long and short sticks are mixed, so that even shares of the modes are even shares of the sticks too.
  std::vector<std::vector<Stick>> of_ranks(ranks);
  std::vector<Index3> own;
  Index before = 0;
  for (const Index number : scattered_order(std::ssize(columns))) {
    const auto& [stick, lowest_z] = columns[number];
    const Index holder = (before + stick.modes / 2) * ranks / total;
    before += stick.modes;
    of_ranks[holder].push_back(stick);
    for (Index z = 0; z < stick.modes && holder == rank; ++z)
      own.emplace_back(lowest_z + z, stick.y, stick.x);
  }
  Packing packing = with_sticks(shape, is_real, of_ranks, highest_z, rank);
  packing.wavenumbers = std::move(own);
  for (Index offset = 0; offset < std::ssize(packing.wavenumbers); ++offset) {
    const Index3& mode = packing.wavenumbers[offset];
    add_place(packing, offset, is_real && mode[x_axis] == 0 && (mode[y_axis] != 0 || mode[z_axis] != 0));
  }
  return packing;
}

std::vector<Index3> checked_modes(const Index3& shape, bool is_real, std::span<const Index3> listed) {
  std::vector<Index3> modes;
  for (Index3 mode : listed) {
    for (int axis = 0; axis < 3; ++axis) {
      const bool is_halved = is_real && axis == x_axis;
      const Index lowest = is_halved ? 0 : -(shape[axis] / 2);
      const Index highest = is_halved ? shape[axis] / 2 : shape[axis] - 1;
      if (mode[axis] < lowest || mode[axis] > highest) {
        throw Error(ErrorKind::argument, "the listed mode " + text_of_mode(listed[modes.size()]) +
                                             " is out of range: along " + "zyx"[axis] + " it must be from " +
                                             std::to_string(lowest) + " to " + std::to_string(highest));
      }
      if (!is_halved) mode[axis] = signed_wavenumber(mode[axis], shape[axis]);
    }
    modes.push_back(mode);
  }
  std::vector<Index3> sorted = modes;
  std::sort(sorted.begin(), sorted.end());
  if (const auto twin = std::adjacent_find(sorted.begin(), sorted.end()); twin != sorted.end())
    throw Error(ErrorKind::argument, "the mode " + text_of_mode(*twin) + " is listed twice");
  return modes;
}

std::vector<Stick> sticks_of(std::span<const Index3> modes) {
  std::vector<Stick> sticks;
  for (const Index offset : stick_order(modes)) {
    const auto [z, y, x] = modes[offset];
    if (sticks.empty() || sticks.back().y != y || sticks.back().x != x) sticks.push_back({y, x});
    ++sticks.back().modes;
  }
  return sticks;
}

std::vector<Index3> modes_with_mirrors(const Index3& shape, std::span<const Index3> modes) {
  std::vector<Index3> found;
  std::copy_if(modes.begin(), modes.end(), std::back_inserter(found),
               [&](const Index3& mode) { return 2 * mode[x_axis] % shape[x_axis] == 0; });
  return found;
}

Packing pack_list(const Index3& shape, bool is_real, ListedModes modes, int rank) {
  std::map<std::pair<Index, Index>, int> holders;
  for (int holder = 0; holder < std::ssize(modes.sticks); ++holder) {
    for (const Stick& stick : modes.sticks[holder]) {
      const int first = holders.try_emplace({stick.y, stick.x}, holder).first->second;
      if (first == holder) continue;
      throw Error(ErrorKind::argument,
                  "rank " + std::to_string(first) + " and rank " + std::to_string(holder) +
                      " both list modes with (ky, kx) = (" + std::to_string(stick.y) + ", " +
                      std::to_string(stick.x) + "), but each such column must lie on one rank",
                  {first, holder});
    }
  }
  Packing packing = with_sticks(shape, is_real, modes.sticks, modes.highest_z, rank);
  packing.wavenumbers = std::move(modes.own);
  std::sort(modes.with_mirrors.begin(), modes.with_mirrors.end());
  const auto has_mirror = [&](const Index3& mode) {
    return std::binary_search(
        modes.with_mirrors.begin(), modes.with_mirrors.end(),
        Index3{signed_wavenumber(-mode[0], shape[0]), signed_wavenumber(-mode[1], shape[1]), mode[2]});
  };
  for (const Index offset : stick_order(packing.wavenumbers)) {
    const Index3& mode = packing.wavenumbers[offset];
    add_place(packing, offset, is_real && 2 * mode[x_axis] % shape[x_axis] == 0 && !has_mirror(mode));
  }
  return packing;
}

}  // namespace poolfft::tasks
