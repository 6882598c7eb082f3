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

include(Launchers)

# poolfft_add_loss_test(NAME PATTERN RANKS command...): a job that loses ranks passes by what it prints, since the
# launcher's status then says nothing. Where a death ends the job, there is no such test.
function(poolfft_add_loss_test name pattern)
  if(NOT POOLFFT_LAUNCHER MATCHES "orte|prrte")
    return()
  endif()
  add_test(NAME ${name} COMMAND ${POOLFFT_SURVIVING_COMMAND} ${ARGN})
  # UCX aborts a rank that reads from a process that has ended.
  set_tests_properties(${name} PROPERTIES TIMEOUT 120 PASS_REGULAR_EXPRESSION "${pattern}" FAIL_REGULAR_EXPRESSION WRONG
                                          ENVIRONMENT "UCX_TLS=^posix,cma;OMPI_MCA_async_mpi_finalize=1")
endfunction()
