if(NOT TARGET deps::mpi_fortran)
  return()
endif()

# Static, because it belongs to one Fortran compiler, as its module files do.
add_library(poolfft_fortran STATIC allocation.f90 arrays.f90 describe.c errors.f90 graphs.f90 header.f90 plans.f90
                                   poolfft.f90 recoveries.f90 runtimes.f90 states.f90 statistics.f90 tiles.f90
                                   trips.f90)
add_library(poolfft::fortran ALIAS poolfft_fortran)
set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
# It has one C source.
set_property(TARGET poolfft_fortran PROPERTY UNITY_BUILD OFF)
set_target_properties(poolfft_fortran PROPERTIES EXPORT_NAME fortran Fortran_MODULE_DIRECTORY ${modules})
target_include_directories(poolfft_fortran INTERFACE $<BUILD_INTERFACE:${modules}>)
target_link_libraries(poolfft_fortran PUBLIC poolfft MPI::MPI_Fortran)
# Workers call into it, so no variable may be static. It only passes arguments on, which optimising cannot help.
target_compile_options(poolfft_fortran PRIVATE $<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018 -frecursive -O0>)
# The descriptors are the Fortran compiler's, and the C compiler may be of another make.
target_compile_definitions(poolfft_fortran PRIVATE
                           $<$<COMPILE_LANGUAGE:C>:FORTRAN_BINDING_HEADER="${POOLFFT_FORTRAN_BINDING_HEADER}">)
