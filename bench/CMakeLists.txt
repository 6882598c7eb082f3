poolfft_layer(
  benchmark.cpp
  harness/busy_threads.cpp
  harness/device_arrays.cpp
  harness/job.cpp
  harness/median.cpp
  harness/pages.cpp
  peers/peers.cpp
  peers/sweeps.cpp
  poolfft_contender.cpp
  harness/process_usage.cpp
  harness/rounds.cpp
  harness/sampler.cpp
  harness/thread_pool.cpp
  harness/spectrum_checker.cpp
  workloads/batch.cpp
  workloads/convolution.cpp
  workloads/navier_stokes.cpp
  workloads/shift.cpp
  workloads/taylor_green.cpp
  workloads/vortex_check.cpp)
target_link_libraries(poolfft_bench PUBLIC poolfft::poolfft fmt::fmt Threads::Threads)
set_source_files_properties(peers/sweeps.cpp workloads/navier_stokes.cpp PROPERTIES COMPILE_OPTIONS -fopenmp-simd)
set_property(TARGET poolfft_bench PROPERTY POOLFFT_PEERS sweeps)

# Builds peers/<name>.cpp if LIBRARY was found, and then defines POOLFFT_BENCH_<NAME>.
function(poolfft_optional_peer name library)
  if(TARGET ${library})
    string(MAKE_C_IDENTIFIER ${name} identifier)
    string(TOUPPER POOLFFT_BENCH_${identifier} macro)
    target_sources(poolfft_bench PRIVATE peers/${identifier}.cpp ${ARGN})
    target_link_libraries(poolfft_bench PRIVATE ${library})
    target_compile_definitions(poolfft_bench PRIVATE ${macro})
    set_property(TARGET poolfft_bench APPEND PROPERTY POOLFFT_PEERS ${name})
  endif()
endfunction()

find_package(Heffte QUIET)
poolfft_optional_peer(fftw-mpi deps::fftw_mpi peers/fftw_planning.cpp peers/fftw_workloads.cpp)
poolfft_optional_peer(fftw deps::fftw_threads peers/fftw_planning.cpp peers/fftw_workloads.cpp)
poolfft_optional_peer(heffte Heffte::Heffte)
poolfft_optional_peer(cufft deps::cuda_at_run_time harness/cuda.cpp)
add_subdirectory(model)
add_subdirectory(simulator)
