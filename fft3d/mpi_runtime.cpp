// The part of the interface that names MPI's types. It calls nothing of MPI's, which the library does not
// link.
#include <poolfft/runtime.hpp>

#include "fft3d/settings/runtime_state.hpp"

namespace poolfft {

Runtime::Runtime(MPI_Comm communicator, const RuntimeOptions& options)
    : state_(detail::RuntimeAccess::start(
          runtime::mpi_library().connect(runtime::CommunicatorHandle(communicator)), options)) {}

MPI_Comm Runtime::communicator() const {
  return MPI_Comm(detail::RuntimeAccess::state_of(*this)->context.communicator().original());
}

MPI_Comm detail::communicator_from_fortran(int communicator) {
  return MPI_Comm(runtime::mpi_library().from_fortran(communicator));
}

int detail::fortran_communicator_of(const Runtime& runtime) {
  return runtime::mpi_library().to_fortran(runtime::CommunicatorHandle(runtime.communicator()));
}

}  // namespace poolfft
