// Options of runtimes, plans and calls. These structs only ever gain fields, at the end.
#pragma once

#include <array>
#include <functional>
#include <iterator>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <type_traits>

#include <poolfft/box.hpp>

namespace poolfft {

/// Which direction divides by the number of points N. The first three are NumPy's.
enum class Norm {
  backward,  ///< Forward is unscaled, backward divides by N.
  ortho,     ///< Both divide by sqrt(N).
  forward,   ///< Forward divides by N.
  none,      ///< Neither does, as in FFTW.
};

enum class Direction { forward, backward };

/// Whether the two axes of a plane run as one task.
enum class Fusion {
  automatic,  ///< By region: most planes are fused, and those that end the run are not.
  fused,
  unfused,
};

/// How a plan cuts the grid where the caller gives no boxes.
enum class Decomposition { automatic, slabs, pencils };

/// How hard a plan looks for its fastest form.
enum class Effort {
  estimate,  ///< Takes wisdom where there is some, and else rules of thumb.
  measure,   ///< Where there is no wisdom, times candidates on arrays of its own, and adds the result.
};

/// The transform along one axis. The cosine and sine transforms are those of `scipy.fft`, and `backward` is
/// their inverse.
enum class AxisKind { periodic, none, dct1, dct2, dct3, dct4, dst1, dst2, dst3, dst4 };

/// Values of `PlanOptions::grain` beside a number of lines.
namespace grain {
inline constexpr Index automatic = 0;
inline constexpr Index line = 1;
inline constexpr Index plane = -1;
inline constexpr Index stage = std::numeric_limits<Index>::max();
}  // namespace grain

/// Element strides as {z, y, x}, or nothing for a dense array.
struct Strides : std::optional<Index3> {
  constexpr Strides() = default;
  constexpr Strides(const Index3& strides) : optional(strides) {}  // NOLINT(google-explicit-constructor)
  template <class Integer>
  constexpr Strides(const std::array<Integer, 3>& strides)  // NOLINT(google-explicit-constructor)
      : optional(Index3{strides}) {}
  template <class Z, class Y, class X>
  constexpr Strides(Z z, Y y, X x) : optional(Index3{z, y, x}) {}
};

/// Each option is also a variable (`workers` is POOLFFT_WORKERS), which beats the value given here.
struct RuntimeOptions {
  /// CPU workers of this process, the calling thread included. 0 takes the cores that the launcher gave it.
  int workers = 0;
  /// "cpu", "cuda", "opencl", a list of these, or "all": the CPUs and every real GPU.
  std::string devices = "cpu";
  /// "z-first", "mixed", "owner", "static", one of StarPU's such as "lws", a registered name, or the path of
  /// a shared object.
  std::string policy = "z-first";
  /// "auto", "line", "plane", "stage" or a number of lines, for plans that leave it open.
  std::string grain = "auto";
  /// "auto"; "shared" never reads another process's private memory; "messages" makes each rank a node.
  std::string transport = "auto";
  /// Faults to inject, such as "slow:rank=1,factor=4".
  std::string inject{};
  /// A JSON file that gets the statistics of every run.
  std::string stats{};
  /// "auto", "fused" or "unfused", for plans that leave it open.
  std::string fusion = "auto";
  /// "auto", or "fftw" to leave the SIMD kernels out.
  std::string codelet = "auto";
  /// "auto", or a SIMD target such as "AVX2".
  std::string simd = "auto";
  /// Splits each node into pretend nodes of this many ranks. 0 keeps the real ones.
  int ranks_per_node = 0;
  /// The waves that a rank may have in flight between nodes.
  int wave_buffers = 8;
  /// Sends with MPI_Issend, to show that nothing relies on MPI's buffering.
  bool synchronous_sends = false;
  /// A file that gets a Chrome trace of all ranks.
  std::string trace{};
  /// Seconds of silence after which a rank that has joined a call counts as lost. 0 waits for ever.
  double timeout = 60;
  /// The same for a rank that has yet to join.
  double join_timeout = 0;
  /// Makes every plan resilient.
  bool resilient = false;
  /// The most bytes that poolfft uses on each device. 0 takes what is free.
  Index device_memory = 0;
  /// Settings from a command line, by name and as text: {"workers", "4"}. These beat the variables.
  std::map<std::string, std::string> flags{};
  /// A file that keeps the tuner's results for later plans. Only rank 0 opens it.
  std::string wisdom{};
  /// "estimate" or "measure", for plans that leave it at the first.
  std::string effort = "estimate";
  /// As in `PlanOptions`, for plans that leave them open.
  int waves = 0;
  Index block = 0;
  double tolerance = 0;
};

/// The modes whose wave vectors are at most `cutoff` long. That of the wavenumbers k is the sum of
/// (k[a] + shift[a]) * basis[a] over the axes {z, y, x}.
struct Sphere {
  double cutoff = 0;
  std::array<double, 3> shift{};  ///< A k-point, in units of the basis.
  std::array<std::array<double, 3>, 3> basis{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
};

/// This rank's modes in the order of its packed arrays, as {kz, ky, kx}: signed wavenumbers or indices. Only
/// the plan's constructor reads them.
struct ModeList {
  ModeList() = default;
  template <class Container, class = decltype(std::data(std::declval<const Container&>()))>
  ModeList(const Container& modes)  // NOLINT(google-explicit-constructor)
      : data(std::data(modes)), size(static_cast<Index>(std::size(modes))) {}

  const Index3* data = nullptr;
  Index size = 0;
};

struct PlanOptions {
  /// This rank's part of physical space and of the spectrum. Give each on all ranks or on none.
  /// Without boxes the plan chooses; with only one, the other is distributed the same way.
  std::optional<Box> input{};
  std::optional<Box> output{};
  Strides input_strides{};
  Strides output_strides{};
  /// The axis that a real plan halves: 0 is z, 2 is x.
  int real_axis = 2;
  Norm norm = Norm::backward;
  /// Lets calls out of place use their input as working space.
  bool overwrite_input = false;
  /// Lines in a task, or one of the `grain` constants.
  Index grain = grain::automatic;
  Fusion fusion = Fusion::automatic;
  Decomposition decomposition = Decomposition::automatic;
  /// P x Q ranks along z and y, for pencils. Zeros let the plan choose.
  std::array<int, 2> process_grid{};
  /// Lets the plan leave the spectrum wherever that saves an exchange. See `output_box()`.
  bool free_output = false;
  /// Calls finish although a rank dies or freezes. See `recovery()`.
  bool resilient = false;
  /// As {z, y, x}.
  std::array<AxisKind, 3> kinds{};
  /// Transforms physical space as if zeros extended it to this shape, and `backward` drops them. A 0 leaves
  /// its axis as it is.
  Index3 padded_shape{};
  /// Keeps only this many of the lowest wavenumbers, and `backward` takes the others for zero. A 0 keeps all.
  /// The spectrum is that of a grid of this shape: {mz, my, mx / 2 + 1} for a real plan.
  Index3 modes{};
  Effort effort = Effort::estimate;
  /// The time that tuning may take.
  double tuning_seconds = 10;
  /// The parts in which a stage crosses between nodes. With 1, messages and arithmetic do not overlap.
  /// 0 lets the plan choose.
  int waves = 0;
  /// The strided lines that a task takes side by side. 0 lets the plan choose.
  Index block = 0;
  /// The relative L2 error that a transform may have, so that it can send fewer bits between nodes. 0 takes
  /// the runtime's, and by default that is exact.
  double tolerance = 0;
  /// Where `modes` is an even m, a complex plan does as a real one: its value m / 2 stands for the
  /// wavenumbers m / 2 and -m / 2 together, as in `scipy.signal.resample`. Otherwise that is -m / 2 alone.
  bool split_nyquist = false;
  /// With one of these, the spectrum is packed: one row of modes, of which each rank has a range. The plan
  /// spreads a sphere evenly. Listed modes that differ only in kz must lie on one rank.
  std::optional<Sphere> sphere{};
  std::optional<ModeList> mode_list{};
};

/// What one call does otherwise than its plan.
struct CallOptions {
  std::optional<Norm> norm{};
  std::optional<bool> overwrite_input{};
  /// The stream that orders arrays in device memory. Host arrays ignore it.
  void* stream = nullptr;
  /// Called now and then on the calling thread, with this rank's share of the work done, from 0 to 1.
  std::function<void(double)> progress{};
  /// For a resilient plan, on all ranks or on none: writes any box of the call's source again, dense and
  /// row-major. The call then keeps no copy, and survives a loss from its first moment.
  std::function<void(const Box&, void*)> reload{};
};

}  // namespace poolfft
