// A spectrum that is a list of modes. Those with the same wavenumbers along y and x form a stick.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "tasks/layout.hpp"

namespace poolfft::tasks {

struct Stick {
  Index y = 0;
  Index x = 0;
  Index modes = 0;
};

/// Modes are given by their wavenumbers, which lie in the range of `poolfft::wavenumber`. Along x they are
/// from 0 on in a real plan.
struct Packing {
  /// Of one of this rank's modes.
  struct Place {
    Index offset = 0;  ///< In the packed array.
    /// In the shortened spectrum of `span[0]` modes.
    std::int32_t z = 0;
    /// A real plan needs its mirror image too, and no rank has that.
    bool stands_for_two = false;
  };

  /// The fewest lowest wavenumbers along each axis that hold all modes.
  Index3 span;
  /// For the sticks of all ranks in order: y and x in the shortened spectrum of `span` modes.
  std::vector<std::array<std::int32_t, 2>> sticks;
  /// Each rank's range of them along x.
  Layout stick_boxes;
  Layout mode_boxes;

  // Only this rank's are known.
  Index first_stick = 0;
  /// Where the places of each stick begin, and those of the last one end.
  std::vector<Index> stick_starts;
  std::vector<Place> places;
  std::vector<Index3> wavenumbers;  ///< In the array's order.
};

/// The modes k with |Σ (k[a] + shift[a]) basis[a]| <= cutoff.
struct Ellipsoid {
  double cutoff = 0;
  std::array<double, 3> shift{};
  std::array<std::array<double, 3>, 3> basis{};
};

/// The order of the modes does not depend on `ranks`. A real plan keeps one of each two mirror images. Throws
/// Error.
Packing pack_sphere(const Index3& shape, bool is_real, const Ellipsoid& sphere, int rank, int ranks);

/// From indices or wavenumbers. Throws an Error that names one that is out of range or listed twice.
std::vector<Index3> checked_modes(const Index3& shape, bool is_real, std::span<const Index3> listed);

std::vector<Stick> sticks_of(std::span<const Index3> modes);

/// Those whose mirror image would lie in the half spectrum of a real plan too.
std::vector<Index3> modes_with_mirrors(const Index3& shape, std::span<const Index3> modes);

struct ListedModes {
  std::vector<Index3> own;
  std::vector<std::vector<Stick>> sticks;  ///< `sticks_of` each rank.
  Index highest_z = 0;                     ///< The largest magnitude on any rank.
  std::vector<Index3> with_mirrors;        ///< Of all ranks, for a real plan.
};

/// Throws an Error that names a stick of two ranks.
Packing pack_list(const Index3& shape, bool is_real, ListedModes modes, int rank);

}  // namespace poolfft::tasks
