// A runtime's settings, as the layers below the public interface take them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/injection/faults.hpp"
#include "runtime/platform/device_choice.hpp"
#include "scheduler/protocol/failure_detector.hpp"

namespace poolfft::runtime {

enum class TransportMode {
  automatic,
  shared,    ///< Never copies from or to another process's private memory.
  messages,  ///< Each rank is a node.
};

/// Checked, and the same on all ranks but for workers, devices, `simd_target` and `faults`.
struct ContextSettings {
  int workers = 0;
  std::string policy;
  TransportMode transport = TransportMode::automatic;
  int ranks_per_node = 0;
  int wave_buffers = 1;
  bool synchronous_sends = false;
  bool fftw_only = false;
  std::string simd_target;
  std::vector<Fault> faults;
  std::string statistics_path;
  std::string trace_path;
  DeviceRequest devices;
  Index device_memory = 0;
  /// Unset, MPI is asked.
  std::optional<bool> gpu_aware_mpi;
  scheduler::Timeouts timeouts;
};

}  // namespace poolfft::runtime
