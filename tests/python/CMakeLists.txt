# The interpreter would have to be built with the sanitizers too.
if(POOLFFT_SANITIZE OR NOT POOLFFT_PYTHON)
  return()
endif()

execute_process(
  COMMAND ${POOLFFT_PYTHON} -c "import ensurepip, sys, sysconfig; assert sys.version_info >= (3, 10); \
open(sysconfig.get_path('include') + '/Python.h')"
  RESULT_VARIABLE lacks_something ERROR_QUIET)
if(lacks_something)
  message(WARNING "Leaving out the test of the Python package, which needs Python 3.10, its headers and venv.")
  return()
endif()

# The wheel is built as this build is, so that the two share their objects.
set(environment CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER})
set(arguments -DPOOLFFT_STRICT=${POOLFFT_STRICT} -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}
              -DMPI_C_COMPILER=${MPI_C_COMPILER} -DMPI_CXX_COMPILER=${MPI_CXX_COMPILER})
list(JOIN arguments " " arguments)
list(APPEND environment "CMAKE_ARGS=${arguments}" CMAKE_PREFIX_PATH=${POOLFFT_BUILT_PREFIX}:$ENV{CMAKE_PREFIX_PATH})
if(POOLFFT_STARPU_PREFIX)
  list(APPEND environment POOLFFT_STARPU=${POOLFFT_STARPU_PREFIX})
elseif(StarPU_PREFIX STREQUAL POOLFFT_BUILT_PREFIX)
  list(APPEND environment POOLFFT_STARPU=${POOLFFT_BUILT_PREFIX})
else()
  list(APPEND environment POOLFFT_STARPU=system)
endif()
foreach(kind cuda opencl)
  string(TOUPPER POOLFFT_${kind} setting)
  list(APPEND environment ${setting}=$<IF:$<TARGET_EXISTS:poolfft_${kind}>,on,off>)
endforeach()
if(POOLFFT_MPI_FAMILY STREQUAL mpich OR POOLFFT_MPI_FAMILY STREQUAL openmpi)
  # mpi4py's wheel would otherwise take the machine's default MPI.
  list(GET MPI_C_LIBRARIES 0 mpi_library)
  list(APPEND environment MPI4PY_LIBMPI=${mpi_library})
endif()

if(POOLFFT_LAUNCHER MATCHES "orte|prrte" AND NOT POOLFFT_TEST_LAUNCHER STREQUAL ucx)
  list(JOIN POOLFFT_SURVIVING_COMMAND "|" surviving)
  list(APPEND environment "POOLFFT_TEST_SURVIVING=${surviving}")
endif()

add_test(NAME python COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh ${POOLFFT_PYTHON} ${POOLFFT_MPIEXEC_COMMAND})
set_tests_properties(python PROPERTIES TIMEOUT 900 COST 1000 ENVIRONMENT "${environment}")
