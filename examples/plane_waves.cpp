// The inner loop of a plane-wave code: H ψ = -∇²ψ / 2 + V ψ for many bands, and their density, in a box of
// 2π. A band is the coefficients of the plane waves within a sphere, and never exists as a whole grid.
#include <cmath>
#include <numbers>

#include "launch.hpp"

using namespace poolfft;

namespace {

using Complex = std::complex<double>;

constexpr Index n = 48;
constexpr double cutoff = 11.5;
constexpr Index bands = 16;

double occupation(Index band) { return 2 / (1 + std::exp(static_cast<double>(band) - 8)); }

/// Band b is a Gaussian that moves along x, and is 0 outside the sphere.
Complex coefficient(Index band, const Index3& k) {
  const auto squared = static_cast<double>(k[0] * k[0] + k[1] * k[1] + k[2] * k[2]);
  if (squared > cutoff * cutoff) return 0;
  return std::polar(std::exp(-squared / static_cast<double>(20 + band)),
                    0.1 * static_cast<double>(band * k[2]));
}

bool apply_hamiltonian(const Runtime& runtime) {
  // With this norm, backward is the plain sum of the waves.
  const Plan<Complex> plan{runtime, {n, n, n}, {.norm = Norm::forward, .sphere = Sphere{cutoff}}};
  std::vector<Array<Complex>> psi = plan.make_outputs(bands);
  std::vector<Array<Complex>> h_psi = plan.make_outputs(bands);
  for (Index band = 0; band < bands; ++band) {
    for (const Point mode : plan.output_points()) psi[band][mode.offset] = coefficient(band, mode.wavenumber);
  }
  std::vector<double> potential(plan.input_box().size());
  std::vector<double> density(potential.size());
  for (const Point point : plan.input_points()) {
    const auto at = [&](int axis) {
      return 2 * std::numbers::pi * static_cast<double>(point.index[axis]) / n;
    };
    potential[point.offset] = 2 * std::cos(at(0)) + 4 * std::cos(at(1) + 2 * at(2));
  }

  const auto in_space = [](const Tile& tile, auto wave, auto v, auto rho) {
    const double weight = occupation(tile.batch_index());
    for (const Row row : tile) {
      for (Index i = 0; i < tile.row_length(); ++i) {
        rho[row][i] += weight * std::norm(wave[row][i]);
        wave[row][i] *= v[row][i];
      }
    }
  };
  const auto add_kinetic = [](const Tile& tile, auto wave, auto result) {
    for (Index i = 0; i < tile.row_length(); ++i) {
      const double squared =
          tile.kz()[i] * tile.kz()[i] + tile.ky()[i] * tile.ky()[i] + tile.kx()[i] * tile.kx()[i];
      result.data()[i] += squared / 2 * wave.data()[i];
    }
  };
  Graph graph{runtime};
  graph.through_space_batch(plan, psi, h_psi,
                            with_arrays(movable(in_space), reads(potential), writes(density)));
  for (Index band = 0; band < bands; ++band)
    graph.apply(plan.output_domain(), add_kinetic, reads(psi[band]), writes(h_psi[band]));
  const Reduction charge = graph.reduce(
      Combine::sum, plan.input_domain(),
      [](const Tile& tile, auto rho) {
        double sum = 0;
        for (const Row row : tile) {
          for (Index i = 0; i < tile.row_length(); ++i) sum += rho[row][i];
        }
        return sum / (n * n * n);
      },
      reads(density));
  runtime.submit(graph).wait();

  // Each cosine of the potential couples a wave to two others, and Parseval's theorem gives the charge.
  double error = 0;
  double expected_charge = 0;
  for (Index band = 0; band < bands; ++band) {
    for (const Point mode : plan.output_points()) {
      const Index3& k = mode.wavenumber;
      const auto near = [&](Index z, Index y, Index x) {
        return coefficient(band, {k[0] + z, k[1] + y, k[2] + x}) +
               coefficient(band, {k[0] - z, k[1] - y, k[2] - x});
      };
      const auto squared = static_cast<double>(k[0] * k[0] + k[1] * k[1] + k[2] * k[2]);
      const Complex expected = squared / 2 * coefficient(band, k) + near(1, 0, 0) + 2.0 * near(0, 1, 2);
      error += std::abs(h_psi[band][mode.offset] - expected);
    }
    for (const Point point : Points{{{}, {25, 25, 25}}, {}, {25, 25, 25}})
      expected_charge += occupation(band) * std::norm(coefficient(band, point.wavenumber));
  }
  if (runtime.rank() == 0) {
    std::printf("%lld modes in each band, charge %.9f\n", static_cast<long long>(plan.spectrum_shape()[2]),
                charge.value());
  }
  return error < 1e-9 && std::abs(charge.value() / expected_charge - 1) < 1e-12;
}

}  // namespace

int main() { return launch(apply_hamiltonian); }
