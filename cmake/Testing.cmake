# What the folders under tests/ share.

# poolfft_add_gtest(NAME SOURCES file... [LIBRARIES target...] [LABELS label...] [TIMEOUT seconds])
#
# Makes the GoogleTest executable NAME, linked to poolfft_test_support, and one CTest test that runs all of it.
# The label "sanitize" adds the test to CI's run under the address sanitizer, "scheduler" to that under the thread
# sanitizer, and "starpu" to that on the other StarPU.
function(poolfft_add_gtest name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "TIMEOUT" "SOURCES;LIBRARIES;LABELS")
  if(NOT test_TIMEOUT)
    set(test_TIMEOUT 120)
  endif()
  add_executable(${name} ${test_SOURCES})
  target_link_libraries(${name} PRIVATE ${test_LIBRARIES} poolfft_test_support GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT ${test_TIMEOUT} LABELS "${test_LABELS}")
  poolfft_build_for_labels(${name} ${test_LABELS})
endfunction()

# Has the target tests_<label> build TARGET, so that a run of one label builds only what it needs.
function(poolfft_build_for_labels target)
  foreach(label IN LISTS ARGN)
    if(NOT TARGET tests_${label})
      add_custom_target(tests_${label})
    endif()
    add_dependencies(tests_${label} ${target})
  endforeach()
endfunction()

# POOLFFT_PYTHON: the first interpreter on the path that has NumPy.
function(poolfft_find_python)
  string(REPLACE ":" ";" folders "$ENV{PATH}")
  foreach(folder IN LISTS folders ITEMS /usr/bin)
    execute_process(COMMAND ${folder}/python3 -c "import numpy, sys; print(sys.executable, end='')"
                    RESULT_VARIABLE failed OUTPUT_VARIABLE interpreter ERROR_QUIET)
    if(NOT failed)
      set(POOLFFT_PYTHON ${interpreter} CACHE FILEPATH "A Python interpreter with NumPy, for the tests" FORCE)
      return()
    endif()
  endforeach()
  message(WARNING "Found no Python with NumPy, which some tests need. Set POOLFFT_PYTHON to one.")
endfunction()
if(NOT POOLFFT_PYTHON)
  poolfft_find_python()
endif()

# POOLFFT_MPIEXEC_COMMAND: a list that starts ranks on this machine, and ends just before their number.
execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE launcher_version ERROR_QUIET)
if(launcher_version MATCHES "Open MPI|OpenRTE|open-mpi")
  set(POOLFFT_MPI_FAMILY openmpi)
  set(launcher_flags --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader,tcp
                     --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo)
elseif(launcher_version MATCHES "HYDRA")
  set(POOLFFT_MPI_FAMILY mpich)
  set(launcher_flags -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1 -genv UCX_NET_DEVICES lo
                     -genv FI_TCP_IFACE lo)
else()
  set(POOLFFT_MPI_FAMILY other)
  set(launcher_flags "")
endif()
set(POOLFFT_MPIEXEC_COMMAND ${MPIEXEC_EXECUTABLE} ${launcher_flags} ${MPIEXEC_PREFLAGS} ${MPIEXEC_NUMPROC_FLAG})
