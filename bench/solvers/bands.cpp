// solver_bands [N]: a potential applied to 64 bands on N^3 points, and their density, beside SpFFT.
#include <poolfft/poolfft.hpp>
#include <spfft/spfft.hpp>

#include "bench/harness/widest_vectors.hpp"
#include "turns.hpp"

namespace poolfft::bench {
namespace {

using Complex = std::complex<double>;

POOLFFT_WIDEST_VECTORS void act_on_band(Complex* wave, const double* potential, double* density,
                                        Index count) {
  auto* const parts = reinterpret_cast<double*>(wave);
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    density[i] += parts[2 * i] * parts[2 * i] + parts[2 * i + 1] * parts[2 * i + 1];
    parts[2 * i] *= potential[i];
    parts[2 * i + 1] *= potential[i];
  }
}

bool compare_bands(Index n) {
  constexpr Index bands = 64;
  const Runtime runtime{MPI_COMM_WORLD};
  const Plan<Complex> plan{
      runtime, {n, n, n}, {.norm = Norm::none, .sphere = Sphere{static_cast<double>(n) / 4}}};
  auto waves = plan.make_outputs(bands);
  auto results = plan.make_outputs(bands);
  const Index modes = plan.output_box().size();
  const Index planes = plan.input_box().shape[0];
  std::vector<Complex> their_results(bands * modes);
  std::vector<double> potential(planes * n * n);
  std::vector<double> density(potential.size());
  std::vector<double> their_density(potential.size());
  for (Index i = 0; i < bands * modes; ++i) waves[0][i] = std::polar(1.0, static_cast<double>(i * i));
  for (Index i = 0; i < std::ssize(potential); ++i) potential[i] = std::sin(static_cast<double>(i));

  const auto function = with_arrays(movable([](const Tile& tile, auto wave, auto v, auto rho) {
                                      for (const Row row : tile)
                                        act_on_band(wave[row], v[row], rho[row], tile.row_length());
                                    }),
                                    reads(potential), writes(density));
  Graph graph{runtime};
  graph.through_space_batch(plan, waves, results, function);
  const auto act_on_all_planes = [&](Complex* wave) {
#pragma omp parallel for num_threads(runtime.workers())
    for (Index z = 0; z < planes; ++z)
      act_on_band(wave + z * n * n, &potential[z * n * n], &their_density[z * n * n], n * n);
  };

  std::vector<int> triplets;
  for (const Point mode : plan.output_points()) {
    for (const int axis : {2, 1, 0}) triplets.push_back(static_cast<int>(mode.wavenumber[axis]));
  }
  const auto length = static_cast<int>(n);
  spfft::Transform theirs = runtime.ranks() == 1 ? spfft::Transform{runtime.workers(),
                                                                    SPFFT_PU_HOST,
                                                                    SPFFT_TRANS_C2C,
                                                                    length,
                                                                    length,
                                                                    length,
                                                                    static_cast<int>(modes),
                                                                    SPFFT_INDEX_TRIPLETS,
                                                                    triplets.data()}
                                                 : spfft::Transform{runtime.workers(),
                                                                    MPI_COMM_WORLD,
                                                                    SPFFT_EXCH_DEFAULT,
                                                                    SPFFT_PU_HOST,
                                                                    SPFFT_TRANS_C2C,
                                                                    length,
                                                                    length,
                                                                    length,
                                                                    static_cast<int>(planes),
                                                                    static_cast<int>(modes),
                                                                    SPFFT_INDEX_TRIPLETS,
                                                                    triplets.data()};
  const std::vector<Way> ways{
      {"one graph", [&] { runtime.submit(graph).wait(); }},
      {"SpFFT",
       [&] {
         for (Index band = 0; band < bands; ++band) {
           theirs.backward(reinterpret_cast<double*>(waves[band].data()), SPFFT_PU_HOST);
           act_on_all_planes(reinterpret_cast<Complex*>(theirs.space_domain_data(SPFFT_PU_HOST)));
           theirs.forward(SPFFT_PU_HOST, reinterpret_cast<double*>(&their_results[band * modes]));
         }
       }},
      {"a call for each band", [&] {
         for (Index band = 0; band < bands; ++band) plan.through_space(waves[band], results[band], function);
       }}};
  ways[0].run();
  ways[1].run();
  if (!agree(results[0].data(), their_results.data(), their_results.size()) ||
      !agree(density.data(), their_density.data(), density.size()))
    return false;
  take_turns(ways, 11);
  return true;
}

}  // namespace
}  // namespace poolfft::bench

int main(int count, char** words) try {
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
  const bool is_right = poolfft::bench::compare_bands(count > 1 ? std::stoi(words[1]) : 48);
  MPI_Finalize();
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
