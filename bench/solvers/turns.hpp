// Times some ways to one result in turns, on MPI's world.
#pragma once

#include <fmt/core.h>
#include <mpi.h>

#include <array>
#include <complex>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "bench/harness/median.hpp"
#include "bench/harness/stopwatch.hpp"

namespace poolfft::bench {

struct Way {
  std::string name;
  std::function<void()> run;
};

/// Prints each one's median time, and that over the first one's.
inline void take_turns(const std::vector<Way>& ways, int rounds) {
  std::vector<std::vector<double>> seconds(ways.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t turn = 0; turn < ways.size(); ++turn) {
      const std::size_t way = round % 2 == 0 ? turn : ways.size() - 1 - turn;
      // The last one's threads may still be spinning.
      std::this_thread::sleep_for(std::chrono::milliseconds{15});
      MPI_Barrier(MPI_COMM_WORLD);
      const Stopwatch watch;
      ways[way].run();
      MPI_Barrier(MPI_COMM_WORLD);
      seconds[way].push_back(watch.seconds());
    }
  }
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (std::size_t way = 0; way < ways.size() && rank == 0; ++way) {
    const Median ratio = median_ratio(seconds[way], seconds[0]);
    const Interval interval = ratio.confidence.value_or(Interval{});
    fmt::print("{:32} {:8.2f} ms  {:.2f} ({:.2f} to {:.2f})\n", ways[way].name,
               1e3 * median_of(seconds[way]).value, ratio.value, interval.low, interval.high);
  }
}

/// On all ranks.
template <class A, class B>
bool agree(const A* values, const B* others, std::size_t count) {
  std::array<double, 2> squares{};
  for (std::size_t index = 0; index < count; ++index) {
    squares[0] += std::norm(values[index] - others[index]);
    squares[1] += std::norm(others[index]);
  }
  MPI_Allreduce(MPI_IN_PLACE, squares.data(), 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  const bool do_agree = squares[0] < 1e-24 * squares[1];
  if (!do_agree) fmt::print(stderr, "the results differ\n");
  return do_agree;
}

}  // namespace poolfft::bench
