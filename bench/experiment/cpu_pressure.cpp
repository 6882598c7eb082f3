#include "bench/experiment/cpu_pressure.hpp"

#include <algorithm>
#include <fstream>
#include <string>

namespace poolfft::experiment {

std::optional<double> CpuPressure::seconds_waited() {
  // Its first line is as "some avg10=1.12 avg60=0.87 avg300=4.75 total=4007634142", in microseconds.
  std::ifstream file{"/proc/pressure/cpu"};
  for (std::string word; file >> word;) {
    if (word.starts_with("total=")) return std::stod(word.substr(word.find('=') + 1)) * 1e-6;
  }
  return std::nullopt;
}

std::optional<double> CpuPressure::share() const {
  const std::optional<double> after = seconds_waited();
  if (!before_ || !after) return std::nullopt;
  return std::min(1.0, (*after - *before_) / stopwatch_.seconds());
}

}  // namespace poolfft::experiment
