poolfft_add_gtest(
  experiment_test
  SOURCES figures_test.cpp report_test.cpp
  LIBRARIES poolfft_experiment
  LABELS sanitize)
target_compile_options(experiment_test PRIVATE -O0)

if(NOT POOLFFT_PYTHON)
  return()
endif()

include(../cli/Environment.cmake)
foreach(part files sweeps)
  add_test(NAME experiment_${part} COMMAND ${POOLFFT_PYTHON} -m unittest test_${part}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(experiment_${part} PROPERTIES TIMEOUT 300 ENVIRONMENT "${environment}")
endforeach()

# The soak needs an MPI that outlives a dead rank.
if(NOT POOLFFT_LAUNCHER MATCHES "orte|prrte")
  return()
endif()
add_executable(soak_driver soak_driver.cpp soak_strikes.cpp)
target_link_libraries(soak_driver PRIVATE poolfft::poolfft poolfft_test_support fmt::fmt)
target_compile_options(soak_driver PRIVATE -O1)
add_executable(recovery_times EXCLUDE_FROM_ALL recovery_times.cpp)
target_link_libraries(recovery_times PRIVATE poolfft::poolfft Threads::Threads)

list(JOIN POOLFFT_SURVIVING_COMMAND "|" launcher)
set(soak ${POOLFFT_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/soak.py --driver $<TARGET_FILE:soak_driver>
         --mpiexec=${launcher})
add_test(NAME experiment_soak COMMAND ${soak} --runs 18)
add_test(NAME experiment_soak_cases COMMAND ${soak} --cases)
# UCX aborts a rank that reads from a process that has ended.
set_tests_properties(experiment_soak experiment_soak_cases PROPERTIES TIMEOUT 300 ENVIRONMENT "UCX_TLS=^posix,cma")
add_custom_target(soak COMMAND ${soak} --runs 1000 USES_TERMINAL VERBATIM)
add_dependencies(soak soak_driver)
