#include <heffte.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const heffte::box3d<> world = {{0, 0, 0}, {3, 3, 3}};
  const std::array<int, 3> grid =
      heffte::proc_setup_min_surface(world, heffte::mpi::comm_size(MPI_COMM_WORLD));
  const heffte::box3d<> box = heffte::split_world(world, grid)[heffte::mpi::world_rank()];
  const heffte::fft3d<heffte::backend::fftw> fft(box, box, MPI_COMM_WORLD);
  const auto spectrum = fft.forward(std::vector<double>(fft.size_inbox(), 1));
  const bool is_right = spectrum[0].real() == (heffte::mpi::world_rank(0) ? 64 : 0);
  MPI_Finalize();
  return is_right ? 0 : 1;
}
