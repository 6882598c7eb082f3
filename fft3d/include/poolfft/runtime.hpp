#pragma once

// A program that defines this needs nothing of MPI, and its runtimes are one process each.
#ifndef POOLFFT_NO_MPI
#include <mpi.h>
#endif

#include <map>
#include <memory>
#include <string>
#include <vector>

#include <poolfft/box.hpp>
#include <poolfft/export.hpp>
#include <poolfft/options.hpp>

namespace poolfft {

namespace detail {
struct RuntimeState;
struct RuntimeAccess;
#ifndef POOLFFT_NO_MPI
POOLFFT_API MPI_Comm communicator_from_fortran(int communicator);
#endif
}  // namespace detail

class Future;
class Graph;

struct DeviceInfo {
  std::string kind;  ///< "cuda" or "opencl".
  std::string name;
  Index memory_bytes = 0;
};

/// What a runtime found and chose on this rank.
struct RuntimeInfo {
  int nodes = 1;
  std::string policy;
  std::string transport;
  /// The operating system's number of each worker's CPU. Worker 0 is the calling thread.
  std::vector<int> worker_cpus;
  /// The most CPU workers that the linked StarPU can drive.
  int worker_limit = 0;
  int numa_nodes = 1;
  Index l1_bytes = 0;
  Index l2_bytes = 0;
  Index l3_bytes = 0;
  std::string processor;
  std::string simd_target;
  /// All that this machine can run, the best first.
  std::vector<std::string> simd_targets;
  /// Versions of poolfft and the libraries under it, by name.
  std::map<std::string, std::string> versions;
  /// Those that this rank uses. They are the workers after the CPUs.
  std::vector<DeviceInfo> devices;
  /// These two are those of `RuntimeOptions`, after variables and flags.
  double timeout = 0;
  double tolerance = 0;
};

/// The workers of this process, and the ranks that it computes with. Copies share one runtime.
class POOLFFT_API Runtime {
 public:
  /// One process. Needs no MPI_Init.
  Runtime();
  explicit Runtime(const RuntimeOptions& options);
#ifndef POOLFFT_NO_MPI
  /// The ranks of `communicator`, on a duplicate of it. Collective.
  explicit Runtime(MPI_Comm communicator, const RuntimeOptions& options = {});
  /// The one that it was made from, or the survivors' after a recovery. MPI_COMM_NULL where there is none.
  [[nodiscard]] MPI_Comm communicator() const;
#endif

  [[nodiscard]] int rank() const;
  [[nodiscard]] int ranks() const;
  /// CPU workers of this rank.
  [[nodiscard]] int workers() const;
  [[nodiscard]] RuntimeInfo info() const;

  /// Starts a graph. Collective; only the first time, and after the graph has changed, does it wait for other
  /// ranks.
  [[nodiscard]] Future submit(Graph& graph) const;

 private:
  friend struct detail::RuntimeAccess;
  explicit Runtime(std::shared_ptr<detail::RuntimeState> state);
  std::shared_ptr<detail::RuntimeState> state_;
};

namespace detail {
/// For the bindings' own checks. Collective, and like all such it fails where a rank is lost.
POOLFFT_API std::vector<std::string> all_gather(const Runtime& runtime, const std::string& bytes);
POOLFFT_API int fortran_communicator_of(const Runtime& runtime);
}  // namespace detail

/// As "0.1.0".
POOLFFT_API std::string version();

}  // namespace poolfft
