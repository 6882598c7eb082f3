// What to time, and how.
#pragma once

#include <algorithm>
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

inline constexpr std::array axis_kind_names{"periodic", "none", "dct1", "dct2", "dct3",
                                            "dct4",     "dst1", "dst2", "dst3", "dst4"};
constexpr const char* name_of(AxisKind kind) { return axis_kind_names[static_cast<std::size_t>(kind)]; }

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
  /// Grids in one array: one after the other, or point by point.
  Index fields = 1;
  bool interleaved = false;

  /// Reals stay real.
  [[nodiscard]] bool is_trigonometric() const { return std::ranges::max(plan.kinds) > AxisKind::none; }
  /// One dense grid, with a Fourier transform along each axis. All others run in one process only.
  [[nodiscard]] bool is_plain() const {
    return fields == 1 && !interleaved && !plan.input_strides &&
           std::ranges::max(plan.kinds) == AxisKind::periodic;
  }
  /// Of one transform.
  [[nodiscard]] Index transformed_points() const {
    Index points = 1;
    for (int axis = 0; axis < 3; ++axis) points *= plan.kinds[axis] == AxisKind::none ? 1 : shape[axis];
    return points;
  }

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
  /// oneMKL takes the code that it has for Intel's processors, whoever made this one.
  bool onemkl_claims_intel = true;
};

}  // namespace poolfft::bench
