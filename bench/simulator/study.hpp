// What the simulator is asked, and what it answers: plain data, which crosses to its module and back.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <poolfft/options.hpp>
#include <poolfft/plan.hpp>
#include <poolfft/statistics.hpp>

#include "bench/experiment/results.hpp"
#include "bench/model/machine.hpp"

namespace poolfft::simulator {

/// Each share of slow nodes with each policy is a case.
struct Study {
  model::Machine machine{};
  int ranks = 2;
  Index3 shape{};
  ElementType type = ElementType::complex128;
  PlanOptions plan{};
  bool backward = false;
  bool in_place = false;
  bool arrays_on_gpus = false;
  RuntimeOptions runtime{};
  /// None leaves it to `runtime`.
  std::vector<std::string> policies{};
  /// In percent of the nodes.
  std::vector<double> slow_nodes{0};
  double slowdown = 4;
  /// Later calls know the speeds that earlier ones measured.
  int calls = 1;
};

/// The last call of a case. All its times are simulated.
struct Finding {
  std::string decomposition;
  int nodes = 0;
  int slow_nodes = 0;
  Statistics statistics{};
  /// From the first rank's joining to the last one's leaving.
  double seconds = 0;
  /// Two bounds on that: the tasks' work over the speed of all workers, and the busiest link's bytes over its
  /// rate. For arrays on GPUs, the first is five sweeps of them.
  double work_seconds = 0;
  double link_seconds = 0;
  /// Of the first few workers.
  experiment::Timeline timeline{};
};

using Listener = std::function<void(const Finding&)>;

}  // namespace poolfft::simulator

/// Once in a process, since SimGrid can build only one platform. Throws Error.
extern "C" POOLFFT_API void poolfft_simulate(const poolfft::simulator::Study& study,
                                             const poolfft::simulator::Listener& listener);
