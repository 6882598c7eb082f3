# Whole solvers beside their peers. Only `--target solvers` builds them, each where its peer was found.
add_custom_target(solvers)
find_package(OpenMP QUIET COMPONENTS CXX)
find_library(POOLFFT_SPFFT_LIBRARY spfft)

function(poolfft_solver name)
  add_executable(solver_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(solver_${name} PRIVATE poolfft_bench_harness OpenMP::OpenMP_CXX ${ARGN})
  add_dependencies(solvers solver_${name})
endfunction()

if(OpenMP_CXX_FOUND AND POOLFFT_SPFFT_LIBRARY)
  poolfft_solver(bands ${POOLFFT_SPFFT_LIBRARY})
endif()
if(OpenMP_CXX_FOUND AND TARGET deps::fftw_mpi AND TARGET deps::fftw_threads)
  poolfft_solver(channel deps::fftw_mpi deps::fftw_threads)
endif()
