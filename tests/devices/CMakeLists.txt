add_library(poolfft_device_rig STATIC ../codelets/harness.cpp rig.cpp)
target_link_libraries(poolfft_device_rig PUBLIC poolfft_runtime poolfft_test_support)
# These link the library's objects, so that they can allocate on its OpenCL device as a host does with cudaMalloc.
add_library(poolfft_device_trials STATIC ../fft3d/trial.cpp plan_rig.cpp)
target_link_libraries(poolfft_device_trials PUBLIC poolfft_fft3d poolfft_test_support deps::mpi)

add_executable(devices_test choice_test.cpp codelet_test.cpp guest_test.cpp staging_test.cpp)
target_link_libraries(devices_test PRIVATE poolfft_device_rig GTest::gtest_main)
add_executable(device_plans_test plan_test.cpp)
target_link_libraries(device_plans_test PRIVATE poolfft_device_trials GTest::gtest_main)
add_executable(device_ranks_test graph_test.cpp ranks_test.cpp)
target_link_libraries(device_ranks_test PRIVATE poolfft_device_trials poolfft_test_mpi_main)

# Runs the tests of PROGRAM that match FILTER, after the launcher that follows.
function(poolfft_add_device_test name program filter)
  set(options --gtest_brief=1 --gtest_filter=${filter})
  if(ARGN MATCHES "${MPIEXEC_EXECUTABLE}")
    list(APPEND options --time-limit=200)
  endif()
  add_test(NAME ${name} COMMAND ${ARGN} $<TARGET_FILE:${program}> ${options})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 LABELS devices)
  if(ARGN MATCHES "${MPIEXEC_EXECUTABLE}")
    set_tests_properties(${name} PROPERTIES PROCESSORS 2)
  endif()
  if(ARGN MATCHES emulate-cuda)
    add_dependencies(${program} poolfft_cuda_emulator)
    set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "SKIPPED|Skipped")
  endif()
  poolfft_build_for_labels(${program} devices)
endfunction()

set(two_ranks ${POOLFFT_MPIEXEC_COMMAND} 2)
set(four_ranks ${POOLFFT_MPIEXEC_COMMAND} 4)
set(on_cuda "*/cuda:Cuda*")
poolfft_add_device_test(devices_test devices_test -${on_cuda})
poolfft_add_device_test(device_plans_test device_plans_test -${on_cuda}:Emulated*)
poolfft_add_device_test(device_ranks_test device_ranks_test -${on_cuda} ${two_ranks})
# One after another, so that PoCL compiles each kernel once.
set_tests_properties(devices_test device_plans_test device_ranks_test PROPERTIES RESOURCE_LOCK opencl)

if(TARGET poolfft_opencl)
  add_executable(starpu_driver_test starpu_driver_test.cpp)
  target_link_libraries(starpu_driver_test PRIVATE poolfft_device_trials deps::starpu GTest::gtest_main ${CMAKE_DL_LIBS})
  # The OpenCL module must find its function.
  set_target_properties(starpu_driver_test PROPERTIES ENABLE_EXPORTS ON)
  poolfft_add_device_test(starpu_driver_test starpu_driver_test *)
  set_tests_properties(starpu_driver_test PROPERTIES LABELS "devices;starpu" RESOURCE_LOCK opencl)
  poolfft_build_for_labels(starpu_driver_test starpu)
endif()

add_test(NAME cuda_architectures_test COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/architectures_test.cmake)
set_tests_properties(cuda_architectures_test PROPERTIES LABELS devices)

if(NOT TARGET deps::cuda)
  return()
endif()
target_sources(device_plans_test PRIVATE cuda_fault_test.cpp cuda_test.cpp pipeline_test.cpp)
target_link_libraries(device_plans_test PRIVATE poolfft_device_rig CUDA::cudart)
add_executable(cuda_ranks_test cuda_ranks_test.cpp gpu_aware_mpi.cpp)
target_link_libraries(cuda_ranks_test PRIVATE poolfft_device_trials poolfft_test_mpi_main CUDA::cudart)
# The library's MPI module must find the functions of gpu_aware_mpi.cpp.
set_target_properties(cuda_ranks_test PROPERTIES ENABLE_EXPORTS ON)

poolfft_add_device_test(cuda_codelets_test devices_test ${on_cuda} ${POOLFFT_ON_CUDA})
poolfft_add_device_test(cuda_plans_test device_plans_test ${on_cuda} ${POOLFFT_ON_CUDA})
poolfft_add_device_test(cuda_two_ranks_test device_ranks_test ${on_cuda} ${POOLFFT_ON_CUDA} ${two_ranks})
if(NOT POOLFFT_ON_EMULATOR)
  poolfft_add_device_test(cuda_ranks_test cuda_ranks_test ${on_cuda} ${four_ranks})
else()
  poolfft_add_device_test(cuda_ranks_test cuda_ranks_test ${on_cuda} ${POOLFFT_ON_CUDA} --devices 4 ${four_ranks})
  poolfft_add_device_test(emulated_plans_test device_plans_test Emulated* ${POOLFFT_ON_EMULATOR})
  poolfft_add_device_test(emulated_ranks_test cuda_ranks_test Emulated* ${POOLFFT_ON_EMULATOR} ${four_ranks})
  add_test(NAME emulated_bench_test
           COMMAND ${POOLFFT_ON_EMULATOR} $<TARGET_FILE:poolfft_cli> bench --shape 12x16x20 --devices cpu,cuda
                   --arrays library,device --versus-devices cuda --peers cufft --rounds 2)
  add_test(NAME emulated_bench_ranks_test
           COMMAND ${POOLFFT_ON_EMULATOR} ${two_ranks} $<TARGET_FILE:poolfft_cli> bench --shape 12x16x20
                   --arrays device --peers none --rounds 2)
  set_tests_properties(emulated_bench_test emulated_bench_ranks_test PROPERTIES TIMEOUT 120 LABELS devices)
  poolfft_build_for_labels(poolfft_cli devices)
endif()
