# With a toolkit that knows the P100 (6.0) and the V100 (7.0), the default build has PTX that they can run.
include(${CMAKE_CURRENT_LIST_DIR}/../../cmake/CudaArchitectures.cmake)

function(expect_oldest_ptx toolkit_version expected)
  poolfft_default_cuda_architectures(${toolkit_version} architectures)
  if(NOT architectures MATCHES "^${expected}-virtual")
    message(FATAL_ERROR "CUDA ${toolkit_version} builds for ${architectures}, with no PTX for ${expected}")
  endif()
endfunction()

expect_oldest_ptx(11.8.89 60)
expect_oldest_ptx(12.9.86 60)
expect_oldest_ptx(13.0.88 75)
