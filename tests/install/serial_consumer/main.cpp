#include <poolfft.h>

#include <fstream>

#include <poolfft/poolfft.hpp>

#ifdef MPI_VERSION
#error "MPI's header was included"
#endif

int main() {
  const poolfft::Runtime runtime{{.workers = 2}};
  const poolfft::Plan<double> plan{runtime, {64, 64, 64}};
  auto field = plan.make_input();
  auto spectrum = plan.make_output();
  field[0] = 3;
  plan.forward(field, spectrum);
  const bool is_right =
      std::abs(spectrum[100] - 3.0) < 1e-12 && runtime.info().versions.at("MPI") == "not loaded";
  std::string mappings;
  std::getline(std::ifstream{"/proc/self/maps"}, mappings, '\0');
  return is_right && mappings.find("libpoolfft") != std::string::npos &&
                 mappings.find("libmpi") == std::string::npos
             ? 0
             : 1;
}
