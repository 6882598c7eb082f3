// The pencil model of Czechowski and others: three passes of line transforms, and two exchanges between them.
#pragma once

#include <string>

#include <poolfft/description.hpp>

#include "bench/model/machine.hpp"

namespace poolfft::model {

/// The transform that is modelled, and what runs it.
struct Workload {
  Index3 shape;
  ElementType type = ElementType::complex128;
  bool on_gpus = false;
  /// With `on_gpus`: the arrays lie there, and not on the host.
  bool arrays_on_gpus = false;
};

struct ClassicEstimate {
  double flops = 0;
  double bytes = 0;  ///< Of the grid's spectrum.
  // In seconds.
  double arithmetic = 0;
  double memory = 0;
  double network = 0;
  double bus = 0;

  /// Where nothing overlaps.
  [[nodiscard]] double seconds() const { return arithmetic + memory + network + bus; }
  /// The name of the largest term, and its seconds.
  [[nodiscard]] std::pair<std::string, double> bottleneck() const;
};

inline constexpr double default_memory_constant = 4;

/// A node's GPUs together, or its CPUs. Throws Error where it has none.
Processor node_processor(const Machine& machine, bool on_gpus);

/// `memory_constant` is the model's A: how often each element moves in a pass. Throws Error.
ClassicEstimate classic_estimate(const Machine& machine, const Workload& workload,
                                 double memory_constant = default_memory_constant);

}  // namespace poolfft::model
