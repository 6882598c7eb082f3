poolfft_add_gtest(
  devices_test
  SOURCES ../codelets/harness.cpp choice_test.cpp codelet_test.cpp guest_test.cpp pipeline_test.cpp rig.cpp
          simulated_backend.cpp
  LIBRARIES poolfft_runtime
  LABELS devices
  TIMEOUT 300)

# These link the library's objects, so that they can allocate on its OpenCL device as a host does with cudaMalloc.
add_library(poolfft_device_trials STATIC ../fft3d/trial.cpp plan_rig.cpp)
target_link_libraries(poolfft_device_trials PUBLIC poolfft_fft3d poolfft_test_support deps::mpi)

poolfft_add_gtest(device_plans_test SOURCES plan_test.cpp LIBRARIES poolfft_device_trials LABELS devices TIMEOUT 300)
if(TARGET deps::cuda)
  target_sources(device_plans_test PRIVATE cuda_test.cpp)
  target_link_libraries(device_plans_test PRIVATE CUDA::cudart)
endif()

add_executable(device_ranks_test graph_test.cpp ranks_test.cpp)
target_link_libraries(device_ranks_test PRIVATE poolfft_device_trials poolfft_test_mpi_main)
add_test(NAME device_ranks_test COMMAND ${POOLFFT_MPIEXEC_COMMAND} 2 $<TARGET_FILE:device_ranks_test> --gtest_brief=1)
set_tests_properties(device_ranks_test PROPERTIES TIMEOUT 300 PROCESSORS 2 LABELS devices)
poolfft_build_for_labels(device_ranks_test devices)

# One after another, so that PoCL compiles each kernel once.
set_tests_properties(devices_test device_plans_test device_ranks_test PROPERTIES RESOURCE_LOCK opencl)
