#include "gpu_aware_mpi.hpp"

#include <mpi.h>

#include <poolfft/export.hpp>

#include "../cuda_emulator/control.hpp"

namespace poolfft {

DeviceMessages device_messages;

namespace {

const emulator::Control* emulator_control() {
  static const emulator::Control* const control = emulator::find_control();
  return control;
}

void* reachable(const void* buffer, MPI_Datatype type) {
  void* const backing = emulator_control() != nullptr ? emulator_control()->backing_of(buffer) : nullptr;
  if (backing == nullptr) return const_cast<void*>(buffer);
  ++(type == MPI_BYTE ? device_messages.contiguous : device_messages.strided);
  return backing;
}

}  // namespace
}  // namespace poolfft

// MPIs differ in the names of these parameters.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
extern "C" {

POOLFFT_API int MPIX_Query_cuda_support() { return poolfft::emulator_control() != nullptr ? 1 : 0; }

POOLFFT_API int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                          MPI_Request* request) {
  return PMPI_Isend(poolfft::reachable(buf, datatype), count, datatype, dest, tag, comm, request);
}

POOLFFT_API int MPI_Issend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag,
                           MPI_Comm comm, MPI_Request* request) {
  return PMPI_Issend(poolfft::reachable(buf, datatype), count, datatype, dest, tag, comm, request);
}

POOLFFT_API int MPI_Irecv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                          MPI_Request* request) {
  return PMPI_Irecv(poolfft::reachable(buf, datatype), count, datatype, source, tag, comm, request);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
