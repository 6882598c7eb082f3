# The tests need the real FFTW as a shared library, with its threads.
if(NOT TARGET deps::fftw_threads OR NOT FFTW_fftw3_LIBRARY MATCHES "\\.so$")
  return()
endif()
add_library(fftw_layer_test_parts INTERFACE)
target_include_directories(fftw_layer_test_parts INTERFACE $<TARGET_PROPERTY:poolfft_fftw_entries,INCLUDE_DIRECTORIES>)
target_link_libraries(fftw_layer_test_parts INTERFACE ${CMAKE_DL_LIBS})
target_compile_options(fftw_layer_test_parts INTERFACE -O0)
# Most functions are called by name, which the linker cannot see.
target_link_options(fftw_layer_test_parts INTERFACE LINKER:--no-as-needed)

poolfft_add_gtest(fftw_layer_test SOURCES differential_test.cpp
                  LIBRARIES poolfft_fftw deps::fftw_threads fftw_layer_test_parts TIMEOUT 300)

if(TARGET deps::fftw_mpi)
  add_executable(fftw_layer_ranks_test ranks_test.cpp)
  target_link_libraries(fftw_layer_ranks_test PRIVATE poolfft_fftw_mpi poolfft_fftw deps::fftw_mpi fftw_layer_test_parts
                                                      poolfft_test_mpi_main)
  foreach(ranks RANGE 1 7)
    add_test(NAME fftw_layer_ranks_${ranks}
             COMMAND ${POOLFFT_MPIEXEC_COMMAND} ${ranks} $<TARGET_FILE:fftw_layer_ranks_test> --gtest_brief=1)
    set_tests_properties(fftw_layer_ranks_${ranks} PROPERTIES TIMEOUT 300 PROCESSORS ${ranks})
  endforeach()
endif()

# Programs that are not built with the sanitizers cannot load a library that is.
if(NOT POOLFFT_PYTHON OR POOLFFT_SANITIZE)
  return()
endif()
add_executable(fftw_host host.c)
# As the programs of a conda environment find its libraries.
target_link_options(fftw_host PRIVATE LINKER:--disable-new-dtags)
set_target_properties(fftw_host PROPERTIES BUILD_RPATH $ORIGIN)
add_executable(fftw_habits habits.c)
target_compile_definitions(fftw_habits PRIVATE _GNU_SOURCE)
target_link_libraries(fftw_habits PRIVATE ${CMAKE_DL_LIBS})
add_library(fftw_plugin MODULE host.c)
add_library(other_mpi SHARED other_mpi.c)
target_compile_definitions(other_mpi PRIVATE LIBRARY)
add_executable(other_mpi_host other_mpi.c)
target_link_libraries(other_mpi_host PRIVATE other_mpi)
foreach(target fftw_host fftw_habits fftw_plugin other_mpi other_mpi_host)
  target_link_libraries(${target} PRIVATE deps::fftw_threads m)
endforeach()

include(../../cli/Environment.cmake)
list(APPEND environment POOLFFT_TEST_HOST=$<TARGET_FILE:fftw_host> POOLFFT_TEST_PLUGIN=$<TARGET_FILE:fftw_plugin>
                        POOLFFT_TEST_OTHER_MPI=$<TARGET_FILE:other_mpi_host>
                        POOLFFT_TEST_HABITS=$<TARGET_FILE:fftw_habits>)
foreach(part Run Mpb)
  string(TOLOWER ${part} name)
  add_test(NAME fftw_layer_${name} COMMAND ${POOLFFT_PYTHON} -m unittest test_run.${part}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(fftw_layer_${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "${environment}")
endforeach()
set_tests_properties(fftw_layer_mpb PROPERTIES PROCESSORS 2 SKIP_REGULAR_EXPRESSION "OK .skipped")
