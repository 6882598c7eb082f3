# A host would have to be built with the sanitizers too.
if(POOLFFT_SANITIZE)
  return()
endif()

find_program(POOLFFT_NVCC nvcc)
if(POOLFFT_NVCC)
  set(nvcc ${POOLFFT_NVCC})
else()
  set(nvcc none)
endif()

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR} ${nvcc}
                              ${POOLFFT_MPIEXEC_COMMAND})
set(environment CMAKE=${CMAKE_COMMAND} CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER} MPICC=${MPI_C_COMPILER}
                PRIVATE_FFTW=${POOLFFT_PRIVATE_FFTW} FFTW_INCLUDE_DIR=${FFTW_INCLUDE_DIR}
                FFTW_LIBRARY=${FFTW_fftw3_LIBRARY})
if(TARGET poolfft_fortran)
  list(APPEND environment FC=${CMAKE_Fortran_COMPILER})
  poolfft_build_for_labels(poolfft_fortran starpu)
endif()
# Under the label, CI also sees a StarPU that we built come along.
set_tests_properties(install PROPERTIES TIMEOUT 300 LABELS starpu ENVIRONMENT "FC=;${environment}")
poolfft_build_for_labels(poolfft_cli starpu)

# Without a compiler cache, this would compile the whole library again.
find_package(Git QUIET)
if(GIT_FOUND AND CMAKE_CXX_COMPILER_LAUNCHER MATCHES "(^|/)ccache$")
  set(settings -G ${CMAKE_GENERATOR} -DPOOLFFT_CUDA=off -DPOOLFFT_OPENCL=off)
  foreach(name CMAKE_BUILD_TYPE POOLFFT_STRICT POOLFFT_STARPU_PREFIX POOLFFT_SOURCES FFTW_ROOT MPI_C_COMPILER
               MPI_CXX_COMPILER)
    list(APPEND settings -D${name}=${${name}})
  endforeach()
  add_test(NAME install_fetch_content COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fetch_test.sh ${settings})
  set_tests_properties(install_fetch_content PROPERTIES TIMEOUT 900 PROCESSORS 2 ENVIRONMENT "${environment}")
endif()
