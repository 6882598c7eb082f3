#include "bench/model/projection.hpp"

#include <fmt/core.h>

#include <cmath>

#include <poolfft/error.hpp>

namespace poolfft::model {

Machine projected(Machine machine, double year) {
  if (machine.year == 0) throw Error(ErrorKind::argument, machine.name + " has no year to project from");
  const auto growth = [&](double doubling_years) {
    return std::exp2((year - machine.year) / doubling_years);
  };
  const double peak = growth(1.7);
  const double memory_rate = growth(3.0);
  const double cache = growth(2.0);
  const double link = growth(2.25);
  for (Processor* processor : {&machine.cpu, &machine.gpu}) {
    processor->peak *= peak;
    processor->cache_rate *= peak;
    processor->memory_rate *= memory_rate;
    processor->strided_rate *= memory_rate;
    processor->cache_bytes *= cache;
    processor->core_cache_bytes *= cache;
    processor->memory_bytes = 0;
    if (processor->peak > 0 && processor->cache_bytes < 1e3)
      throw Error(ErrorKind::argument,
                  fmt::format("{} would have no cache to speak of in {}", machine.name, year));
  }
  machine.link_rate *= link;
  machine.bus_rate *= link;
  machine.peer_rate *= link;
  machine.name = fmt::format("{}, projected to {}", machine.name, year);
  machine.year = year;
  return machine;
}

}  // namespace poolfft::model
