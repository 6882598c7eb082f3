add_executable(ranks_test differential_test.cpp factors_test.cpp fault_test.cpp graph_test.cpp kinds_test.cpp
                          layout_test.cpp packed_test.cpp pool_test.cpp protocol_test.cpp random_graph_test.cpp
                          restricted_test.cpp round_trip_test.cpp tolerance_test.cpp)
target_link_libraries(ranks_test PRIVATE poolfft_trials poolfft_test_mpi_main deps::fftw nlohmann_json::nlohmann_json)
poolfft_build_for_labels(ranks_test ranks sanitize scheduler starpu)

# add_ranks_test(NAME RANKS count FILTER pattern [FLAGS flag...] [WRAPPER command...] [LABELS label...])
function(add_ranks_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "RANKS;FILTER" "FLAGS;WRAPPER;LABELS")
  add_test(NAME ${name} COMMAND ${test_WRAPPER} ${POOLFFT_MPIEXEC_COMMAND} ${test_RANKS} $<TARGET_FILE:ranks_test>
                                --gtest_brief=1 --gtest_filter=${test_FILTER} ${test_FLAGS})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 PROCESSORS ${test_RANKS} SKIP_RETURN_CODE 77
                                          LABELS "${test_LABELS}")
endfunction()

add_ranks_test(ranks_1 RANKS 1 FILTER AnyRanks*)
add_ranks_test(ranks_2 RANKS 2 FILTER AnyRanks* LABELS starpu)
add_ranks_test(ranks_3_funneled RANKS 3 FILTER AnyRanks* FLAGS --thread-level=funneled LABELS sanitize)
add_ranks_test(ranks_4_multiple RANKS 4 FILTER AnyRanks* FLAGS --thread-level=multiple)
add_ranks_test(ranks_2_progress_thread RANKS 2 FILTER AnyRanksGraphs.*/messages:AnyRanksDifferential.*/messages
               FLAGS --thread-level=multiple LABELS scheduler starpu)
add_ranks_test(ranks_7_serialized RANKS 7 FILTER AnyRanks* FLAGS --thread-level=serialized)
add_ranks_test(ranks_2_cases RANKS 2 FILTER TwoRanks*)
add_ranks_test(ranks_3_stress RANKS 3 FILTER ThreeRanks*)
add_ranks_test(ranks_4_cases RANKS 4 FILTER FourRanks*)
add_ranks_test(ranks_9_cases RANKS 9 FILTER NineRanks*)
add_ranks_test(ranks_large_piece RANKS 2 FILTER Large.* LABELS large)

# MPI has to do without the forbidden calls too. MPICH 4.0 often hangs in MPI_Finalize if UCX then turns to TCP.
set(without_single_copy ${CMAKE_COMMAND} -E env OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_smsc=^cma
                        UCX_TLS=^cma,tcp MPIR_CVAR_CH4_CMA_ENABLE=0)
add_ranks_test(ranks_no_process_access RANKS 3 FILTER Restricted.NoAccess* WRAPPER ${without_single_copy})
add_ranks_test(ranks_no_more_memory RANKS 2 FILTER Restricted.NoMemoryAfterPlanning)
add_ranks_test(ranks_no_anonymous_files RANKS 3 FILTER Restricted.NoAnonymousFiles)

add_executable(state_test state_test.cpp)
target_link_libraries(state_test PRIVATE poolfft::poolfft poolfft_test_mpi_main)
target_compile_options(state_test PRIVATE -O0)
poolfft_build_for_labels(state_test ranks sanitize)
add_test(NAME ranks_named_state COMMAND ${POOLFFT_MPIEXEC_COMMAND} 2 $<TARGET_FILE:state_test> --gtest_brief=1)
set_tests_properties(ranks_named_state PROPERTIES TIMEOUT 120 PROCESSORS 2 LABELS sanitize)

add_executable(ending ending.cpp)
target_link_libraries(ending PRIVATE poolfft::poolfft)
poolfft_build_for_labels(ending ranks)
add_test(NAME ranks_end_after_finalize COMMAND ${POOLFFT_MPIEXEC_COMMAND} 2 $<TARGET_FILE:ending> finalize)
set_tests_properties(ranks_end_after_finalize PROPERTIES TIMEOUT 60 PROCESSORS 2)

if(POOLFFT_MPI_FAMILY STREQUAL openmpi)
  set(with_private_shm ${CMAKE_CURRENT_SOURCE_DIR}/with_private_shm.sh)
  add_ranks_test(ranks_tiny_shm RANKS 3 FILTER Restricted.TinyDevShm WRAPPER ${with_private_shm} 256k)
  add_test(NAME ranks_kill_leaves_nothing
           COMMAND ${with_private_shm} 64m ${POOLFFT_MPIEXEC_COMMAND} 2 $<TARGET_FILE:ending> kill)
  set_tests_properties(ranks_kill_leaves_nothing PROPERTIES
                       PASS_REGULAR_EXPRESSION "killing this rank.*/dev/shm is empty")
  add_test(NAME ranks_network_namespaces
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/in_two_network_namespaces.sh ${MPIEXEC_EXECUTABLE}
                   $<TARGET_FILE:ranks_test> --gtest_filter=TwoRealNodes.*)
  add_executable(losing losing.cpp)
  target_link_libraries(losing PRIVATE poolfft::poolfft)
  poolfft_build_for_labels(losing ranks)
  add_test(NAME ranks_lost COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/losing_test.sh $<TARGET_FILE:losing>
                                   ${POOLFFT_SURVIVING_COMMAND})
  set_tests_properties(ranks_kill_leaves_nothing ranks_lost ranks_network_namespaces PROPERTIES
                       TIMEOUT 120 PROCESSORS 4 SKIP_RETURN_CODE 77)
  if(POOLFFT_LAUNCHER STREQUAL srun)
    set_tests_properties(ranks_lost PROPERTIES DISABLED ON)
  endif()
  # UCX itself needs room in /dev/shm, and aborts a rank that reads from a process that has ended.
  set_tests_properties(ranks_tiny_shm ranks_lost PROPERTIES ENVIRONMENT "UCX_TLS=^posix,cma")
else()
  add_test(NAME ranks_in_namespaces COMMAND ${CMAKE_COMMAND} -E echo "skipped: these launches are Open MPI's")
  set_tests_properties(ranks_in_namespaces PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()

get_directory_property(tests TESTS)
set_property(TEST ${tests} APPEND PROPERTY LABELS ranks)
