// What to time, and how.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include <poolfft/description.hpp>
#include <poolfft/options.hpp>

namespace poolfft::bench {

enum class Workload {
  transform,     ///< One forward transform.
  convolution,   ///< Of real doubles.
  taylor_green,  ///< One RK4 step, in real doubles.
  batch,         ///< Forward transforms of several fields, out of place.
};

constexpr const char* name_of(Workload workload) {
  return std::array{"transform", "convolution", "taylor-green", "batch"}[static_cast<std::size_t>(workload)];
}

struct Problem {
  Index3 shape;
  ElementType type = ElementType::complex128;
  bool in_place = true;
  /// Plain memory of the caller, instead of arrays from the plan.
  bool host_arrays = false;
  PlanOptions plan{};
  /// Memory from cudaMalloc.
  bool device_arrays = false;
  Workload workload = Workload::transform;

  [[nodiscard]] const char* arrays_name() const {
    if (device_arrays) return "device";
    return host_arrays ? "host" : "library";
  }

  [[nodiscard]] bool is_flat() const { return shape[0] == 1 || shape[1] == 1 || shape[2] == 1; }
};

/// Busy threads that share one worker's core.
struct Load {
  int rank = 0;
  int worker = 0;
  int threads = 1;
};

struct Settings {
  RuntimeOptions runtime{};
  /// Names from `peer_names()`. Without a list, all that this build has and that fit the job.
  std::optional<std::vector<std::string>> peers{};
  /// Further policies under which poolfft runs as its own peer.
  std::vector<std::string> versus_policies{};
  /// Further lists of devices, likewise.
  std::vector<std::string> versus_devices{};
  bool suggested_boxes = false;
  std::vector<Load> loads{};
  /// 0 takes as many as fit in `seconds`.
  int rounds = 0;
  double seconds = 3;
  /// A file that keeps FFTW's planning between runs.
  std::string fftw_wisdom{};
};

}  // namespace poolfft::bench
