// Plans on the ranks of a communicator.
#pragma once

#include "fftw/mpi/host_mpi.hpp"
#include "fftw/mpi/slabs.hpp"

namespace poolfft::fftw {

/// Collective. All ranks choose alike, or throw the same Error.
Choice choose_distributed(const SlabProblem& slabs, HostCommunicator ranks);

}  // namespace poolfft::fftw
