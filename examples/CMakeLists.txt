set(examples particle_mesh plane_waves poisson taylor_green)
foreach(example IN LISTS examples)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE poolfft::poolfft)
endforeach()

if(TARGET poolfft_fortran)
  add_executable(channel channel.f90)
  target_link_libraries(channel PRIVATE poolfft::fortran)
  list(APPEND examples channel)
endif()

add_executable(starpu_tasks starpu_tasks.cpp)
target_link_libraries(starpu_tasks PRIVATE poolfft::poolfft deps::starpu)

add_library(depth_first_policy MODULE depth_first_policy.cpp)
target_link_libraries(depth_first_policy PRIVATE poolfft::poolfft)

if(NOT POOLFFT_BUILD_TESTS)
  return()
endif()
enable_testing()
include(Testing)

function(add_example_test name)
  add_test(NAME example_${name} COMMAND ${ARGN})
  set_tests_properties(example_${name} PROPERTIES TIMEOUT 120)
endfunction()

# Each example checks its own results.
foreach(example IN LISTS examples)
  add_example_test(${example}_alone $<TARGET_FILE:${example}>)
  foreach(ranks 1 3)
    add_example_test(${example}_on_${ranks} ${POOLFFT_MPIEXEC_COMMAND} ${ranks} $<TARGET_FILE:${example}>)
  endforeach()
endforeach()
# This one passes by its last line, and the two under mpirun by their status.
set_tests_properties(example_taylor_green_alone PROPERTIES PASS_REGULAR_EXPRESSION
                                                           "energy 0\\.124953117517 enstrophy 0\\.375249931114\n$")
add_example_test(taylor_green_with_flags taylor_green --n 15 --nu 0.01 --dt 0.05 --steps 4)
# Two calls come before the first step, so this kills the rank in step 7.
poolfft_add_loss_test(example_taylor_green_with_a_loss "without rank 1.*energy 0\\.124953117517 " 3
                      -x POOLFFT_INJECT=kill:rank=1,call=9 $<TARGET_FILE:taylor_green> --save-every 5)

add_example_test(starpu_tasks ${CMAKE_COMMAND} -E env STARPU_HOME=${CMAKE_CURRENT_BINARY_DIR} STARPU_NOPENCL=0
                 $<TARGET_FILE:starpu_tasks>)

if(POOLFFT_PYTHON)
  set(check_policy ${POOLFFT_PYTHON} ${PROJECT_SOURCE_DIR}/tests/examples/check_policy.py
                   $<TARGET_FILE:depth_first_policy>)
  add_example_test(policy_alone ${check_policy} 1 $<TARGET_FILE:poolfft_cli>)
  add_example_test(policy_on_2 ${check_policy} 2 ${POOLFFT_MPIEXEC_COMMAND} 2 $<TARGET_FILE:poolfft_cli>)
endif()
