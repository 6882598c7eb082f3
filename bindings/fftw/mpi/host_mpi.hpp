// The MPI under the host's FFTW. This library links none, since it may be preloaded into any program.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <vector>

namespace poolfft::fftw {

/// Wide enough to pass on any MPI's communicator, be that a pointer or an int.
using HostCommunicator = std::uintptr_t;

/// Works with any MPI.
HostCommunicator from_fortran(int communicator);

/// Whether poolfft was built for the host's MPI. If not, the first call warns.
bool host_has_our_mpi();

/// One of the host's, where that has our MPI.
class Communicator {
 public:
  explicit Communicator(HostCommunicator handle) : handle_(MPI_Comm(handle)) {}

  [[nodiscard]] MPI_Comm handle() const { return handle_; }
  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;
  /// Collective.
  [[nodiscard]] std::vector<double> all_gather(double value) const;
  [[nodiscard]] bool all_of(bool holds) const;

  /// Empty at first. It is let go when the host frees the communicator.
  [[nodiscard]] std::shared_ptr<void>& attachment() const;

  /// One that outlives this, until the result is destroyed. Both are collective.
  [[nodiscard]] std::shared_ptr<const Communicator> duplicate() const;

 private:
  MPI_Comm handle_;
};

}  // namespace poolfft::fftw
