// solver_channel: the Poisson solve of examples/channel.f90 at 128x192x256, beside FFTW with transposes.
#include <fftw3-mpi.h>

#include <poolfft/poolfft.hpp>

#include "bench/harness/widest_vectors.hpp"
#include "turns.hpp"

namespace poolfft::bench {
namespace {

using Complex = std::complex<double>;

constexpr Index nz = 128;
constexpr Index ny = 192;
constexpr Index nx = 256;
constexpr Index half = nx / 2 + 1;

/// Thomas's algorithm on `count` neighbouring lines, whose rows are `stride` apart. It also divides by the
/// gain.
POOLFFT_WIDEST_VECTORS void solve_lines(Complex* first, Index stride, Index first_kx, Index count,
                                        double ky) {
  thread_local std::vector<double> table((nz + 1) * 2 * half);
  std::array<double, 2 * half> diagonal{};
  const std::array<double, 2 * half> zeros{};
  for (Index i = 0; i < 2 * count; ++i) {
    const Index kx = first_kx + i / 2;
    diagonal[i] = ky * ky + static_cast<double>(kx * kx);
  }
  const auto row = [&](Index z) { return reinterpret_cast<double*>(first + z * stride); };
  for (Index z = 0; z < nz; ++z) {
    const auto below = static_cast<double>(100 + z);
    const auto above = static_cast<double>(101 + z);
    double* const values = row(z);
    double* const upper = &table[(z + 1) * 2 * half];
    const double* const last = z > 0 ? row(z - 1) : zeros.data();
#pragma omp simd
    for (Index i = 0; i < 2 * count; ++i) {
      const double pivot = -1 / (below * (1 + upper[i - 2 * half]) + above + diagonal[i]);
      upper[i] = above * pivot;
      values[i] = (values[i] * (1.0 / (ny * nx)) - below * last[i]) * pivot;
    }
  }
  for (Index z = nz - 2; z >= 0; --z) {
    double* const values = row(z);
    const double* const upper = &table[(z + 1) * 2 * half];
#pragma omp simd
    for (Index i = 0; i < 2 * count; ++i) values[i] -= upper[i] * values[i + 2 * stride];
  }
}

bool compare_channels() {
  const Runtime runtime{MPI_COMM_WORLD};
  const int ranks = runtime.ranks();
  if (nz % ranks != 0 || ny % ranks != 0) throw std::invalid_argument{"the ranks must divide 64"};
  const Plan<double> plan{runtime, {nz, ny, nx}, {.norm = Norm::none, .kinds = {AxisKind::none}}};
  auto source = plan.make_input();
  auto result = plan.make_input();
  auto their_result = plan.make_input();
  auto spectra = plan.make_outputs(2);

  fftw_init_threads();
  fftw_mpi_init();
  fftw_plan_with_nthreads(runtime.workers());
  const std::array<int, 2> plane{ny, nx};
  const auto planes = static_cast<int>(nz / ranks);
  auto* const slabs = reinterpret_cast<fftw_complex*>(spectra[0].data());
  fftw_plan forward = fftw_plan_many_dft_r2c(2, plane.data(), planes, source.data(), nullptr, 1, ny * nx,
                                             slabs, nullptr, 1, ny * half, FFTW_MEASURE);
  fftw_plan backward = fftw_plan_many_dft_c2r(2, plane.data(), planes, slabs, nullptr, 1, ny * half,
                                              their_result.data(), nullptr, 1, ny * nx, FFTW_MEASURE);
  const auto transposing = [&](Index rows, Index columns, int from) {
    return ranks == 1
               ? nullptr
               : fftw_mpi_plan_many_transpose(
                     rows, columns, 2 * half, FFTW_MPI_DEFAULT_BLOCK, FFTW_MPI_DEFAULT_BLOCK,
                     reinterpret_cast<double*>(spectra[from].data()),
                     reinterpret_cast<double*>(spectra[1 - from].data()), MPI_COMM_WORLD, FFTW_MEASURE);
  };
  fftw_plan there = transposing(nz, ny, 0);
  fftw_plan back = transposing(ny, nz, 1);
  for (Index i = 0; i < source.size(); ++i) source[i] = std::sin(static_cast<double>(i));

  const auto solve = whole_lines(0, movable([](const Tile& tile, auto modes) {
                                   const Box& box = tile.box();
                                   for (Index y = 0; y < box.shape[1]; ++y)
                                     solve_lines(modes.data() + y * modes.strides()[1], modes.strides()[0],
                                                 box.start[2], box.shape[2], tile.ky()[y]);
                                 }));
  const auto with_fftw = [&] {
    fftw_execute(forward);
    // One process needs no transposes.
    if (ranks > 1) fftw_execute(there);
#pragma omp parallel for num_threads(runtime.workers())
    for (Index y = 0; y < ny / ranks; ++y) {
      const auto ky = static_cast<double>(wavenumber(runtime.rank() * ny / ranks + y, ny));
      ranks > 1 ? solve_lines(&spectra[1][y * nz * half], half, 0, half, ky)
                : solve_lines(&spectra[0][y * half], ny * half, 0, half, ky);
    }
    if (ranks > 1) fftw_execute(back);
    fftw_execute(backward);
  };
  const std::vector<Way> ways{{"convolve", [&] { plan.convolve(source, result, solve); }},
                              {"FFTW", with_fftw}};
  for (const Way& way : ways) way.run();
  if (!agree(result.data(), their_result.data(), result.size())) return false;
  take_turns(ways, 15);
  return true;
}

}  // namespace
}  // namespace poolfft::bench

int main() try {
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
  const bool is_right = poolfft::bench::compare_channels();
  MPI_Finalize();
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
