# The libraries that stand in for FFTW and FFTW-MPI. They link neither those nor MPI: each host brings its own.
if(NOT POOLFFT_BUILD_PROGRAM)
  return()
endif()

add_library(poolfft_fftw_parts INTERFACE)
target_include_directories(poolfft_fftw_parts INTERFACE ../common ${FFTW_INCLUDE_DIR})
target_link_libraries(poolfft_fftw_parts INTERFACE deps::mpi_headers)
# They only plan and forward.
target_compile_options(poolfft_fftw_parts INTERFACE $<$<CONFIG:Release>:-O1>)

# Both libraries have these, so that either may come first.
add_library(poolfft_fftw_entries OBJECT entries/entries.cpp)
poolfft_expose_folder(poolfft_fftw_entries)
target_include_directories(poolfft_fftw_entries PRIVATE $<TARGET_PROPERTY:poolfft,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(poolfft_fftw_entries PRIVATE poolfft_fftw_parts)

add_library(poolfft_fftw SHARED aligned_arrays.cpp check.cpp layer_lock.cpp local_transform.cpp passes.cpp plans.cpp
                                problem.cpp real_fftw.cpp report.cpp rule.cpp runtimes.cpp settings.cpp)
target_link_libraries(poolfft_fftw PRIVATE fmt::fmt-header-only)

add_library(poolfft_fftw_mpi SHARED mpi/distributed_transform.cpp mpi/entries.cpp mpi/host_mpi.cpp mpi/slabs.cpp)
target_link_libraries(poolfft_fftw_mpi PRIVATE poolfft_fftw)
list(GET MPI_C_LIBRARIES 0 mpi_library)
get_filename_component(mpi_library ${mpi_library} REALPATH)
string(REGEX MATCH "[^/]*\\.so(\\.[0-9]+)?" mpi_soname ${mpi_library})
target_compile_definitions(poolfft_fftw_mpi PRIVATE POOLFFT_MPI_LIBRARY="${mpi_library}"
                                                    POOLFFT_MPI_SONAME="${mpi_soname}")

foreach(part fftw fftw_mpi)
  set(target poolfft_${part})
  add_library(poolfft::${part} ALIAS ${target})
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:poolfft_fftw_entries> $<BUILD_INTERFACE:poolfft_fftw_parts>
                                          $<TARGET_LINKER_FILE:poolfft> ${CMAKE_DL_LIBS})
  target_include_directories(${target} PRIVATE $<TARGET_PROPERTY:poolfft,INTERFACE_INCLUDE_DIRECTORIES>)
  add_dependencies(${target} poolfft)
  target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                                        LINKER:-z,nodelete)
  # With a RUNPATH, the loader would ignore the host's RPATH and take the system's libstdc++, which is too old for the
  # extensions of a conda environment's Python.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  # Beside libpoolfft, as when installed, which is where `poolfft run` looks.
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${part}
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fft3d
    BUILD_RPATH $ORIGIN
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    UNITY_BUILD ON
    UNITY_BUILD_BATCH_SIZE 0)
endforeach()
