# How the tests start ranks on this machine, with all traffic on loopback.
#
#   POOLFFT_MPIEXEC_COMMAND    a list that ends just before the number of ranks
#   POOLFFT_SURVIVING_COMMAND  the same, for a job that outlives its first dead rank. Only Open MPI's launchers allow that.
#   POOLFFT_MPI_FAMILY         openmpi, mpich or other
#   POOLFFT_LAUNCHER           orte (Open MPI 4), prrte (Open MPI 5), hydra, srun or other
set(POOLFFT_TEST_LAUNCHER "" CACHE STRING
    "mpiexec, ucx (Open MPI's mpiexec, over UCX) or srun (in an allocation). Naming one adds the tests of its binding.")

execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE launcher_version ERROR_QUIET)
if(launcher_version MATCHES "Open MPI|OpenRTE|open-mpi")
  set(POOLFFT_MPI_FAMILY openmpi)
  set(launcher_flags --allow-run-as-root --oversubscribe)
  if(launcher_version MATCHES "\\) [1-4]\\.")
    set(POOLFFT_LAUNCHER orte)
    set(surviving_flags --enable-recovery)
    list(APPEND launcher_flags --mca oob_tcp_if_include lo)
  else()
    set(POOLFFT_LAUNCHER prrte)
    # It refuses loopback for its daemons where there is another interface, but on one node it starts none.
    set(surviving_flags --with-ft ulfm)
  endif()
  if(POOLFFT_TEST_LAUNCHER STREQUAL ucx)
    # Without "any", Open MPI takes UCX only where there is InfiniBand.
    list(APPEND launcher_flags --mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any --mca btl self
                               -x UCX_NET_DEVICES=lo)
  else()
    list(APPEND launcher_flags --mca pml ob1 --mca btl self,vader,tcp --mca btl_tcp_if_include lo)
  endif()
  # Only mpiexec tells the ranks by itself that they outnumber the cores.
  set(srun_flags --mpi=pmix --export=ALL,OMPI_MCA_pml=ob1,OMPI_MCA_btl_tcp_if_include=lo,OMPI_MCA_mpi_yield_when_idle=1)
elseif(launcher_version MATCHES "HYDRA")
  set(POOLFFT_MPI_FAMILY mpich)
  set(POOLFFT_LAUNCHER hydra)
  set(launcher_flags -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1 -genv UCX_NET_DEVICES lo
                     -genv FI_TCP_IFACE lo)
  set(srun_flags --mpi=pmi2 --export=ALL,UCX_NET_DEVICES=lo,FI_TCP_IFACE=lo)
else()
  set(POOLFFT_MPI_FAMILY other)
  set(POOLFFT_LAUNCHER other)
  set(launcher_flags "")
  set(srun_flags "")
endif()

if(POOLFFT_TEST_LAUNCHER STREQUAL srun)
  set(POOLFFT_LAUNCHER srun)
  set(POOLFFT_MPIEXEC_COMMAND srun ${srun_flags} --overlap --overcommit --cpu-bind=none --kill-on-bad-exit -n)
else()
  set(POOLFFT_MPIEXEC_COMMAND ${MPIEXEC_EXECUTABLE} ${launcher_flags} ${MPIEXEC_PREFLAGS} ${MPIEXEC_NUMPROC_FLAG})
  set(POOLFFT_SURVIVING_COMMAND ${POOLFFT_MPIEXEC_COMMAND})
  list(INSERT POOLFFT_SURVIVING_COMMAND 1 "${surviving_flags}")
endif()
