poolfft_add_gtest(platform_test SOURCES control_group_test.cpp liveness_test.cpp LIBRARIES poolfft_runtime_platform
                  LABELS sanitize)

cmake_host_system_information(RESULT cores QUERY NUMBER_OF_PHYSICAL_CORES)
if(POOLFFT_TEST_LAUNCHER AND NOT POOLFFT_LAUNCHER STREQUAL other AND cores GREATER 1)
  add_executable(launcher_binding_test launcher_binding_test.cpp)
  target_link_libraries(launcher_binding_test PRIVATE poolfft::poolfft poolfft_test_mpi_main)
  poolfft_build_for_labels(launcher_binding_test ranks)

  # add_binding_test(NAME CASE RANKS flag...): the flags are those of docs/clusters.md, for a small machine.
  function(add_binding_test name case ranks)
    add_test(NAME binding_${name} COMMAND ${POOLFFT_MPIEXEC_COMMAND} ${ranks} ${ARGN} $<TARGET_FILE:launcher_binding_test>
                                          --gtest_brief=1 --gtest_filter=*.${case})
    set_tests_properties(binding_${name} PROPERTIES TIMEOUT 120 RUN_SERIAL ON LABELS ranks)
  endfunction()

  if(POOLFFT_LAUNCHER STREQUAL srun)
    list(REMOVE_ITEM POOLFFT_MPIEXEC_COMMAND --overcommit --cpu-bind=none)
    add_binding_test(core OneCoreARank 2 --cpu-bind=cores)
    add_binding_test(alone OneCoreARank 1 -c 1 --cpu-bind=cores)
    add_binding_test(socket TwoCoresARank 1 -c 2 --threads-per-core=1 --cpu-bind=cores)
    add_binding_test(none Unbound 2 --cpu-bind=none)
  elseif(POOLFFT_LAUNCHER STREQUAL hydra)
    add_binding_test(core OneCoreARank 2 -bind-to core)
    add_binding_test(alone OneCoreARank 1 -bind-to core)
    add_binding_test(socket TwoCoresARank 1 -bind-to core:2)
    add_binding_test(none Unbound 2)
  else()
    add_binding_test(core OneCoreARank 2 --bind-to core)
    add_binding_test(alone OneCoreARank 1 --bind-to core)
    add_binding_test(socket TwoCoresARank 1 --map-by socket:PE=2)
    add_binding_test(none Unbound 2 --bind-to none)
  endif()
endif()

# These are hosts whose surroundings are set before poolfft loads.
if(POOLFFT_SANITIZE)
  return()
endif()
add_executable(large_machine large_machine.cpp)
target_link_libraries(large_machine PRIVATE poolfft::poolfft)
add_test(NAME platform_large_machine COMMAND large_machine)
set_tests_properties(platform_large_machine PROPERTIES TIMEOUT 60 ENVIRONMENT "HWLOC_SYNTHETIC=core:1200 pu:1")

if(POOLFFT_PYTHON)
  add_test(NAME platform_hidden_openmp
           COMMAND ${POOLFFT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/hidden_openmp.py $<TARGET_FILE:poolfft>)
  set_tests_properties(platform_hidden_openmp PROPERTIES TIMEOUT 60 SKIP_RETURN_CODE 77)
endif()
