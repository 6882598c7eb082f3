# The libraries under poolfft, as the targets deps::*, fmt::fmt, nlohmann_json::nlohmann_json, CLI11::CLI11,
# tomlplusplus::tomlplusplus and GTest::*. deps::fftw_threads and deps::fftw_mpi exist only where FFTW has
# those parts, and deps::hdf5 only where HDF5 is installed.
include(Archives)

function(poolfft_dependency name)
  add_library(deps::${name} INTERFACE IMPORTED)
  target_link_libraries(deps::${name} INTERFACE ${ARGN})
endfunction()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS C CXX)
# An alias, so that the installed package names MPI's own target.
add_library(deps::mpi ALIAS MPI::MPI_CXX)

poolfft_dependency(mpi_headers)
target_include_directories(deps::mpi_headers INTERFACE ${MPI_CXX_INCLUDE_DIRS})
target_compile_definitions(deps::mpi_headers INTERFACE ${MPI_CXX_COMPILE_DEFINITIONS})

include(Fftw)

pkg_check_modules(hwloc QUIET IMPORTED_TARGET hwloc>=2.0)
if(NOT hwloc_FOUND)
  poolfft_build_with_script(hwloc "")
  pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.0)
endif()
poolfft_dependency(hwloc PkgConfig::hwloc)

include(StarPU)

pkg_check_modules(Highway QUIET IMPORTED_TARGET libhwy>=1.0.3)
if(NOT Highway_FOUND)
  poolfft_build_with_cmake(highway -DHWY_ENABLE_CONTRIB=OFF -DHWY_ENABLE_EXAMPLES=OFF -DHWY_ENABLE_TESTS=OFF)
  pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy>=1.0.3)
endif()
poolfft_dependency(highway PkgConfig::Highway)

poolfft_find_or_build(fmt 9 fmt -DFMT_DOC=OFF -DFMT_TEST=OFF)
poolfft_find_or_build(nlohmann_json 3.10 json -DJSON_BuildTests=OFF)

if(NOT POOLFFT_BUILD_PROGRAM)
  return()
endif()

# Debian gives the serial library a name of its own.
pkg_search_module(HDF5 QUIET IMPORTED_TARGET hdf5-serial>=1.10 hdf5>=1.10)
if(HDF5_FOUND)
  poolfft_dependency(hdf5 PkgConfig::HDF5)
else()
  message(STATUS "Found no HDF5: the program will take no HDF5 files")
endif()

poolfft_find_or_build(CLI11 2.1 cli11 -DCLI11_BUILD_DOCS=OFF -DCLI11_BUILD_EXAMPLES=OFF -DCLI11_BUILD_TESTS=OFF)
poolfft_find_or_build(tomlplusplus 3.3 tomlplusplus)
if(POOLFFT_BUILD_TESTS)
  poolfft_find_or_build(GTest 1.12 googletest)
endif()
