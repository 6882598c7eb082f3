# For scripts/build-wheel: an MPI module for each common ABI. They link no MPI, and poolfft/_mpi.py loads the one
# that fits mpi4py's.

# The library passes on the communicators of both, so its own must be the wider ones.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
check_symbol_exists(OPEN_MPI mpi.h POOLFFT_MPI_IS_OPEN_MPI)
unset(CMAKE_REQUIRED_LIBRARIES)
if(NOT POOLFFT_MPI_IS_OPEN_MPI)
  message(FATAL_ERROR "A portable wheel is built with Open MPI as the default MPI, and MPICH beside it.")
endif()
set(openmpi_INCLUDE_DIRS ${MPI_CXX_INCLUDE_DIRS})
pkg_check_modules(mpich REQUIRED mpich)

get_target_property(sources poolfft_mpi SOURCES)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/runtime/)
get_target_property(includes poolfft_mpi INCLUDE_DIRECTORIES)
foreach(abi openmpi mpich)
  set(module poolfft_portable_${abi})
  add_library(${module} MODULE ${sources} native/no_cuda_support.cpp)
  target_include_directories(${module} PRIVATE ${includes})
  target_include_directories(${module} SYSTEM PRIVATE ${${abi}_INCLUDE_DIRS})
  target_compile_definitions(${module} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX
                                               MPIX_Query_cuda_support=poolfft_no_cuda_support)
  target_link_options(${module} PRIVATE LINKER:-soname,$<TARGET_FILE_NAME:poolfft_mpi>)
  set_target_properties(${module} PROPERTIES PREFIX "" OUTPUT_NAME ${abi})
  add_dependencies(poolfft_python ${module})
  install(TARGETS ${module} LIBRARY DESTINATION ${library_folder}/poolfft/mpi COMPONENT python)
endforeach()

install(DIRECTORY ${POOLFFT_WHEEL_LICENSES}/ DESTINATION poolfft/licenses COMPONENT python)
install(FILES ${nanobind_DIR}/../ext/robin_map/include/tsl/robin_map.h DESTINATION poolfft/licenses/robin-map
        COMPONENT python)
